// `run.step`: the results of a tick's steps are its checkpoint.

import { ConfigError } from "../options/errors.ts";
import { label } from "../options/names.ts";
import { parseFunction } from "../options/parse-options.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import { blameStep } from "./error-text.ts";
import { NonRetryableError } from "./failures.ts";
import type { Run } from "./run.ts";

interface SavedSteps {
  /** In the order in which they ended. */
  tickguardSteps: { name: string; result?: unknown }[];
  /** The idempotency key of tickless work, which would otherwise change with the request that resumes it. */
  key?: string | undefined;
}

export function asSteps(checkpoint: unknown): SavedSteps | undefined {
  return Array.isArray(Object(checkpoint).tickguardSteps) ? (checkpoint as SavedSteps) : undefined;
}

export interface StepContext extends Pick<Run, "checkpoint" | "idempotencyKey"> {
  isTickless: boolean;
  save(checkpoint: unknown): Promise<void>;
  /** Calls a step's function, and throws unless its return is a success. */
  attempt(work: () => unknown): Promise<unknown>;
  /** Makes the run fail with this, even if the job catches it. */
  fail(error: unknown): void;
}

export interface Steps {
  step: Run["step"];
  /** For when the job sets the checkpoint itself. Throws if it has steps. */
  claimCheckpoint(): void;
  areRunning(): boolean;
  /** Waits for the steps that the job left running, so that none outlives the lease. Rejects if one of them fails. */
  drain(): Promise<void>;
}

const parseStepName = label("export", 64);

const mixed = (): ConfigError =>
  new ConfigError(
    "run.step needs the tick's checkpoint to itself. Do not use run.save, run.continueLater or fanOut in its job, " +
      "and let a tick that did so finish on the old code.",
  );

const notSaved = (cause: unknown): Error =>
  new NonRetryableError("Its result cannot be saved beside those of the earlier steps. Return less, such as an id.", {
    cause,
  });

export function startSteps(context: StepContext): Steps {
  const { checkpoint, idempotencyKey, isTickless } = context;
  let saved = asSteps(checkpoint) ?? { tickguardSteps: [], key: isTickless ? idempotencyKey : undefined };
  let owner: "steps" | "job" | undefined;
  /** The names that this run has used, less those of the steps that failed. */
  const used = new Set<string>();
  const running = new Set<Promise<unknown>>();

  async function runStep(name: string, work: (step: { idempotencyKey: string }) => unknown): Promise<void> {
    const key = `${saved.key ?? idempotencyKey}/step/${encodeURIComponent(name)}`;
    // Only after this does the step count as running.
    await undefined;
    const result = await context.attempt(() => work({ idempotencyKey: key }));
    try {
      saved = parseCheckpoint({ ...saved, tickguardSteps: [...saved.tickguardSteps, { name, result }] }) as SavedSteps;
    } catch (cause) {
      const error = notSaved(cause);
      context.fail(error);
      throw error;
    }
    await context.save(saved);
  }

  async function step(given: unknown, work: unknown): Promise<unknown> {
    const name = parseStepName(given, "The name of a step");
    if (owner === "job" || (checkpoint !== undefined && !asSteps(checkpoint))) throw mixed();
    if (used.has(name)) throw new ConfigError(`Two steps are named "${name}". Give each its own name.`);
    owner = "steps";
    used.add(name);
    const find = () => saved.tickguardSteps.find((each) => each.name === name);
    try {
      if (!find()) await runStep(name, parseFunction(work, "The second argument of run.step"));
    } catch (error) {
      used.delete(name);
      blameStep(error, name);
      throw error;
    }
    // A copy, since the job may change it before the next save.
    return structuredClone(find()?.result);
  }

  async function drain(): Promise<void> {
    const ends: PromiseSettledResult<unknown>[] = [];
    while (running.size > 0) ends.push(...(await Promise.allSettled(running)));
    const failed = ends.find((end) => end.status === "rejected");
    if (failed) throw failed.reason;
  }

  return {
    step(name, work) {
      const result = step(name, work);
      running.add(result);
      // The job gets a promise that nothing here handles, so a failure that it never awaits does not pass in silence.
      return result.finally(() => running.delete(result)) as Promise<never>;
    },
    claimCheckpoint() {
      if (owner === "steps") throw mixed();
      owner = "job";
    },
    areRunning: () => running.size > 0,
    drain,
  };
}

// Makes the `Run` that a job gets, and notes what the job says through it.

import { parseDuration } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { parseOptions } from "../options/parse-options.ts";
import { toDate, toIso } from "../options/tick.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import type { Turn } from "./call.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import type { Grant } from "./claim.ts";
import { workIsLeft } from "./commit.ts";
import { errorTextOf, skipReasonOf } from "./error-text.ts";
import { presentTimetable } from "./facts.ts";
import { idOfTick } from "./id-of-tick.ts";
import type { JobSignal } from "./job-signal.ts";
import type { LeasedRun } from "./leased-run.ts";
import type { SkippedByJob } from "./outcome.ts";
import { lastSuccessBefore } from "./past.ts";
import { checkReturn } from "./returned.ts";
import type { Run } from "./run.ts";
import { RUN_SITE, type RunSite, type Sited } from "./run-site.ts";
import type { Checkpoint } from "./state.ts";
import { type Steps, startSteps } from "./steps.ts";

/** One run, as the engine sees it. With no grant it is unguarded. */
export interface Running {
  turn: Turn;
  tick: number | undefined;
  grant: Grant | undefined;
  leasedRun: LeasedRun;
  signal: JobSignal;
}

/** It is set by the job's calls and not by its return value, so that a forgotten `return` records no success. */
export interface Said {
  nextLeg?: { checkpoint: Checkpoint; afterMs: number | undefined };
  skipped?: SkippedByJob;
  /** From the first call that concerns the checkpoint. */
  steps?: Steps;
  undone: RunSite["undone"];
}

function parseWait(options: unknown): number | undefined {
  if (options !== undefined && typeof options !== "object") {
    throw invalid("The options of continueLater", options, 'an object such as { after: "1m" }');
  }
  return parseOptions({ after: parseDuration }, options).after;
}

function stepsOf({ tick, grant, leasedRun, signal }: Running, said: Said, idempotencyKey: string): Steps {
  said.steps ??= startSteps({
    checkpoint: grant?.before.checkpoint?.value,
    idempotencyKey,
    isTickless: tick === undefined,
    save: leasedRun.save,
    async attempt(step) {
      signal.get().throwIfAborted();
      const result = await step();
      checkReturn(result, signal);
      return result;
    },
    fail(error) {
      said.undone.error = error;
    },
  });
  return said.steps;
}

function siteOf({ turn, tick, grant, signal }: Running, said: Said, idempotencyKey: string): RunSite {
  const { invocation, row, timing, policy, emit } = turn;
  const { store, namespace = DEFAULT_NAMESPACE, name } = invocation;
  return {
    store,
    namespace,
    latestAt: row.latestAt,
    limit: timing.urgentLimit,
    undone: said.undone,
    role: grant?.before.role ?? "in-order",
    timetable: () => grant && presentTimetable(grant.leased, policy.readSchedule),
    id: () => idOfTick(name, tick, idempotencyKey),
    signal: signal.get,
    abort: signal.abort,
    drainSteps: async () => said.steps?.drain(),
    errorText: (error) => errorTextOf(error, invocation.describeError, invocation.env),
    emit,
  };
}

const madeOnUse = (field: "id" | "signal"): PropertyDescriptor => ({
  configurable: true,
  enumerable: true,
  get(this: Required<Sited>) {
    return this[RUN_SITE]()[field]();
  },
});

// Many jobs ask for neither. All runs share the getters, since an object with its own takes ten times the memory.
const MADE_ON_USE = { id: /* @__PURE__ */ madeOnUse("id"), signal: /* @__PURE__ */ madeOnUse("signal") };

// The job may change what it is given, and the state must stay as it was stored.
const copyOf = (json: unknown): unknown => (typeof json === "object" ? JSON.parse(JSON.stringify(json)) : json);

export function openRun(running: Running, said: Said): Run {
  const { turn, tick, grant, leasedRun } = running;
  const { invocation, claimant, policy, subject } = turn;
  const checkpoint = grant?.before.checkpoint;
  const work = tick === undefined ? encodeURIComponent(claimant.request ?? claimant.token) : toIso(tick);
  const idempotencyKey = `${turn.rowKey}@${work}`;
  const steps = (): Steps => stepsOf(running, said, idempotencyKey);
  let site: RunSite | undefined;

  const run: Omit<Run, keyof typeof MADE_ON_USE> & Sited = {
    name: invocation.name,
    key: invocation.key,
    tick: toDate(tick),
    data: copyOf(grant?.leased.data),
    idempotencyKey,
    attempt: grant?.leased.lease.attempt ?? 1,
    fence: grant?.leased.fence ?? 0,
    deadline: leasedRun.deadline,
    lastSucceededTick: toDate(grant && lastSuccessBefore(grant.leased, tick ?? Infinity, policy.readSchedule)),
    checkpoint: copyOf(checkpoint?.value),
    assertHeld: leasedRun.assertHeld,
    async save(value, transaction) {
      steps().claimCheckpoint();
      return leasedRun.save(value, transaction);
    },
    step: (name, step) => steps().step(name, step),
    skip(reason) {
      // The step would be saved as done and the skip would not, so a retry could record a success.
      if (said.steps?.areRunning()) {
        throw new ConfigError("run.skip cannot be called during a step. Return the step's finding, and skip after it.");
      }
      const message = skipReasonOf(reason, invocation.env);
      said.skipped = { status: "skipped", reason: "by-job", message, unfinished: false };
      return { ...said.skipped };
    },
    commit(transaction) {
      const isWorkLeft = said.undone.error || said.nextLeg || said.steps?.areRunning();
      return isWorkLeft ? Promise.reject(workIsLeft(subject)) : leasedRun.commit(transaction);
    },
    continueLater(value, options) {
      steps().claimCheckpoint();
      const legs = (checkpoint?.legs ?? 0) + 1;
      said.nextLeg = { checkpoint: { value: parseCheckpoint(value), legs }, afterMs: parseWait(options) };
      return { status: "continued", tick: toDate(tick) };
    },
    [RUN_SITE]() {
      site ??= siteOf(running, said, idempotencyKey);
      return site;
    },
  };
  return Object.defineProperties(run, MADE_ON_USE) as Run;
}

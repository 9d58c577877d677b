import { leaseGone } from "../lease/keeper.ts";
import { parseDuration } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { parseOptions } from "../options/parse-options.ts";
import { toDate } from "../options/tick.ts";
import type { Turn } from "./asking.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import type { Grant } from "./claim.ts";
import { misreported, workIsLeft } from "./commit.ts";
import { hold, holdNothing, type JobEnd } from "./holding.ts";
import type { Checkpoint } from "./ledger.ts";
import type { Continued, Ran } from "./outcome.ts";
import type { Job, Run } from "./run.ts";
import { RUN_SITE, type Sited } from "./run-site.ts";

export type Identity = Pick<Run, "name" | "key" | "tick" | "id" | "idempotencyKey"> & Sited;

function parseWait(options: unknown): number | undefined {
  if (options !== undefined && typeof options !== "object") {
    throw invalid("The options of continueLater", options, 'an object such as { after: "1m" }');
  }
  return parseOptions({ after: parseDuration }, options).after;
}

/** Runs the job and records how it ended. With no grant it runs unguarded. */
export async function perform<T>(
  turn: Turn,
  grant: Grant | undefined,
  identity: Identity,
  job: Job<T>,
): Promise<Ran<Exclude<T, Continued>> | Continued> {
  const { row, claimant, policy, subject, emit } = turn;
  const { end, ...held } = grant ? hold(turn, grant) : holdNothing(turn);
  const fence = grant?.leased.fence ?? 0;
  const attempt = grant?.leased.lease.attempt ?? 1;
  const legs = grant?.checkpoint?.legs ?? 0;
  // A copy, since the job may do arithmetic on its own Date.
  const tick = toDate(identity.tick?.getTime());
  emit({ type: "started", attempt, fence, holder: claimant.holder });

  const startedAt = row.host.now();
  const report = async (how: JobEnd, error?: unknown) => {
    const durationMs = Math.round(row.host.now() - startedAt);
    const { lease, result } = await end(how);
    const fault = misreported(how.result, result, subject);
    emit({ type: "finished", result, attempt, fence, durationMs, lease, error: fault ?? error });
    if (fault) throw fault;
    return lease;
  };

  // Set by the call and not by the return value, so that a forgotten `return` does not record a success.
  let nextLeg: { checkpoint: Checkpoint; afterMs: number | undefined } | undefined;
  const undone = identity[RUN_SITE]?.().undone;
  const run: Run = {
    ...identity,
    ...held,
    commit: (transaction) =>
      undone?.error || nextLeg ? Promise.reject(workIsLeft(subject)) : held.commit(transaction),
    attempt,
    fence,
    lastSucceededTick: toDate(grant?.lastSucceededTick),
    checkpoint: grant?.checkpoint?.value,
    continueLater(value, options) {
      nextLeg = { checkpoint: { value: parseCheckpoint(value), legs: legs + 1 }, afterMs: parseWait(options) };
      return { status: "continued", tick };
    },
  };

  let value: T;
  try {
    value = await job(run);
    if (undone?.error && !nextLeg) throw undone.error;
  } catch (error) {
    // Only a job that returned moves its checkpoint: work that it left running may have failed.
    await report({ result: "failed", ...turn.judge(error, undone?.error) }, error);
    throw error;
  }

  if (!nextLeg) {
    const lease = await report({ result: "succeeded" });
    return { status: "ran", tick, value: value as Exclude<T, Continued>, lease };
  }
  const { checkpoint, afterMs } = nextLeg;
  if (checkpoint.legs >= policy.maxLegs) {
    const error = new ConfigError(
      `${subject} has used its maxLegs of ${policy.maxLegs}. Raise it, or do more in one run.`,
    );
    await report({ result: "failed", checkpoint, ...turn.judge(error) }, error);
    throw error;
  }
  const lease = await report({ result: "continued", checkpoint, afterMs });
  // Its checkpoint may not be saved, so this must not pass for a leg that went well.
  if (lease !== "released") throw leaseGone(subject);
  return { status: "continued", tick };
}

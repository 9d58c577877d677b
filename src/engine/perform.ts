// Calls the job, judges how it ended, and has that recorded.

import { leaseGone } from "../lease/keeper.ts";
import { ConfigError } from "../options/errors.ts";
import { toDate } from "../options/tick.ts";
import type { Turn } from "./call.ts";
import type { Grant } from "./claim.ts";
import { misreported } from "./commit.ts";
import { errorTextOf } from "./error-text.ts";
import { markedKind } from "./failure-kind.ts";
import { jobSignal } from "./job-signal.ts";
import { type JobEnd, runUnderLease, runWithoutLease } from "./leased-run.ts";
import { openRun, type Running, type Said } from "./open-run.ts";
import type { Continued, Performed, SkippedByJob } from "./outcome.ts";
import { checkReturn } from "./returned.ts";
import type { Job } from "./run.ts";

/** How the job ended, with what it returned or threw. */
interface Judged {
  how: JobEnd;
  value?: unknown;
  error?: unknown;
}

/** `caught` is an error of ours, in whose place the job may have thrown. */
function failure({ invocation }: Turn, error: unknown, caught?: unknown): Judged {
  const { describeError, env, stopper } = invocation;
  const kind = markedKind(error) ?? markedKind(caught) ?? (stopper?.hasCutRuns() ? "stopped" : undefined);
  return { how: { result: "failed", failure: kind, error: errorTextOf(error, describeError, env) }, error };
}

/** For a job that returned. Only that moves its checkpoint: work that one which threw left running may have failed. */
function judgeReturn({ turn, leasedRun, signal }: Running, { nextLeg, skipped, undone }: Said, value: unknown): Judged {
  const { subject, policy } = turn;
  if (nextLeg) {
    const { checkpoint } = nextLeg;
    if (checkpoint.legs < policy.maxLegs) return { how: { result: "continued", ...nextLeg } };
    const message = `${subject} has used its maxLegs of ${policy.maxLegs}. Raise it, or do more in one run.`;
    const { how, error } = failure(turn, new ConfigError(message));
    return { how: { ...how, checkpoint }, error };
  }
  if (undone.error) throw undone.error;
  // Once the job has called `run.commit`, its transaction alone decides.
  if (!leasedRun.hasTriedCommit()) checkReturn(value, signal);
  if (skipped) return { how: { result: "skipped", reason: skipped.message }, value: skipped };
  return { how: { result: "succeeded" }, value };
}

/** Runs the job and records how it ended. With no grant it runs unguarded. Rejects with the job's own error. */
export async function perform<T>(
  turn: Turn,
  tick: number | undefined,
  grant: Grant | undefined,
  job: Job<T>,
): Promise<Performed<T>> {
  const { invocation, row, claimant, subject, emit } = turn;
  const signal = jobSignal(invocation.stopper);
  const leasedRun = grant ? runUnderLease(turn, grant, signal.abort) : runWithoutLease(turn, signal.abort);
  const running = { turn, tick, grant, leasedRun, signal };
  const said: Said = { undone: {} };
  const run = openRun(running, said);
  const { attempt, fence } = run;
  emit({ type: "started", attempt, fence, holder: claimant.holder });

  const startedAt = row.host.now();
  let judged: Judged;
  try {
    const value = await job(run);
    if (said.steps?.areRunning()) await said.steps.drain();
    judged = judgeReturn(running, said, value);
  } catch (error) {
    if (said.steps?.areRunning()) await said.steps.drain().catch(() => {});
    judged = failure(turn, error, said.undone.error);
  }
  signal.end();

  const { how, value, error } = judged;
  const durationMs = Math.round(row.host.now() - startedAt);
  const { lease, result } = await leasedRun.end(how);
  const fault = misreported(how.result, result, subject);
  const reason = result === "skipped" && { message: how.reason };
  emit({ type: "finished", result, attempt, fence, durationMs, lease, error: fault ?? error, ...reason });

  if (fault) throw fault;
  if (how.result === "failed") throw error;
  if (how.result === "skipped") return value as SkippedByJob;
  if (how.result === "succeeded") {
    return { status: "ran", tick: toDate(tick), value: value as Exclude<T, Continued | SkippedByJob>, lease };
  }
  // Its checkpoint may not be saved, so this must not pass for a leg that went well.
  if (lease !== "released") throw leaseGone(subject);
  return { status: "continued", tick: toDate(tick) };
}

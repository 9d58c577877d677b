// What a run does to the state once it holds the lease. No I/O, clock or randomness. Every rule is
// safe to apply twice, because a write can land and its reply be lost.

import type { LeaseTerms } from "../lease/rules.ts";
import { renewedExpiry } from "../lease/rules.ts";
import type { Decision } from "../store/decision.ts";
import type { StoreTime } from "../store/store.ts";
import {
  findActive,
  hasCommitted,
  holdEnd,
  isExhausted,
  liveLease,
  ownLease,
  readyTick,
  withActive,
  withoutActive,
} from "./facts.ts";
import { cancel, close } from "./past.ts";
import type { Ending, Policy } from "./policy.ts";
import { only } from "./spans.ts";
import type { ActiveTick, Checkpoint, JobState, Lease } from "./state.ts";
import { afterFailure, afterSkip, afterSuccess } from "./trouble.ts";

export const KEPT_RUNS = 10;

const leasedTick = (state: JobState, { tick, attempt }: Lease): ActiveTick =>
  findActive(state, tick) ?? { ...readyTick(tick), state: "running", attempts: attempt };

/** Gives the expiry that is then stored, or `undefined` when the lease is gone. */
export function renew(
  state: JobState,
  token: string,
  terms: LeaseTerms,
  policy: Policy,
  time: StoreTime,
): Decision<JobState, number | undefined> {
  const lease = ownLease(state, token);
  const expiresAt = lease && renewedExpiry(lease, terms, time);
  if (!lease || expiresAt === undefined) return { result: undefined };
  const idleUntil = holdEnd(expiresAt, policy.idleAtLeastFor);
  const hasOverrun = expiresAt > lease.startedAt + terms.capMs || undefined;
  return { next: { ...state, lease: { ...lease, expiresAt, hasOverrun }, idleUntil }, result: expiresAt };
}

/** Gives whether it saved. Like a result, a checkpoint still counts after an expiry, until the run is replaced. */
export function save(state: JobState, token: string, checkpoint: Checkpoint): Decision<JobState, boolean> {
  const lease = ownLease(state, token);
  if (!lease) return { result: false };
  return { next: withActive(state, { ...leasedTick(state, lease), checkpoint }), result: true };
}

function succeed(state: JobState, { tick, role }: ActiveTick, { readSchedule }: Policy): JobState {
  const left = { ...withoutActive(state, tick), failedRequest: undefined };
  if (tick === undefined) return afterSuccess(left, tick);
  const cause = role === "test" ? "test" : undefined;
  return afterSuccess(close(left, { ...only(tick), outcome: "succeeded", cause }, readSchedule), tick);
}

/** A tick that was done already stays as it was, and a test event says nothing of the real tick. */
function skip(state: JobState, { tick, role }: ActiveTick, { reason }: Ending, { readSchedule }: Policy): JobState {
  const left = { ...withoutActive(state, tick), failedRequest: undefined };
  if (tick === undefined || role === "repeat" || role === "test") return afterSkip(left, undefined);
  return afterSkip(close(left, { ...only(tick), outcome: "skipped", cause: "by-job", reason }, readSchedule), tick);
}

function continuing(active: ActiveTick, { endedAt, afterMs }: Ending, policy: Policy): ActiveTick {
  // A pass that left parts undone always counts, or a fan-out of several legs would be tried for ever.
  const failures = policy.countsFailuresInARow ? (active.passes ?? 0) : active.failures;
  return { ...active, state: "continuing", failures, notBefore: holdEnd(endedAt, afterMs) };
}

function failed(active: ActiveTick, { result, failure, endedAt }: Ending, policy: Policy): ActiveTick {
  const retrying: ActiveTick = {
    ...active,
    state: "retrying",
    failures: active.failures + 1,
    passes: failure === "partial" ? (active.passes ?? 0) + 1 : active.passes,
    hasDied: result === "abandoned" || active.hasDied,
  };
  const isFinal = failure === "final" || (policy.retriesOnlySavedWork && !active.checkpoint && failure !== "stopped");
  if (isFinal || isExhausted(retrying, policy)) return { ...retrying, state: "exhausted" };
  return failure === "stopped" ? retrying : { ...retrying, notBefore: policy.retryAt?.(retrying.failures, endedAt) };
}

/** Frees the lease, lists the run, and moves its tick on. A run that has committed is listed already. */
export function endRun(state: JobState, lease: Lease, ending: Ending, policy: Policy): JobState {
  if (hasCommitted(state)) return { ...state, lease: undefined };
  const { token, startedAt, attempt, tick, request } = lease;
  const { result, error, endedAt } = ending;
  const durationMs = Math.max(0, endedAt - startedAt);
  const run = { token, result, startedAt, durationMs, attempt, tick, error, wasOutOfOrder: state.wasOutOfOrder };
  const ended = { ...state, lease: undefined, runs: [run, ...state.runs.slice(0, KEPT_RUNS - 1)] };
  const running = leasedTick(state, lease);
  if (result === "succeeded") return succeed(ended, running, policy);
  if (result === "skipped") return skip(ended, running, ending, policy);
  if (running.isCancelled) return cancel(ended, running, policy.readSchedule);

  const active = { ...running, since: running.since ?? startedAt, checkpoint: ending.checkpoint ?? running.checkpoint };
  if (result === "continued")
    return withActive({ ...ended, failedRequest: undefined }, continuing(active, ending, policy));
  const troubled = afterFailure({ ...ended, failedRequest: request }, active, run);
  // Each tickless call is new work, unless it has saved some.
  if (tick === undefined && !active.checkpoint) return withoutActive(troubled, tick);
  return withActive(troubled, failed(active, ending, policy));
}

/** Takes a run whose lease has ended for dead. Until that is written, a run that is merely late can still finish. */
export function recover(state: JobState, policy: Policy, time: StoreTime): JobState {
  const { lease } = state;
  if (!lease || liveLease(state, time)) return state;
  return endRun(state, lease, { result: "abandoned", endedAt: lease.expiresAt }, policy);
}

/** For a run whose result is recorded already, and stands. Only its duration grows. */
function endLatest(state: JobState, endedAt: number): JobState {
  const runs = state.runs.map((run, at) =>
    at === 0 ? { ...run, durationMs: Math.max(run.durationMs, endedAt - run.startedAt) } : run,
  );
  return { ...state, lease: undefined, runs };
}

/** Records how a run ended, unless another run has replaced it. */
export function finish(
  state: JobState,
  token: string,
  ending: Ending,
  policy: Policy,
): Decision<JobState, "released" | "lost" | "unconfirmed"> {
  const { endedAt, inTime } = ending;
  const lease = ownLease(state, token);
  const idleUntil = holdEnd(endedAt, policy.idleAtLeastFor);
  const held = idleUntil === state.idleUntil ? state : { ...state, idleUntil };
  if (lease && hasCommitted(state)) return { next: endLatest(held, endedAt), result: "released" };
  if (lease) return { next: endRun(held, lease, ending, policy), result: "released" };

  const { runs } = state;
  const run = runs.find((each) => each.token === token);
  // A run that ended in time and is not in a full list may have been recorded and pushed out since.
  if (!run) return { result: runs.length >= KEPT_RUNS && inTime ? "unconfirmed" : "lost" };
  if (run.result === "abandoned") return { result: "lost" };

  // It is recorded already. Only an end that turned out later than first thought is worth a write.
  const isLatest = !state.lease && run === runs[0];
  const endedLater = idleUntil !== undefined && idleUntil > (state.idleUntil ?? -Infinity);
  // The run's end moves with the hold, since health tells from it whether the store's clock was ahead.
  return isLatest && endedLater ? { next: endLatest(held, endedAt), result: "released" } : { result: "released" };
}

// The policy for jobs, with no I/O, clock or randomness. Expiry is judged by `time.earliest` and
// stamped from `time.latest`, so an uncertain clock can only make a lease or a hold last longer.
// Every rule is safe to apply twice, because a write can land and its reply be lost.

import { type Decision, nextFence, renewedExpiry } from "../lease/rules.ts";
import type { StoreTime } from "../lease/store.ts";
import type { StoredSchedule } from "../options/schedule.ts";
import type { SkipReason } from "./outcome.ts";
import { type JobState, KEPT_RUNS, type Lease, type Progress, type RunResult } from "./state.ts";

/** What one run asks for. */
export interface Claim {
  token: string;
  holder: string;
  request?: string | undefined;
  tick?: number | undefined;
  /** The cron that fired, where the platform tells. */
  cron?: string | undefined;
  schedule?: StoredSchedule | undefined;
  leaseMs: number;
  /** How long after the grant renewals stop. */
  capMs: number;
  lockAtLeastFor?: number | undefined;
  idleAtLeastFor?: number | undefined;
  maxAttempts: number;
  maxLegs: number;
}

export interface Grant {
  lease: Lease;
  fence: number;
  lastSucceededTick: number | undefined;
  progress: Progress | undefined;
  /** The tick is too far ahead of the store's clock to move the watermark. */
  ahead: boolean;
  /** As it was before the grant. */
  state: JobState;
}

export interface Refusal {
  reason: SkipReason;
  unfinished: boolean;
  /** What was refused, for the message. */
  state: JobState;
}

export const MAX_AHEAD_MS = 60_000;

// Lambda retries after a minute. The same request id any sooner is a duplicate delivery.
const RETRY_GAP_MS = 45_000;

export const liveLease = ({ lease }: JobState, time: StoreTime): Lease | undefined =>
  lease && time.earliest < lease.expiresAt ? lease : undefined;

// A hold of 0 is none. Stamped from `latest`, it would still hold for the width of the clock.
const holdEnd = (from: number, holdMs?: number): number | undefined => (holdMs ? from + holdMs : undefined);

export const hasSucceeded = (state: JobState, tick: number): boolean =>
  state.succeeded === tick || state.runs.some((run) => run.tick === tick && run.result === "succeeded");

/** How often the tick has started. The list and the lease count for a tick that did not move the watermark. */
function attemptsAt({ watermark, runs, lease }: JobState, tick: number | undefined): number {
  if (!tick) return 0;
  if (tick === watermark?.tick) return watermark.attempts;
  return [lease, ...runs].find((run) => run?.tick === tick)?.attempt ?? 0;
}

function lastSucceededBefore(state: JobState, before: number): number | undefined {
  const ticks = [state.succeeded, ...state.runs.map((run) => (run.result === "succeeded" ? run.tick : undefined))];
  return Math.max(0, ...ticks.map((tick = 0) => (tick < before ? tick : 0))) || undefined;
}

/** The attempt that a grant would be, and the saved place that it would take up. */
interface Turn extends Pick<Lease, "tick" | "attempt"> {
  progress?: Progress | undefined;
  isNextLeg?: boolean;
  isSpent?: boolean;
}

/** A tick with a saved place comes before any later one, until its attempts or its legs run out. */
function nextTurn(state: JobState, { tick, maxAttempts, maxLegs }: Claim): Turn {
  const { lease, runs, progress } = state;
  const last = lease ?? runs[0];
  if (progress && last && (tick ?? Infinity) >= (last.tick ?? 0)) {
    const isNextLeg = !lease && runs[0]?.result === "continued";
    const isSpent = progress.legs >= maxLegs || (!isNextLeg && last.attempt >= maxAttempts);
    const attempt = last.attempt + (isNextLeg ? 0 : 1);
    if (!isSpent || (tick && tick === last.tick)) return { tick: last.tick, attempt, progress, isNextLeg, isSpent };
  }
  const attempt = attemptsAt(state, tick) + 1;
  return { tick, attempt, isSpent: attempt > maxAttempts };
}

const isPassedOver = ({ watermark }: JobState, tick = Infinity): boolean => tick < (watermark?.tick ?? 0);

function skipReason(state: JobState, { tick }: Claim, turn: Turn, time: StoreTime): SkipReason | undefined {
  const isReopened = state.reopened?.includes(tick ?? 0);
  // A reopened tick runs out of order, but waits for another tick's saved place, which it would erase.
  const mayBeLate = state.progress ? turn.progress && turn.tick === tick : isReopened;
  if (state.pausedAt) return "paused";
  if (tick && hasSucceeded(state, tick)) return "duplicate";
  if (liveLease(state, time)) return "running";
  if (isPassedOver(state, tick) && !mayBeLate) return "superseded";
  if (turn.isSpent && !isReopened) return "exhausted";
  if (time.earliest < Math.max(state.holdUntil ?? 0, state.idleUntil ?? 0) && !turn.isNextLeg) return "too-soon";
  return undefined;
}

/** Whether reporting this skip as a success would hide a failure from the platform. */
function isUnfinished(state: JobState, { tick, request }: Claim, reason: SkipReason, time: StoreTime): boolean {
  if (reason === "paused" || reason === "duplicate") return false;
  // Also where `running` hides it: a tick that was passed over will never run.
  if (isPassedOver(state, tick)) return true;
  const { lease } = state;
  const live = liveLease(state, time);
  if (attemptsAt(state, tick) > (live && live.tick === tick ? 1 : 0)) return true;
  if (!request) return false;
  // With a saved place, this request may have been spent on a leg of another tick.
  if (lease?.request === request && (lease.tick === tick || state.progress))
    return !live || time.latest - lease.startedAt >= RETRY_GAP_MS;
  return (!tick || !!state.progress) && state.failedRequest === request;
}

/** Moves the lease into the history. */
export function endLease(state: JobState, lease: Lease, result: RunResult, endedAt: number): JobState {
  const { token, startedAt, attempt, tick } = lease;
  const run = { token, result, startedAt, durationMs: Math.max(0, endedAt - startedAt), attempt, tick };
  const next = { ...state, lease: undefined, runs: [run, ...state.runs].slice(0, KEPT_RUNS) };
  if (result !== "succeeded") return { ...next, failedRequest: result === "continued" ? undefined : lease.request };
  const counts = tick && tick <= (state.watermark?.tick ?? 0);
  return {
    ...next,
    failedRequest: undefined,
    progress: undefined,
    succeeded: counts ? Math.max(tick, state.succeeded ?? 0) : state.succeeded,
  };
}

function grant(
  state: JobState,
  claim: Claim,
  { tick, attempt, progress }: Turn,
  time: StoreTime,
): Decision<JobState, Grant> {
  const { token, holder, request, cron } = claim;
  const startedAt = time.latest;
  const lease = { token, holder, request, tick, attempt, startedAt, expiresAt: startedAt + claim.leaseMs };
  const fence = nextFence(state.fence, time);
  const ahead = (tick ?? 0) > time.latest + MAX_AHEAD_MS && tick !== state.watermark?.tick;
  // A tick that was out of legs stays out of attempts when an operator gives it one more.
  const attempts = Math.max(attempt, attemptsAt(state, tick));
  const next: JobState = {
    ...state,
    fence,
    lease,
    holdUntil: holdEnd(startedAt, claim.lockAtLeastFor),
    // Should the run die, its end is taken to be the end of its lease.
    idleUntil: holdEnd(lease.expiresAt, claim.idleAtLeastFor),
    watermark: !tick || ahead || isPassedOver(state, tick) ? state.watermark : { tick, attempts, cron },
    progress,
    reopened: state.reopened?.filter((each) => each !== tick),
    schedule: claim.schedule ?? state.schedule,
  };
  const lastSucceededTick = lastSucceededBefore(state, tick ?? time.latest + MAX_AHEAD_MS);
  return { next, result: { lease, fence, lastSucceededTick, progress, ahead, state } };
}

export function acquire(state: JobState, claim: Claim, time: StoreTime): Decision<JobState, Grant | Refusal> {
  const { lease } = state;
  // Our own earlier write. The job has not started, so the same attempt gets a fresh lease.
  if (lease?.token === claim.token) return grant(state, claim, { ...lease, progress: state.progress }, time);
  const turn = nextTurn(state, claim);
  const reason = skipReason(state, claim, turn, time);
  if (reason) return { result: { reason, unfinished: isUnfinished(state, claim, reason, time), state } };
  const free = lease ? endLease(state, lease, "abandoned", lease.expiresAt) : state;
  return grant(free, claim, turn, time);
}

/** The stored expiry of the claim's lease, if it has one. */
export const heldUntil = ({ lease }: JobState, { token }: Claim): number | undefined =>
  lease?.token === token ? lease.expiresAt : undefined;

/** Gives the expiry that is then stored, or `undefined` when the lease is gone. */
export function renew(state: JobState, claim: Claim, time: StoreTime): Decision<JobState, number | undefined> {
  const { lease } = state;
  if (lease?.token !== claim.token) return { result: undefined };
  const expiresAt = renewedExpiry(lease, claim, time);
  if (expiresAt === undefined) return { result: undefined };
  const next = { ...state, lease: { ...lease, expiresAt }, idleUntil: holdEnd(expiresAt, claim.idleAtLeastFor) };
  return { next, result: expiresAt };
}

/** Gives whether it saved. Like a result, a checkpoint still counts after an expiry, until the run is replaced. */
export const save = (state: JobState, claim: Claim, progress: Progress): Decision<JobState, boolean> =>
  heldUntil(state, claim) ? { next: { ...state, progress }, result: true } : { result: false };

export interface Ending {
  result: Exclude<RunResult, "abandoned">;
  /** Replaces the saved place. */
  progress?: Progress | undefined;
  endedAt: number;
  /** Whether the lease was certain to be live when the job ended. */
  inTime: boolean;
}

export function release(
  state: JobState,
  claim: Claim,
  { result, progress = state.progress, endedAt, inTime }: Ending,
): Decision<JobState, "released" | "lost" | "unconfirmed"> {
  const { lease, runs, watermark } = state;
  const idleUntil = holdEnd(endedAt, claim.idleAtLeastFor);
  if (lease?.token === claim.token) {
    const next = endLease({ ...state, progress, idleUntil }, lease, result, endedAt);
    // A tick that is out of legs has no attempts left, also once another run has dropped its saved place.
    if (progress && progress.legs >= claim.maxLegs && lease.tick && lease.tick === watermark?.tick)
      next.watermark = { ...watermark, attempts: Math.max(claim.maxAttempts, lease.attempt) };
    return { next, result: "released" };
  }
  const run = runs.find(({ token }) => token === claim.token);
  // A run that ended in time and is not in a full list may have been recorded and pushed out since.
  if (!run) return { result: runs.length >= KEPT_RUNS && inTime ? "unconfirmed" : "lost" };
  if (run.result === "abandoned") return { result: "lost" };
  // Recorded already. Only an end that turned out later than first thought is worth a write.
  const endedLater = !lease && run === runs[0] && (idleUntil ?? 0) > (state.idleUntil ?? 0);
  return endedLater ? { next: { ...state, idleUntil }, result: "released" } : { result: "released" };
}

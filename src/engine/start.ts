// The start of a run, and the undoing of one that never began. No I/O, clock or randomness.

import type { LeaseTimes } from "../lease/rules.ts";
import { nextFence } from "../lease/rules.ts";
import { MINUTE } from "../options/duration.ts";
import type { StoreTime } from "../store/store.ts";
import { findActive, holdEnd, withActive, withoutActive } from "./facts.ts";
import { cancel } from "./past.ts";
import type { Policy } from "./policy.ts";
import { only, readNoSchedule, withoutSpan } from "./spans.ts";
import type { ActiveTick, HistoryMark, JobState, Lease } from "./state.ts";

/** Who asks for the lease, and for how long. */
export interface Claimant extends Pick<Lease, "token" | "holder" | "request"> {
  leaseMs: number;
}

export type Leased = JobState & { lease: Lease };

/** Counts the lease, the fence and the holds from now. A lease whose job has not started may be stamped again. */
export function stamp(
  state: JobState,
  { token, holder, request, tick, attempt }: Omit<Lease, keyof LeaseTimes>,
  leaseMs: number,
  policy: Policy,
  time: StoreTime,
): Leased {
  const startedAt = time.latest;
  const expiresAt = startedAt + leaseMs;
  return {
    ...state,
    fence: nextFence(state.fence, time),
    lease: { token, holder, request, tick, attempt, startedAt, expiresAt, hasOverrun: undefined },
    holdUntil: holdEnd(startedAt, policy.lockAtLeastFor),
    // Should the run die, its end is taken to be the end of its lease.
    idleUntil: holdEnd(expiresAt, policy.idleAtLeastFor),
  };
}

// Far longer than the call that asks for a change waits for the store.
const KEEP_REQUESTS_MS = 10 * MINUTE;

function countStart({ history }: JobState, { keepsHistory }: Policy, time: StoreTime): HistoryMark | undefined {
  if (!keepsHistory) return history && { ...history, isOff: true };
  const { began = time.latest, starts = 0, page = 0, moves = 0 } = history ?? {};
  return { began, starts: starts + 1, page, moves };
}

/** Makes the tick `running`, and grants the lease. The tick leaves the backlog, if it waited there. */
export function start(state: JobState, next: ActiveTick, claimant: Claimant, policy: Policy, time: StoreTime): Leased {
  const { token, holder, request, leaseMs } = claimant;
  const { tick } = next;
  const attempt = next.state === "continuing" ? next.attempts : next.attempts + 1;
  const running: JobState = {
    ...withActive(state, { ...next, state: "running", attempts: attempt, notBefore: undefined }),
    backlog: tick === undefined ? state.backlog : withoutSpan(state.backlog, only(tick), policy.readSchedule),
    history: countStart(state, policy, time),
    queued: undefined,
    requests: state.requests?.some(([, at]) => at + KEEP_REQUESTS_MS > time.earliest) ? state.requests : undefined,
  };
  return stamp(running, { token, holder, request, tick, attempt }, leaseMs, policy, time);
}

/** Frees a lease under which the job was never called. That uses no attempt and starts no hold. */
export function giveBack(state: JobState, before: ActiveTick): JobState {
  const free = { ...state, lease: undefined, holdUntil: undefined, idleUntil: undefined };
  const running = findActive(state, before.tick) ?? before;
  if (running.isCancelled) return cancel(free, running, readNoSchedule);
  if (before.tick === undefined && !before.checkpoint) return withoutActive(free, undefined);
  // An operator may have asked for it meanwhile, so the rest stays as it is now.
  return withActive(free, { ...running, state: before.state, attempts: before.attempts });
}

import { heldUntil, isAhead, liveLease } from "../../engine/facts.ts";
import { endRun } from "../../engine/finish.ts";
import type { Range, Span } from "../../engine/spans.ts";
import { covers, within } from "../../engine/spans.ts";
import type { JobState, Lease } from "../../engine/state.ts";
import { withoutSpentTrouble } from "../../engine/trouble.ts";
import { policyOfRow } from "../../scheduler/planner/foresee.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";
import type { ChangeRule } from "./change.ts";
import { endingWaits, refuse, UNCHANGED } from "./change.ts";

function abandon(state: JobState, lease: Lease, time: StoreTime): JobState {
  const endedAt = Math.min(time.latest, lease.expiresAt);
  // The idle hold was stamped from the lease's expiry, in case the run died. The run ends here.
  const idleUntil = state.idleUntil === undefined ? undefined : endedAt + state.idleUntil - lease.expiresAt;
  return { ...endRun(state, lease, { result: "abandoned", endedAt }, policyOfRow(state)), idleUntil };
}

/** For a change to the ticks in a range, if the lease of one of them has ended with no result. */
export function abandonDead(state: JobState, range: Range, time: StoreTime): JobState {
  const { lease } = state;
  const isDead = lease?.tick !== undefined && covers(range, lease.tick) && !liveLease(state, time);
  return isDead ? abandon(state, lease, time) : state;
}

/**
 * After a step of the store's clock the cursor, or the start of the schedule, may lie in the future, where it keeps out every real tick.
 * The ticks after now come due again, but for those that have succeeded.
 */
function moveCursorBack(state: JobState, time: StoreTime): JobState {
  const { cursor, scheduledSince, trouble } = state;
  if (!isAhead(Math.max(cursor ?? 0, scheduledSince ?? 0), time)) return state;
  const now = time.earliest - 1;
  const upToNow = <T extends Span>(span: T): T[] => within(span, { from: 0, to: now }, readSchedule);
  const isFuture = ({ tick = 0 }: { tick?: number | undefined }): boolean => tick > now;
  return withoutSpentTrouble({
    ...state,
    cursor: cursor && Math.min(cursor, now),
    scheduledSince: scheduledSince && Math.min(scheduledSince, now),
    unknownUntil: Math.min(state.unknownUntil, now),
    resumedAt: time.latest,
    active: state.active.filter((each) => !isFuture(each)),
    backlog: state.backlog.flatMap(upToNow),
    past: state.past.flatMap((span) => (span.outcome === "succeeded" ? span : upToNow(span))),
    trouble: trouble?.newest && isFuture(trouble.newest) ? { ...trouble, newest: undefined } : trouble,
  });
}

/** Ends each backoff, and each wait for a next leg. */
function clearWaits(state: JobState): JobState {
  if (state.active.every(({ notBefore }) => notBefore === undefined)) return state;
  return { ...state, active: state.active.map((each) => ({ ...each, notBefore: undefined })) };
}

function clearHolds(state: JobState, time: StoreTime): JobState {
  if (heldUntil(state) === undefined) return state;
  // The ticks that a hold from the future kept out are not overdue.
  const isFromFuture = state.runs.some(({ startedAt }) => isAhead(startedAt, time));
  const resumedAt = isFromFuture ? time.latest : state.resumedAt;
  return { ...state, holdUntil: undefined, idleUntil: undefined, resumedAt };
}

export function release(fence: number, clearHold: boolean): ChangeRule {
  return ({ state }, time) => {
    const { lease } = state;
    if (fence !== state.fence) {
      if (fence < state.fence && !lease && !clearHold) return UNCHANGED;
      const latest = lease ? `${lease.holder} holds the lease with` : "the latest run had";
      return refuse("replaced", `${latest} fence ${state.fence}, not ${fence}. Look at its status again`);
    }
    const free = lease ? abandon(state, lease, time) : state;
    const next = clearHold ? moveCursorBack(clearHolds(clearWaits(free), time), time) : free;
    return next === state ? UNCHANGED : { next: endingWaits(state, next, time) };
  };
}

// An operator's changes to a state have no I/O, clock or randomness. A rule gets only a job that it can be applied to,
// and never one that has its change already: apply.ts sees to both.

import { isHeld, keepsOwnTime } from "../../engine/facts.ts";
import type { JobState } from "../../engine/state.ts";
import type { Known } from "../../record/record.ts";
import { tickAtTheHead } from "../../scheduler/planner/order.ts";
import { unwokenSince } from "../../scheduler/planner/requests.ts";
import type { StoreTime } from "../../store/store.ts";

/**
 * Later versions may add reasons.
 * - `unknown`: the store has no such job or lock.
 * - `replaced`: the fence is not that of the latest holder.
 * - `succeeded`, `running`, `abandoned`, `forgotten`: the tick has done its work, or may have.
 * - `resolved`: an operator has dealt with the tick by hand.
 * - `not-blocked`: nothing keeps the tick from running.
 * - `future`: the tick has not come yet.
 * - `off-schedule`: the job's schedule has no such tick.
 * - `guarded`: only a scheduler's job can be made to run.
 * - `too-many`: the range has more ticks than one backfill takes.
 * - `full`: the job's row has no room to remember more.
 * - `needs-key`: the job is dynamic, and only its keys have ticks and runs.
 * - `not-dynamic`: only a dynamic job has keys to schedule or list.
 * - `unscheduled`: the key has been unscheduled.
 * - `has-keys`: a dynamic job cannot be removed before its keys.
 */
export type RefusalReason =
  | "unknown"
  | "replaced"
  | "succeeded"
  | "running"
  | "abandoned"
  | "forgotten"
  | "resolved"
  | "not-blocked"
  | "future"
  | "off-schedule"
  | "guarded"
  | "too-many"
  | "full"
  | "needs-key"
  | "not-dynamic"
  | "unscheduled"
  | "has-keys";

export interface Objection {
  reason: RefusalReason;
  why: string;
}

/** With no `next`, nothing is written. `report` is for the message that the operator gets. */
export interface Change<Report = undefined> {
  next?: JobState;
  objection?: Objection;
  report?: Report;
}

export type ChangeRule<Report = undefined> = (known: Known, time: StoreTime) => Change<Report>;

export const UNCHANGED: Change<never> = {};

export const refuse = (reason: RefusalReason, why: string): Change<never> => ({ objection: { reason, why } });

export const UNKNOWN: Objection = {
  reason: "unknown",
  why: "there is no such job. Check the name, the key and the namespace",
};

export const NEEDS_KEY: Objection = {
  reason: "needs-key",
  why: "it is a dynamic job, and only its keys have ticks and runs. Name a key",
};

/** A row that a mistyped pause left behind, once resumed, is no job either. */
export const isKnown = ({ fence, pausedAt, planning }: JobState): boolean =>
  fence > 0 || pausedAt !== undefined || planning !== undefined;

/**
 * For a change that may end a backoff or a hold. What waited behind it is not overdue, but due from now, unless other
 * work was waiting for a wake-up already.
 */
export function endingWaits(before: JobState, after: JobState, time: StoreTime): JobState {
  const isWaiting = (state: JobState): boolean =>
    isHeld(state, time) || (tickAtTheHead(state)?.notBefore ?? -Infinity) > time.earliest;
  if (!keepsOwnTime(after) || !isWaiting(before) || isWaiting(after)) return after;
  const since = unwokenSince(before, time);
  return { ...after, resumedAt: since < time.earliest ? Math.max(since, after.resumedAt ?? 0) : time.latest };
}

// The row's note of the latest changes that were asked of it, by an operator or by a key's `schedule` and `unschedule`.
// A write can land and its reply be lost. By its id the call then knows it, whatever has become of the job since.

import { keepsOwnTime } from "../../engine/facts.ts";
import type { JobState } from "../../engine/state.ts";
import type { StoreTime } from "../../store/store.ts";
import { nextStart, waitingSince } from "./foresee.ts";

const MAX_REQUEST_IDS = 4;

/**
 * Since when the job has waited for a wake-up, or now if it does not. What a change makes ready counts from then,
 * or each change would hide for a while that nothing wakes the job.
 */
export function unwokenSince(state: JobState, time: StoreTime): number {
  const next = keepsOwnTime(state) && !state.lease ? nextStart(state, time) : undefined;
  return next ? Math.min(waitingSince(state, next, time), time.earliest) : time.earliest;
}

/** The `time.latest` of the write that made this change, if one has landed. */
export const madeAt = ({ requests }: JobState, id: string): number | undefined =>
  requests?.find(([made]) => made === id)?.[1];

export function withRequest(before: JobState, after: JobState, id: string, time: StoreTime): JobState {
  const since = unwokenSince(before, time);
  const earlier = (after.requests ?? []).slice(1 - MAX_REQUEST_IDS);
  return { ...after, requests: [...earlier, since < time.earliest ? [id, time.latest, since] : [id, time.latest]] };
}

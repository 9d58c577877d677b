// When a row's message is sent, and when it is sent again. No I/O, clock or randomness.

import { isAhead, liveLease } from "../../engine/facts.ts";
import type { JobState } from "../../engine/state.ts";
import { HOUR, MINUTE } from "../../options/duration.ts";
import type { StoreTime } from "../../store/store.ts";
import { nextStart } from "../planner/foresee.ts";
import { standsStill } from "../planner/off.ts";

/** What may start before the next wake-up is sent by this one, with a delay. */
export const AHEAD_MS = MINUTE;

const FIRST_RESEND_MS = 5 * MINUTE;
const MAX_RESEND_MS = HOUR;

/** Whether a message may still be on its way. A stamp that lies too far ahead was made by a wrong clock. */
export const isAwaited = ({ queued }: JobState, time: StoreTime): boolean =>
  queued !== undefined && time.earliest < queued.resendAt && !isAhead(queued.resendAt - MAX_RESEND_MS - AHEAD_MS, time);

/** For a state as its planner left it. Gives nothing if no run can start within a minute. */
export function delayToStart(state: JobState, time: StoreTime): number | undefined {
  if (liveLease(state, time) || standsStill(state)) return undefined;
  const waitMs = (nextStart(state, time)?.at ?? Infinity) - time.earliest;
  return waitMs <= AHEAD_MS ? Math.max(0, waitMs) : undefined;
}

/** The wait doubles with each message, so that a long queue is not flooded with copies. */
export function stamped(state: JobState, dueAt: number): JobState {
  const { since = dueAt, sends = 0 } = state.queued ?? {};
  const resendAt = dueAt + Math.min(FIRST_RESEND_MS * 2 ** sends, MAX_RESEND_MS);
  return { ...state, queued: { since, sends: sends + 1, resendAt } };
}

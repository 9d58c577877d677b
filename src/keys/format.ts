// A key's row is a job's row, with what its store indexes it by. No I/O, clock or randomness.

import { endOf } from "../engine/facts.ts";
import { anyJobFormat } from "../engine/formats/any.ts";
import type { JobState } from "../engine/state.ts";
import { DAY, MINUTE } from "../options/duration.ts";
import { nextStart } from "../scheduler/planner/foresee.ts";
import { type Format, MAX_TIME } from "../store/format.ts";
import { exactly } from "../store/store.ts";

/** How long a key that is finished or unscheduled is remembered, so that a repeated request runs nothing twice. */
export const REMEMBERED_MS = 7 * DAY;
// A tick may start a little before its time.
const SPARE_MS = 2 * MINUTE;

/** The `wakeAt` of a paused key. It never comes, but keeps the key in the index, where an operator can find it. */
export const LAST_MOMENT = MAX_TIME;

// Seen from here, no stamp in the row lies ahead.
const END_OF_TIME = exactly(Infinity);

/** When the row next needs a look. */
export function wakeAtOf(state: JobState): number | undefined {
  const { lease, pausedAt, tallies, forwarding, queued, runs, resumedAt = 0 } = state;
  if (lease) return pausedAt === undefined ? Math.ceil(lease.expiresAt) : undefined;
  const startAt = pausedAt === undefined ? (queued?.resendAt ?? nextStart(state, END_OF_TIME)?.at) : undefined;
  // A count has waited to be forwarded since its latest tick, at the longest.
  const forwardAt = tallies && (forwarding?.until ?? Math.max(...Object.values(tallies).map(([, tick]) => tick)));
  const at = Math.min(startAt ?? Infinity, forwardAt ?? Infinity);
  // A key that is behind goes to the back after each run, and has waited only since then.
  return at === Infinity ? undefined : Math.ceil(Math.max(at, runs[0] ? endOf(runs[0]) : 0, resumedAt));
}

export const isFailing = ({ trouble, lease }: JobState): boolean => trouble !== undefined || lease?.hasOverrun === true;

/** Since when it has waited in a queue, if its message had to be sent again. The stamp hides that wait from `wakeAt`. */
export const resentSince = ({ queued, pausedAt }: JobState): number | undefined =>
  queued && queued.sends > 1 && pausedAt === undefined ? queued.since : undefined;

const needsAttention = (state: JobState): boolean => isFailing(state) || resentSince(state) !== undefined;

export const keyFormat: Format<JobState> = {
  ...anyJobFormat,
  neededUntil: () => -Infinity,
  retainFor: REMEMBERED_MS + SPARE_MS,
  index: (state) => ({
    wakeAt: wakeAtOf(state) ?? (state.pausedAt === undefined ? undefined : LAST_MOMENT),
    attention: needsAttention(state) || undefined,
  }),
};

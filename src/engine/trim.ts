// What keeps a job's row small. What it forgets becomes unknown, and never a success or a loss.

import type { ReadSchedule } from "../options/schedule.ts";
import { keepsOwnTime, presentTimetable } from "./facts.ts";
import type { Range } from "./spans.ts";
import { countOf, hull, oldestFirst } from "./spans.ts";
import type { ClosedSpan, JobState } from "./state.ts";

/** With history off, how many closed spans a row keeps besides those that it needs. */
export const KEPT_SPANS = 12;
/** With history on, spans wait in the row until a page has them. Past this many, the pages are taken to be out of reach. */
const MAX_WAITING_SPANS = 300;
export const MAX_LOST_SPANS = 200;

const MAX_KEPT_CHECKPOINTS = 10;
// One is kept whatever its size.
const MAX_KEPT_LENGTH = 8192;

export const lostSpans = ({ past }: JobState): ClosedSpan[] => past.filter(({ outcome }) => outcome === "lost");

/** The closed spans that no rule needs, less the `keep` that were closed last. */
export function spareSpans(state: JobState, keep: number, read: ReadSchedule): ClosedSpan[] {
  const { past, cursor = -Infinity } = state;
  const successes = past.filter(({ outcome, cause }) => outcome === "succeeded" && cause !== "test");
  // The job is told of this one, as `lastSucceededTick`.
  const lastSuccess = Math.max(...successes.map(({ to }) => to));
  const timetable = keepsOwnTime(state) ? presentTimetable(state, read) : undefined;
  const isNeeded = ({ outcome, cause, from, to }: ClosedSpan): boolean => {
    if (outcome === "lost" || (outcome === "succeeded" && to === lastSuccess)) return true;
    // An extra run stands for no tick that could come due.
    if (to > cursor && timetable && (timetable.next(from - 1) ?? Infinity) > to) return false;
    // Past the cursor, a span is all that keeps its ticks from running. But a guard's caller may be ahead for ever.
    return (
      to > cursor &&
      cause !== "test" &&
      ((outcome !== "succeeded" && cause !== "by-job") || state.planning !== undefined)
    );
  };
  return past.slice(0, -keep).filter((span) => !isNeeded(span));
}

/** For spans that a page of the history holds, or that are to be forgotten. */
export function dropSpans(state: JobState, dropped: ClosedSpan[]): JobState {
  const { past, unknownUntil } = state;
  // The others may run again, so forgetting them leaves no doubt.
  const final = dropped.filter(({ outcome, cause }) => cause !== "test" && outcome !== "cancelled");
  return {
    ...state,
    past: past.filter((span) => !dropped.includes(span)),
    unknownUntil: Math.max(unknownUntil, ...final.map(({ to }) => to)),
  };
}

function forget(state: JobState, spans: ClosedSpan[]): JobState {
  if (spans.length === 0) return state;
  const forgotten = state.history && spans.reduce((all, span) => hull(span, all), state.forgotten);
  return { ...dropSpans(state, spans), forgotten };
}

/** The job stays failing for them, though it no longer knows which they were. */
export function withLostEarlier(state: JobState, range: Range, count: number): JobState {
  const { lostEarlier } = state;
  return { ...state, lostEarlier: { ...hull(range, lostEarlier), count: count + (lostEarlier?.count ?? 0) } };
}

function countOldestLost(state: JobState, read: ReadSchedule): JobState {
  const oldest = oldestFirst(lostSpans(state)).slice(0, -MAX_LOST_SPANS);
  return oldest.reduce((next, span) => withLostEarlier(next, span, countOf(span, read)), forget(state, oldest));
}

/** Drops the oldest, and leaves a mark, since a rerun without its checkpoint repeats work. */
function dropOldestCheckpoints(state: JobState): JobState {
  const all = state.past.filter(({ checkpoint }) => typeof checkpoint === "object");
  if (all.length < 2) return state;
  const kept = all.slice(-MAX_KEPT_CHECKPOINTS);
  while (kept.length > 1 && JSON.stringify(kept.map(({ checkpoint }) => checkpoint)).length > MAX_KEPT_LENGTH) {
    kept.shift();
  }
  if (kept.length === all.length) return state;
  return { ...state, past: state.past.map((span) => (kept.includes(span) ? span : withoutCheckpoint(span))) };
}

export const withoutCheckpoint = (span: ClosedSpan): ClosedSpan =>
  span.checkpoint ? { ...span, checkpoint: "dropped" } : span;

export function trim(state: JobState, read: ReadSchedule): JobState {
  const trimmed = dropOldestCheckpoints(state);
  if (trimmed.past.length <= KEPT_SPANS) return trimmed;
  const counted = countOldestLost(trimmed, read);
  const hasHistory = state.history !== undefined && !state.history.isOff;
  // Lost spans have a bound of their own, and take no room from those that wait for a page.
  const keep = hasHistory ? MAX_WAITING_SPANS + lostSpans(counted).length : KEPT_SPANS;
  return forget(counted, spareSpans(counted, keep, read));
}

/** How often the runs are copied to the history. None is missed, and it comes to a quarter of a call a run. */
export const RUNS_PER_COPY = 8;

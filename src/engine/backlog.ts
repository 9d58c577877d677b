// Moves ticks into and out of the backlog. Which ones is up to a planner.

import { keeping } from "../options/lists.ts";
import type { ReadSchedule } from "../options/schedule.ts";
import { activeSpans } from "./facts.ts";
import { close, tally } from "./past.ts";
import type { Range, Span } from "./spans.ts";
import { countOf, isUnreadable, oldestFirst, outside, overlap, within, without, withSpan } from "./spans.ts";
import type { DueSpan, JobState, Verdict } from "./state.ts";

export function withDue(state: JobState, span: DueSpan, read: ReadSchedule): JobState {
  const backlog = withSpan(state.backlog, span, ({ role }) => role === span.role, state.schedule, read);
  return { ...state, backlog: oldestFirst(backlog) };
}

/** For ticks that have just come due. Those that the row knows already are left out. */
export function comeDue(state: JobState, span: Span, read: ReadSchedule): JobState {
  const known = [...state.past, ...state.backlog, ...activeSpans(state)];
  return without(span, known, read).reduce((next, part) => withDue(next, { ...part, role: "in-order" }, read), state);
}

export const dueInOrder = ({ backlog }: JobState): DueSpan[] => keeping(backlog, ({ role }) => role === "in-order");

/** Closes the ticks in order that lie in a range, without a run. Gives those that it closed as well. */
export function dropDue(
  state: JobState,
  range: Range,
  verdict: Verdict,
  read: ReadSchedule,
): { state: JobState; dropped: Span[] } {
  if (!state.backlog.some((span) => overlap(span, range))) return { state, dropped: [] };
  const dropped = dueInOrder(state).flatMap(({ role, ...span }) => within(span, range, read));
  if (dropped.length === 0) return { state, dropped };
  const backlog = state.backlog.flatMap((span) => (span.role === "in-order" ? outside(span, range, read) : span));
  const closed = dropped.reduce((next, span) => close(next, { ...span, ...verdict }, read), { ...state, backlog });
  return { state: closed, dropped };
}

/** No tick may start out of a span whose schedule cannot be read, since it could not be taken out of that span. */
export function dropUnreadable(state: JobState, read: ReadSchedule): JobState {
  const backlog = keeping(state.backlog, (span) => !isUnreadable(span, read));
  if (backlog === state.backlog) return state;
  const unreadable = state.backlog.filter((span) => !backlog.includes(span));
  function drop(next: JobState, { role, ...span }: DueSpan): JobState {
    // The ticks that an operator asked for keep the outcome that they had.
    if (role !== "in-order") return tally(next, "missed", countOf(span, read), span.to);
    return close(next, { ...span, outcome: "missed", cause: "replaced" }, read);
  }
  return unreadable.reduce(drop, { ...state, backlog });
}

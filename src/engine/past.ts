// Closes ticks, and counts those that people must be told of. What the row then forgets is up to trim.ts.

import type { ReadSchedule } from "../options/schedule.ts";
import { withoutActive } from "./facts.ts";
import { countOf, hasTick, only, ticksOfSpan, withSpan } from "./spans.ts";
import type { ActiveTick, ClosedSpan, JobState, TalliedAlert, Verdict } from "./state.ts";
import { trim } from "./trim.ts";
import { withoutSpentTrouble } from "./trouble.ts";

/** A done tick runs again only by force. */
export const isDone = ({ outcome, cause }: { outcome: string; cause?: string | undefined }): boolean =>
  outcome === "succeeded" ||
  outcome === "resolved" ||
  outcome === "cancelled" ||
  cause === "moved" ||
  cause === "by-job";

/** As far as the row knows. Older ticks are in the history. */
export const closedAs = ({ past }: JobState, tick: number, read: ReadSchedule): ClosedSpan | undefined =>
  past.findLast((span) => hasTick(span, tick, read));

/** Only a tick that the user chose to drop or to replace goes without a word. */
function alertFor({ outcome, cause }: Verdict): TalliedAlert | undefined {
  if (outcome === "missed") return "missed";
  const isGivenUp = outcome === "lost" || cause === "too-old" || (outcome === "failed" && cause !== "replaced");
  return isGivenUp ? "gave-up" : undefined;
}

export function tally(state: JobState, type: TalliedAlert, count: number, tick: number): JobState {
  const [before = 0] = state.tallies?.[type] ?? [];
  return { ...state, tallies: { ...state.tallies, [type]: [before + count, tick] } };
}

/** Records the outcome of some ticks, in place of any that they had. It does not take them out of the other lists. */
export function close(state: JobState, span: ClosedSpan, read: ReadSchedule): JobState {
  const isAlike = (other: ClosedSpan): boolean =>
    other.outcome === span.outcome &&
    other.cause === span.cause &&
    other.reason === span.reason &&
    other.hasDied === span.hasDied &&
    !other.checkpoint &&
    !span.checkpoint;
  const closed = trim({ ...state, past: withSpan(state.past, span, isAlike, state.schedule, read) }, read);
  const alert = alertFor(span);
  return alert ? tally(closed, alert, countOf(span, read), span.to) : closed;
}

/** Closes an active tick that will not succeed, and keeps its checkpoint for an operator's rerun. */
export function giveUp(state: JobState, active: ActiveTick, verdict: Verdict, read: ReadSchedule): JobState {
  const { tick, role, checkpoint, hasDied } = active;
  const left = withoutActive(state, tick);
  if (tick === undefined || role === "test") return withoutSpentTrouble(left);
  if (role === "repeat") return withoutSpentTrouble(tally(left, "gave-up", 1, tick));
  const kept = checkpoint && { value: checkpoint.value };
  return withoutSpentTrouble(close(left, { ...only(tick), ...verdict, checkpoint: kept, hasDied }, read));
}

/** Nothing is left of its failures. A tick that was done before stays as it was. */
export function cancel(state: JobState, { tick, role, hasDied }: ActiveTick, read: ReadSchedule): JobState {
  const { trouble } = state;
  const isNewest = trouble !== undefined && trouble.newest?.tick === tick;
  const left = {
    ...withoutActive(state, tick),
    trouble: isNewest ? { ...trouble, inARow: 0, newest: undefined } : trouble,
  };
  if (tick === undefined || role === "repeat") return withoutSpentTrouble(left);
  return withoutSpentTrouble(close(left, { ...only(tick), outcome: "cancelled", hasDied }, read));
}

/** The latest tick before `before` that the row knows to have succeeded. */
export function lastSuccessBefore({ past }: JobState, before: number, read: ReadSchedule): number | undefined {
  let last: number | undefined;
  for (const span of past) {
    if (span.outcome !== "succeeded" || span.cause === "test" || span.from >= before) continue;
    const tick = span.to < before ? span.to : (ticksOfSpan(span, read).latest(before - 1) ?? span.from);
    last = Math.max(tick, last ?? tick);
  }
  return last;
}

// Sorted lists of ranges of ticks, in which no two overlap.

import type { Timetable } from "../options/schedule.ts";

/** Both ends are included. */
export interface Span {
  from: number;
  to: number;
}

/**
 * - `skipped`: the job's own policy passed over it.
 * - `failed`: it did not succeed, and a later tick makes up for it.
 * - `lost`: it was owed, and will not run unless an operator asks.
 * - `requested`: an operator has asked for it, and it has not started yet.
 * - `resolved`: an operator has dealt with it by hand.
 */
export type Fate = "succeeded" | "skipped" | "failed" | "lost" | "requested" | "resolved";

/**
 * Why a scheduler's tick did not succeed. It is for people, and no rule reads it.
 * - `new-job`: it lies before the job's first wake-up.
 * - `replaced`: a later tick took its place.
 * - `running`: it came during a run.
 * - `paused`: it came during a pause.
 * - `too-old`: it had not started by `maxAge`.
 * - `exhausted`: it was given up.
 */
export type Cause = "new-job" | "replaced" | "running" | "paused" | "too-old" | "exhausted";

export interface Range extends Span {
  fate: Fate;
  cause?: Cause | undefined;
}

export const only = (tick: number): Span => ({ from: tick, to: tick });

export const covers = ({ from, to }: Span, tick: number): boolean => from <= tick && tick <= to;

export const overlap = (one: Span, other: Span): boolean => one.from <= other.to && other.from <= one.to;

/** With a timetable, what is left of a range ends on real ticks, so that no range outlives its last tick. */
export function cut<T extends Span>(ranges: T[], span: Span, timetable?: Timetable): T[] {
  return ranges.flatMap((range) => {
    if (!overlap(range, span)) return [range];
    const left: T[] = [];
    if (range.from < span.from) {
      const before = timetable?.latest(span.from - 1) ?? span.from - 1;
      left.push({ ...range, to: Math.max(range.from, before) });
    }
    if (range.to > span.to) {
      const after = timetable?.next(span.to) ?? span.to + 1;
      left.push({ ...range, from: Math.min(range.to, after) });
    }
    return left;
  });
}

/** The parts of a range that none of the others covers. */
export const uncovered = <T extends Span>(range: T, others: Span[], timetable?: Timetable): T[] =>
  others.reduce((parts, other) => cut(parts, other, timetable), [range]);

export const inOrder = <T extends Span>(ranges: T[]): T[] => [...ranges].sort((one, other) => one.from - other.from);

/** Makes one range of neighbours that have the same fate and cause, and that `touch`. */
export function join(ranges: Range[], touch: (earlier: Range, later: Range) => boolean): Range[] {
  const joined: Range[] = [];
  for (const range of ranges) {
    const earlier = joined.at(-1);
    const isAlike = earlier?.fate === range.fate && earlier.cause === range.cause;
    if (isAlike && touch(earlier, range)) joined[joined.length - 1] = { ...earlier, to: range.to };
    else joined.push(range);
  }
  return joined;
}

/**
 * Forgets the oldest ranges until `max` are left, and gives the time up to which it forgot. Lost ticks
 * are never dropped: they grow into one range, of which it is no longer known which ticks were lost.
 */
export function forgetOldest(ranges: Range[], max: number): { kept: Range[]; forgotUntil: number | undefined } {
  if (ranges.length <= max) return { kept: ranges, forgotUntil: undefined };
  const newer = ranges.slice(1 - max);
  const older = ranges.slice(0, 1 - max);
  const lost = join(
    older.flatMap(({ from, to, fate }) => (fate === "lost" ? [{ from, to, fate }] : [])),
    () => true,
  );
  return { kept: [...lost, ...newer], forgotUntil: older.at(-1)?.to };
}

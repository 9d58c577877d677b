// Sets of ticks. A span names its own schedule, so it means the same ticks however the job's schedule changes.

import { keeping } from "../options/lists.ts";
import type { ReadSchedule, ScheduleText, Timetable } from "../options/schedule.ts";
import { countTicks } from "../schedules/count.ts";

/** A stretch of time. Both ends are included. */
export interface Range {
  from: number;
  to: number;
}

/** The ticks that a schedule has from one of them to another. With no schedule it is every instant, usually just one. */
export interface Span extends Range {
  schedule?: ScheduleText | undefined;
}

const EVERY_INSTANT: Timetable = { next: (after) => after + 1, latest: (at) => at };

/** For a plain guard, which has no cron parser. It only ever adds single ticks. */
export const readNoSchedule: ReadSchedule = () => undefined;

export const only = (tick: number): Range => ({ from: tick, to: tick });

export const isSingle = ({ from, to }: Range): boolean => from === to;

export const covers = ({ from, to }: Range, tick: number): boolean => from <= tick && tick <= to;

export const overlap = (one: Range, other: Range): boolean => one.from <= other.to && other.from <= one.to;

/** The shortest range that takes in both. */
export const hull = (one: Range, other: Range = one): Range => ({
  from: Math.min(one.from, other.from),
  to: Math.max(one.to, other.to),
});

export const oldestFirst = <T extends Range>(ranges: T[]): T[] =>
  ranges.length < 2 ? ranges : ranges.toSorted((one, other) => one.from - other.from);

/** Where the schedule cannot be read, any instant of the span may be a tick. */
export const ticksOfSpan = ({ schedule, from }: Span, read: ReadSchedule): Timetable =>
  (schedule !== undefined && read(schedule, from)) || EVERY_INSTANT;

export const isUnreadable = (span: Span, read: ReadSchedule): boolean =>
  span.schedule !== undefined && ticksOfSpan(span, read) === EVERY_INSTANT;

export function hasTick(span: Span, tick: number, read: ReadSchedule): boolean {
  if (tick === span.from || tick === span.to) return true;
  return covers(span, tick) && ticksOfSpan(span, read).latest(tick) === tick;
}

/** Where the ticks between its ends cannot be told, only the ends count. */
export function countOf(span: Span, read: ReadSchedule): number {
  if (isSingle(span)) return 1;
  const ticks = ticksOfSpan(span, read);
  return ticks === EVERY_INSTANT ? 2 : countTicks(ticks, span.from, span.to);
}

/** The same span with other ends, if that leaves a tick. A single tick needs no schedule. */
export function spanFrom<T extends Span>(span: T, from = Infinity, to = -Infinity): T[] {
  return from <= to ? [{ ...span, from, to, schedule: from < to ? span.schedule : undefined }] : [];
}

/** The part of a span that lies in a range: one span, or none. */
export function within<T extends Span>(span: T, range: Range, read: ReadSchedule): T[] {
  if (!overlap(span, range)) return [];
  if (range.from <= span.from && span.to <= range.to) return [span];
  const { next, latest } = ticksOfSpan(span, read);
  const from = span.from < range.from ? next(range.from - 1) : span.from;
  return spanFrom(span, from, span.to > range.to ? latest(range.to) : span.to);
}

/** The parts of a span that lie before and after a range. */
export const outside = <T extends Span>(span: T, { from, to }: Range, read: ReadSchedule): T[] => [
  ...within(span, { from: -Infinity, to: from - 1 }, read),
  ...within(span, { from: to + 1, to: Infinity }, read),
];

/** An instant is one tick, whichever schedules have it. */
function subtract<T extends Span>(span: T, other: Span, read: ReadSchedule): T[] {
  if (!overlap(span, other)) return [span];
  if (isSingle(span)) return hasTick(other, span.from, read) ? [] : [span];
  // What is left of it could not be made to end on ticks. The span that was added later outranks it.
  if (isUnreadable(span, read)) return [span];
  if (isSingle(other)) return hasTick(span, other.from, read) ? outside(span, other, read) : [span];
  const { next } = ticksOfSpan(other, read);
  const isAlike = span.schedule === undefined || span.schedule === other.schedule;
  if (isAlike || next === EVERY_INSTANT.next) return outside(span, other, read);

  // Two schedules meet only where an operator has asked for ticks, so there are not many.
  const ticks: Range[] = [];
  const to = Math.min(span.to, other.to);
  for (let tick = next(Math.max(span.from, other.from) - 1); tick !== undefined && tick <= to; tick = next(tick)) {
    ticks.push(only(tick));
  }
  return without(span, ticks, read);
}

/** The ticks of a span that none of the others has, oldest first. */
export function without<T extends Span>(span: T, others: Span[], read: ReadSchedule): T[] {
  if (!others.some((each) => overlap(each, span))) return [span];
  const passed: T[] = [];
  let parts = [span];
  for (const other of oldestFirst(others.filter((each) => overlap(each, span)))) {
    passed.push(...parts.filter(({ to }) => to < other.from));
    parts = parts.filter(({ to }) => to >= other.from).flatMap((part) => subtract(part, other, read));
  }
  return [...passed, ...parts];
}

export const withoutSpan = <T extends Span>(spans: T[], other: Span, read: ReadSchedule): T[] =>
  spans.some((span) => overlap(span, other)) ? spans.flatMap((span) => subtract(span, other, read)) : spans;

/** One span for two that follow each other in one schedule. Two single ticks are tried in the present one. */
function join<T extends Span>(
  earlier: T,
  later: T,
  present: ScheduleText | undefined,
  read: ReadSchedule,
): T | undefined {
  const schedule = isSingle(earlier) ? (isSingle(later) ? present : later.schedule) : earlier.schedule;
  if (schedule === undefined || (!isSingle(later) && later.schedule !== schedule)) return undefined;
  const ticks = read(schedule, earlier.from);
  if (ticks?.next(earlier.to) !== later.from || ticks.latest(earlier.to) !== earlier.to) return undefined;
  return { ...later, from: earlier.from, schedule };
}

/** Adds a span at the end of a list, in place of what the list had for its ticks, and joined to its like. */
export function withSpan<T extends Span>(
  spans: T[],
  added: T,
  isAlike: (other: T) => boolean,
  present: ScheduleText | undefined,
  read: ReadSchedule,
): T[] {
  const others = withoutSpan(spans, added, read);
  let earlier: T | undefined;
  let later: T | undefined;
  for (const other of keeping(others, isAlike)) {
    if (other.to < added.from && other.to > (earlier?.to ?? -Infinity)) earlier = other;
    if (other.from > added.to && other.from < (later?.from ?? Infinity)) later = other;
  }
  // Users see a span as a range of time, so it must not reach over a tick of another schedule.
  const isNextTo = (one: Range, next: Range): boolean => !others.some(({ from }) => one.to < from && from < next.from);
  const withEarlier = (earlier && isNextTo(earlier, added) && join(earlier, added, present, read)) || added;
  const whole = (later && isNextTo(added, later) && join(withEarlier, later, present, read)) || withEarlier;
  const isJoined = (other: T): boolean => (other === earlier || other === later) && overlap(other, whole);
  return keeping(others, (other) => !isJoined(other)).concat(whole);
}

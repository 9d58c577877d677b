import { invalid } from "./errors.ts";
import { toNumber } from "./parse-options.ts";

/** A scheduled time: a `Date`, epoch milliseconds, or text with a zone. */
export type Tick = Date | number | string;

// As milliseconds these are 1973 and 5138. Outside them lie today's seconds and microseconds.
const MIN_TICK = 1e11;
const MAX_TICK = 1e14;

// A date that starts with its year or has its month in words, then a time, then a zone.
const ZONED =
  /^(\d{4}-\d\d-\d\d|[\w, ]*[a-z]{3}[\d, ]* \d{4},?)[t ]+(\d+:[\d:.]+) *(z|utc|gmt|(?:gmt)?[+-][\d:]+)( \(.*)?$/;

const DAY_OF_MONTH = /\b\d\d?(?![\d-])/;

/** `Date.parse` would roll 30 February over into March. */
function isOnCalendar(date: string): boolean {
  const writtenDay = Number(DAY_OF_MONTH.exec(date)?.[0]);
  return new Date(`${date} 0:00 z`).getUTCDate() === writtenDay;
}

function fromText(text: string): number {
  const [, date, time, zone] = ZONED.exec(text) ?? [];
  if (date === undefined || !isOnCalendar(date)) return NaN;
  return Date.parse(`${date} ${time} ${zone}`);
}

export function parseTick(value: unknown, option: string): number {
  const ms = value instanceof Date ? value.getTime() : toNumber(value, fromText);
  if (ms >= MIN_TICK && ms < MAX_TICK) return Math.floor(ms);
  throw invalid(
    option,
    value,
    'a Date, epoch milliseconds (not seconds) such as 1767225600000, or a time with a zone such as "2026-01-01T00:00:00Z"',
  );
}

export const toIso = (ms: number): string => new Date(ms).toISOString();

export const toDate = (ms: number | undefined): Date | undefined => (ms === undefined ? undefined : new Date(ms));

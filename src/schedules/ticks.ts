import { DAY, HOUR, MINUTE, SECOND } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import type { CronSchedule, StoredSchedule } from "../options/schedule.ts";
import { calendarOf } from "./calendar.ts";
import { type Expression, readExpression } from "./dialects.ts";
import { remembering } from "./remembering.ts";
import { inZone, parseTimeZone } from "./zone.ts";

/** When a schedule is due, in epoch milliseconds. `undefined` means that there is no such tick, or no telling. */
export interface Ticks {
  /** A `rate`, as EventBridge writes it, has ticks only from a `knownTick`. A `fixedDelay` has none. */
  kind: "cron" | "rate" | "fixedRate" | "fixedDelay";
  /** The first tick after a time. */
  next(after: number, knownTick?: number): number | undefined;
  /** The latest tick at or before a time. */
  latest(at: number, knownTick?: number): number | undefined;
}

const MAX_TIMES = 16;

/** Takes the zone from in front of the expression, where QStash and cronie write it. */
function splitZone({ cron, timeZone }: CronSchedule): [cron: string, timeZone: string] {
  const given = timeZone && parseTimeZone(timeZone, "schedule.timeZone");
  const [, inFront, rest = cron] = /^(?:cron_)?tz=(\S+)\s+(.*)$/is.exec(cron.trim()) ?? [];
  if (inFront && /^(gmt|utc)[+-]/i.test(inFront)) {
    throw invalid(
      "The zone in schedule.cron",
      inFront,
      "an IANA name, since cron and Java read this sign in opposite ways",
    );
  }
  const own = inFront && parseTimeZone(inFront, "The zone in schedule.cron");
  if (own && given && own !== given)
    throw new ConfigError(`schedule.cron is in ${own}, but schedule.timeZone is ${given}. Give the zone once.`);
  return [rest, own || given || "UTC"];
}

/** Reads the text of a cron schedule, in which EventBridge also writes a rate. */
export function readCron(schedule: CronSchedule): { periodMs: number } | { expression: Expression; timeZone: string } {
  const [cron, timeZone] = splitZone(schedule);
  const [, wrapper, inner] = /^(cron|rate)\s*\((.*)\)$/is.exec(cron.trim()) ?? [];
  const dialect = schedule.dialect ?? (wrapper ? "eventbridge" : "unix");
  if (wrapper && dialect !== "eventbridge")
    throw invalid(
      "schedule.dialect",
      dialect,
      `"eventbridge" or left out, since only EventBridge writes ${wrapper}(…)`,
    );
  if (dialect === "cloudflare" && timeZone !== "UTC")
    throw invalid("schedule.timeZone", timeZone, '"UTC" or left out, since Cloudflare knows no other');
  if (wrapper?.toLowerCase() === "rate") return { periodMs: parseRate(inner ?? "", schedule) };
  return { expression: readExpression(inner ?? cron, dialect, "schedule.cron"), timeZone };
}

/**
 * Throws a `ConfigError` that names the field at fault. `onlyPromised` leaves out the ticks that
 * the platform may or may not fire, for a health check that must not wait for them.
 */
export function ticksOf(schedule: StoredSchedule, { onlyPromised = false } = {}): Ticks {
  if ("fixedDelay" in schedule) return { kind: "fixedDelay", next: () => undefined, latest: () => undefined };
  if ("fixedRate" in schedule) return every("fixedRate", schedule.fixedRate);

  const cron = readCron(schedule);
  if ("periodMs" in cron) return every("rate", cron.periodMs);

  const { expression, timeZone } = cron;
  const calendar = calendarOf(expression, "schedule.cron");
  // AWS drops a time that the clocks jump over. It fires a repeated time once, and names no exception for intervals.
  const isAws = expression.dialect === "eventbridge";
  const seek = inZone(isAws && onlyPromised ? { ...calendar, fixedTimes: true } : calendar, timeZone, !isAws);
  const wholeSecond = (ms: number): number => Math.floor(ms / SECOND) * SECOND;
  // The jobs and keys of a wake-up all ask about the same few seconds, and a time zone makes that costly.
  const forward = remembering(MAX_TIMES, (from: number) => seek(from, 1));
  const back = remembering(MAX_TIMES, (from: number) => seek(from, -1));
  return { kind: "cron", next: (after) => forward(wholeSecond(after) + SECOND), latest: (at) => back(wholeSecond(at)) };
}

const RATE_UNITS: Record<string, number> = { minute: MINUTE, hour: HOUR, day: DAY };

function parseRate(text: string, { cron }: CronSchedule): number {
  const [, amount, unit = ""] = /^\s*(\d{1,6})\s*(minute|hour|day)s?\s*$/.exec(text.toLowerCase()) ?? [];
  const periodMs = Number(amount) * (RATE_UNITS[unit] ?? NaN);
  if (periodMs > 0) return periodMs;
  throw invalid("schedule.cron", cron, 'a whole number of minutes, hours or days, such as "rate(5 minutes)"');
}

function every(kind: "rate" | "fixedRate", periodMs: number): Ticks {
  const latest: Ticks["latest"] = (at, knownTick) => {
    // Replicas agree on the epoch without talking. EventBridge counts from when the schedule was made.
    const origin = kind === "fixedRate" ? 0 : knownTick;
    return origin === undefined ? undefined : origin + Math.floor((at - origin) / periodMs) * periodMs;
  };
  return { kind, latest, next: (after, knownTick) => latest(after + periodMs, knownTick) };
}

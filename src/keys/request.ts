// What a caller asks of a key, checked before anything is written.

import { parseJson } from "../engine/checkpoint.ts";
import { type Duration, parseDuration } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { parseKey } from "../options/names.ts";
import { type Parser, parseOptions } from "../options/parse-options.ts";
import { NO_TICKS, type ScheduleText } from "../options/schedule.ts";
import { parseTick, type Tick } from "../options/tick.ts";
import type { CronDefaults } from "../schedules/defaults.ts";
import { type BoundedSchedule, isFrequent, parseSchedules } from "../schedules/given.ts";
import { checkedSchedule, readSchedule } from "../schedules/stored.ts";

/** A timer has one tick. `{ at }` is safe to repeat, and `{ in }` is not. */
export type KeySchedule = BoundedSchedule | BoundedSchedule[] | { at: Tick } | { in: Duration };

export interface KeyOptions {
  /** Tells this schedule from the job's others, such as a customer's id. */
  key: string | number;
}

export interface ScheduleOptions<Data = unknown> extends KeyOptions {
  schedule: KeySchedule;
  /** JSON of at most 8 KB. Each run gets the latest, as `run.data`. */
  data?: Data | undefined;
}

export interface When {
  schedule: ScheduleText;
  at?: number | undefined;
  in?: number | undefined;
}

const MAX_DATA_BYTES = 8192;

/** Gives nothing for what is not meant as a timer. */
export function parseTimer(value: unknown, option: string): When | undefined {
  // A list has a method named `at`.
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  if (!isObject || !("at" in value || "in" in value)) return undefined;
  const timer = parseOptions({ at: parseTick, in: parseDuration }, value, [], `${option}.`);
  if ((timer.at === undefined) !== (timer.in === undefined)) return { schedule: NO_TICKS, ...timer };
  throw invalid(option, value, 'a timer with one of at and in, such as { in: "3d" }');
}

function parseWhen(value: unknown, option: string, now: number, defaults?: CronDefaults): When {
  const timer = parseTimer(value, option);
  if (timer) return timer;
  const schedules = parseSchedules(value, option, defaults);
  const schedule = checkedSchedule(schedules);
  if (schedules.some(isFrequent))
    throw new ConfigError(`${option} has ticks under a minute apart, which a key cannot.`);
  // One that has passed its endAt is taken, since a program may make the same call at every start.
  const hasEnded = schedules.some(({ endAt }) => endAt !== undefined);
  const timetable = readSchedule(schedule, 0);
  if (!timetable || hasEnded || timetable.next(now) !== undefined) return { schedule };
  throw new ConfigError(`${option} has no tick to come. Check its date.`);
}

const parseData: Parser<unknown> = (value, option) => parseJson(value, option, MAX_DATA_BYTES);

export const parseKeyOptions = (options: unknown): { key: string } => parseOptions({ key: parseKey }, options, ["key"]);

export interface ScheduleRequest {
  key: string;
  schedule: When;
  data?: unknown;
}

/** `now` only tells whether a date is still to come. */
export function parseScheduleOptions(options: unknown, now: number, defaults?: CronDefaults): ScheduleRequest {
  const schedule: Parser<When> = (value, option) => parseWhen(value, option, now, defaults);
  return parseOptions({ key: parseKey, schedule, data: parseData }, options, ["key", "schedule"]);
}

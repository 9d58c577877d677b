// The timetables of a scheduler's jobs. Every idle wake-up asks for the tick after the same watermark,
// and a time zone makes that costly, so answers are remembered.

import { ConfigError } from "../options/errors.ts";
import type { StoredSchedule, Timetable } from "../options/schedule.ts";
import { remembering } from "./remembering.ts";
import { timetableOf } from "./timetable.ts";

// No platform started a scheduler's rate, so every replica counts it from the epoch.
const EPOCH = 0;
const MAX_TIMES = 16;
const MAX_SCHEDULES = 200;

/** Throws a `ConfigError` for a schedule that is wrong. */
export function parseTimetable(schedules: StoredSchedule[]): Timetable {
  const timetable = timetableOf(schedules, EPOCH);
  if (!timetable) throw new ConfigError("schedule has no ticks.");
  return { next: remembering(MAX_TIMES, timetable.next), latest: remembering(MAX_TIMES, timetable.latest) };
}

const readStored = remembering(MAX_SCHEDULES, (text: string) => {
  try {
    return parseTimetable(JSON.parse(text));
  } catch {
    return undefined;
  }
});

/** For schedules that come from a row. Gives nothing for one that cannot be read. */
export const scheduledTimetable = (schedules: StoredSchedule[]): Timetable | undefined =>
  readStored(JSON.stringify(schedules));

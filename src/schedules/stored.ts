// Reads the schedules that rows name, each of them once.

import type { ReadSchedule, ScheduleText, StoredSchedule, Timetable } from "../options/schedule.ts";
import { scheduleText } from "../options/schedule.ts";
import { checkSchedule } from "./check.ts";
import { remembering } from "./remembering.ts";
import { MAX_SCHEDULES, schedulesOf } from "./text.ts";
import { readCron } from "./ticks.ts";
import { readableTimetable } from "./timetable.ts";

// Replicas agree on it without talking.
const EPOCH = 0;

const readerOf = remembering(MAX_SCHEDULES, (text: ScheduleText): ((knownTick: number) => Timetable | undefined) => {
  const schedules = schedulesOf(text);
  const fromEpoch = readableTimetable(schedules, EPOCH);
  if (!fromEpoch) return () => undefined;
  const { next, latest } = fromEpoch;
  // In a list, the known tick may be another schedule's. Only a scheduler has lists with a rate, and bounds.
  const isFixed = (each: StoredSchedule): boolean =>
    (each.startAt ?? each.endAt) !== undefined || ("cron" in each && "expression" in readCron(each));
  if (schedules.length > 1 || schedules.every(isFixed)) return () => fromEpoch;
  return (knownTick) => ({
    next: (after) => knownTick + (next(after - knownTick) ?? 0),
    latest: (at) => knownTick + (latest(at - knownTick) ?? 0),
  });
});

export const readSchedule: ReadSchedule = (text, knownTick) => readerOf(text)(knownTick);

/** The `fixedDelay` of a schedule that is one. */
export function delayOf(text: ScheduleText | undefined): number | undefined {
  const first = text === undefined ? undefined : schedulesOf(text)[0];
  return first && "fixedDelay" in first ? first.fixedDelay : undefined;
}

// Many jobs may have one schedule. One that throws is not remembered.
const checkOnce = remembering(MAX_SCHEDULES, (text: ScheduleText) => schedulesOf(text).forEach(checkSchedule));

/** Throws a `ConfigError` for a schedule that is wrong. */
export function checkedSchedule(schedules: StoredSchedule[]): ScheduleText {
  const text = scheduleText(schedules);
  checkOnce(text);
  // Now, since a Worker's start-up does not count against the CPU time of its first invocation.
  readerOf(text);
  return text;
}

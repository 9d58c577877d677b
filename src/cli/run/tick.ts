import { MINUTE } from "../../options/duration.ts";
import { ConfigError } from "../../options/errors.ts";
import type { CronSchedule } from "../../options/schedule.ts";
import { toIso } from "../../options/tick.ts";
import { dueTick } from "../../schedules/due.ts";
import { type Ticks, ticksOf } from "../../schedules/ticks.ts";
import type { Flags } from "../flags.ts";

export interface RunTick {
  schedule?: CronSchedule;
  tick: number | undefined;
  warning?: string | undefined;
}

function readCron(schedule: CronSchedule): Ticks {
  try {
    return ticksOf(schedule);
  } catch (error) {
    const { message } = error as ConfigError;
    throw new ConfigError(message.replace("schedule.cron", "--schedule").replace("schedule.timeZone", "--time-zone"));
  }
}

const isJustNow = (tick: number | undefined, now: number): boolean => tick !== undefined && now - tick < MINUTE;

/** A crontab fires in its machine's zone, and the same line read in UTC loses a tick when the clocks change. */
function findForgottenZone(cron: string, tick: number, now: number): string | undefined {
  if (isJustNow(tick, now) || /tz=/i.test(cron)) return undefined;
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  try {
    if (!isJustNow(dueTick(ticksOf({ cron, timeZone }), now), now)) return undefined;
  } catch {
    return undefined;
  }
  return `--schedule is read in UTC, so this call is for ${toIso(tick)}. If you mean this machine's time, add --time-zone ${timeZone}.`;
}

/** The tick that a call made now is for. */
export function tickOfRun({ schedule: cron, "time-zone": timeZone, tick: given }: Flags, now: number): RunTick {
  if (!cron) {
    if (timeZone) throw new ConfigError("--time-zone goes with --schedule.");
    return { tick: given };
  }
  const schedule = { cron, timeZone };
  const ticks = readCron(schedule);
  if (given !== undefined) return { schedule, tick: given };
  const tick = dueTick(ticks, now);
  if (tick === undefined) {
    throw new ConfigError("--schedule does not tell which tick this call is for. Use a cron, or give --tick.");
  }
  return { schedule, tick, warning: timeZone ? undefined : findForgottenZone(cron, tick, now) };
}

// Cloudflare counts weekdays from Sunday, and Unix from Monday. So a cron that is copied from a Worker's triggers
// into a scheduler, with no dialect, would move by a day.

import { keepsOwnTime } from "../../engine/facts.ts";
import type { JobState } from "../../engine/state.ts";
import { DAY } from "../../options/duration.ts";
import type { CronSchedule, ScheduleText } from "../../options/schedule.ts";
import { schedulesOf } from "../../schedules/text.ts";
import { readableTimetable } from "../../schedules/timetable.ts";
import type { StoreTime } from "../../store/store.ts";

// Enough days with a tick for every weekday to have its turn, though the cron names days of the month too.
const DAYS_COMPARED = 60;

const cronsOf = (text: ScheduleText): CronSchedule[] => schedulesOf(text).filter((each) => "cron" in each);

function differsByDialect(cron: string, now: number): boolean {
  const [unix, cloudflare] = [
    readableTimetable([{ cron }], 0),
    readableTimetable([{ cron, dialect: "cloudflare" }], 0),
  ];
  let after = now;
  for (let day = 0; unix && cloudflare && day < DAYS_COMPARED; day++) {
    const tick = cloudflare.next(after);
    if (tick !== unix.next(after)) return true;
    if (tick === undefined) break;
    after = tick - (tick % DAY) + DAY - 1;
  }
  return false;
}

/** Why a guard's job must not be taken over with this schedule, if it must not. */
export function objectionTo(state: JobState, schedule: ScheduleText, time: StoreTime): string | undefined {
  if (keepsOwnTime(state) || state.schedule === undefined) return undefined;
  const delivered = cronsOf(state.schedule).filter(({ dialect }) => dialect === "cloudflare");
  const wasDelivered = (cron: string): boolean =>
    delivered.some((each) => each.cron.toUpperCase() === cron.toUpperCase());
  const copied = cronsOf(schedule).find(
    ({ cron, dialect }) => !dialect && wasDelivered(cron) && differsByDialect(cron, time.earliest),
  );
  return (
    copied &&
    `Nothing starts, since "${copied.cron}" meant other weekdays on Cloudflare. Give its schedule dialect: "cloudflare" to keep them, or "unix" to move them.`
  );
}

import { type KeySchedule, parseTimer } from "../keys/request.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { type Parser, parseCount, parseOptions } from "../options/parse-options.ts";
import { parseTick, type Tick } from "../options/tick.ts";
import { parseSchedules } from "../schedules/given.ts";
import { checkedSchedule, readSchedule } from "../schedules/stored.ts";

export interface NextTicksOptions {
  /** @default now */
  after?: Tick | undefined;
  /** At most 1,000. @default 5 */
  count?: number | undefined;
}

const MAX_COUNT = 1000;

const parseHowMany: Parser<number> = (value, option) => {
  const count = parseCount(value, option);
  if (count > MAX_COUNT) throw invalid(option, value, `at most ${MAX_COUNT}`);
  return count;
};

/**
 * The coming ticks of a schedule or a timer, as for a preview in a form. There are fewer than `count` if it ends.
 *
 * @example
 * import { nextTicks } from "tickguard/scheduler";
 *
 * const mondays = nextTicks({ cron: "0 9 * * MON", timeZone: "Asia/Tokyo" }, { count: 3 });
 */
export function nextTicks(schedule: KeySchedule, options?: NextTicksOptions): Date[] {
  const { after = Date.now(), count = 5 } = parseOptions({ after: parseTick, count: parseHowMany }, options);
  const timer = parseTimer(schedule, "schedule");
  if (timer?.in !== undefined) return [new Date(after + timer.in)];
  if (timer?.at !== undefined) return timer.at > after ? [new Date(timer.at)] : [];
  const timetable = readSchedule(checkedSchedule(parseSchedules(schedule, "schedule")), 0);
  if (!timetable) throw new ConfigError("schedule cannot be a fixedDelay, whose ticks depend on when its runs end.");
  const ticks: Date[] = [];
  for (let tick = timetable.next(after); tick !== undefined; tick = timetable.next(tick)) {
    if (ticks.push(new Date(tick)) === count) break;
  }
  return ticks;
}

import { DAY, SECOND } from "../options/duration.ts";
import { invalid } from "../options/errors.ts";
import type { Expression } from "./dialects.ts";
import { dayMatcher, valuesOf } from "./fields.ts";

/** Gives the nearest match at or beyond a whole second, forwards (1) or backwards (-1). */
export type Seek = (from: number, direction: 1 | -1) => number | undefined;

/** An expression on a wall clock that never changes, whose readings are written as if they were UTC. */
export interface Calendar {
  seek: Seek;
  /** It names times of day, as "30 1 * * *" does, and is no interval such as "every hour". */
  fixedTimes: boolean;
}

const END = Date.UTC(2200, 0);

/**
 * croner reads the fields and says which days match. The search is ours: croner's passes over
 * 1 March for "0 0 1,30 * *", and takes the `?` of "0 0 0 ? * MON" for every day.
 */
export function calendarOf(expression: Expression, option: string): Calendar {
  const { fields } = expression;
  const seconds = valuesOf(expression, "second", option);
  const minutes = valuesOf(expression, "minute", option);
  const hours = valuesOf(expression, "hour", option);
  const isDay = daysOf(expression, option);
  const months = valuesOf(expression, "month", option);
  const years = fields.year === "*" ? undefined : valuesOf(expression, "year", option);
  const minutesOfDay = hours.flatMap((hour) => minutes.map((minute) => hour * 60 + minute));

  const onDay = (day: number, from: number, direction: 1 | -1): number | undefined => {
    const find = direction > 0 ? "find" : "findLast";
    const at = (minute: number, second: number): number => day + (minute * 60 + second) * SECOND;
    const secondIn = (minute: number) => seconds[find]((second) => (at(minute, second) - from) * direction >= 0);
    const edge = seconds.at(direction > 0 ? -1 : 0) ?? 0;
    const minute = minutesOfDay[find]((each) => (at(each, edge) - from) * direction >= 0);
    return minute === undefined ? undefined : at(minute, secondIn(minute) ?? edge);
  };

  const seek: Seek = (from, direction) => {
    for (let day = Math.floor(from / DAY) * DAY; day >= -DAY && day < END; day += direction * DAY) {
      const date = new Date(day);
      const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
      if (!months.includes(month) || years?.includes(year) === false) {
        day = direction > 0 ? Date.UTC(year, month + 1, 0) : Date.UTC(year, month, 1);
      } else if (isDay(day)) {
        const match = onDay(day, from, direction);
        if (match !== undefined) return match;
      }
    }
    return undefined;
  };

  if (seek(0, 1) === undefined) {
    const days = fields["day-of-month"];
    const weekday = fields["day-of-week"] === "*" ? "" : ` and can be a ${fields["day-of-week"]}`;
    throw invalid(`The day-of-month field of ${option}`, days, `a day that exists in month ${fields.month}${weekday}`);
  }
  return { seek, fixedTimes: hours.length < 24 && !fields.hour.startsWith("*") && !fields.minute.startsWith("*") };
}

function daysOf(expression: Expression, option: string): (day: number) => boolean {
  const { "day-of-month": dates, "day-of-week": weekdays } = expression.fields;
  const matchers = dates.split(",").map((item) => dateMatcher(expression, item, option));
  const isDate = (day: number): boolean => matchers.some((matches) => matches(day));
  const isWeekday = dayMatcher(expression, "day-of-week", option);
  const needsBoth = expression.dialect === "spring" || dates === "*" || weekdays === "*";
  return needsBoth ? (day) => isDate(day) && isWeekday(day) : (day) => isDate(day) || isWeekday(day);
}

/** croner lacks `L-3`, three days before the month's last, and takes `LW` only alone. */
function dateMatcher(expression: Expression, item: string, option: string): (day: number) => boolean {
  const matcher = (dates: string) =>
    dayMatcher({ ...expression, fields: { ...expression.fields, "day-of-month": dates } }, "day-of-month", option);
  const [, before, nearest = ""] = /^L-([12]?\d|30)(W?)$/.exec(item) ?? [];
  if (!before) return matcher(item);

  const byMonthLength = new Map(
    [28, 29, 30, 31].filter((last) => last > +before).map((last) => [last, matcher(`${last - +before}${nearest}`)]),
  );
  return (day) => {
    const date = new Date(day);
    const last = new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0)).getUTCDate();
    return byMonthLength.get(last)?.(day) ?? false;
  };
}

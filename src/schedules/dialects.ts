import { invalid } from "../options/errors.ts";
import type { CronDialect } from "../options/schedule.ts";

export const FIELDS = ["second", "minute", "hour", "day-of-month", "month", "day-of-week", "year"] as const;

export type Field = (typeof FIELDS)[number];

/** A cron expression with all seven fields, as typed but in upper case, and with `?` read as `*`. */
export interface Expression {
  fields: Record<Field, string>;
  /** The number of Sunday. */
  sunday: 0 | 1;
  dialect: CronDialect;
}

const DIALECTS: Record<CronDialect, { sunday: 0 | 1; lengths: number[]; expected: string }> = {
  unix: { sunday: 0, lengths: [5, 6], expected: 'five fields such as "0 3 * * *", or six with the seconds first' },
  spring: { sunday: 0, lengths: [6], expected: 'six fields with the seconds first, such as "0 0 3 * * *"' },
  quartz: { sunday: 1, lengths: [6, 7], expected: 'six fields such as "0 0 3 * * ?", or seven with the year last' },
  cloudflare: { sunday: 1, lengths: [5], expected: 'five fields such as "0 3 * * *"' },
  eventbridge: { sunday: 1, lengths: [6], expected: 'six fields with the year last, such as "cron(0 3 * * ? *)"' },
};

const MACROS: Record<string, string> = {
  "@YEARLY": "0 0 1 1 *",
  "@ANNUALLY": "0 0 1 1 *",
  "@MONTHLY": "0 0 1 * *",
  "@WEEKLY": "0 0 * * SUN",
  "@DAILY": "0 0 * * *",
  "@MIDNIGHT": "0 0 * * *",
  "@HOURLY": "0 * * * *",
};

export function readExpression(cron: string, dialect: CronDialect, option: string): Expression {
  const { sunday, lengths, expected } = DIALECTS[dialect];
  const text = cron.trim().toUpperCase();
  const macro = MACROS[text];
  const parts = (macro ?? text).split(/\s*(?<!,\s*)\s(?!\s*,)\s*/).map((part) => part.replace(/\s/g, ""));
  if (text.startsWith("@EVERY")) throw invalid(option, cron, 'a cron. For a period, write { fixedRate: "5m" }');
  if (!macro && text.startsWith("@"))
    throw invalid(option, cron, `one of ${Object.keys(MACROS).join(", ").toLowerCase()}, or ${expected}`);
  if (!macro && !lengths.includes(parts.length)) throw invalid(option, cron, `${expected} (dialect "${dialect}")`);

  const hasSeconds = parts.length > 5 && dialect !== "eventbridge";
  const [second = "", minute = "", hour = "", date = "", month = "", weekday = "", year = "*"] = hasSeconds
    ? parts
    : ["0", ...parts];
  if (!macro && dialect === "eventbridge" && (date === "?") === (weekday === "?"))
    throw invalid(option, cron, "written with ? in one of day-of-month and day-of-week, as EventBridge requires");

  const orAny = (day: string): string => (day === "?" ? "*" : day);
  const fields = { second, minute, hour, "day-of-month": orAny(date), month, "day-of-week": orAny(weekday), year };
  if (hasSeconds && dialect !== "spring" && orAny(date) !== "*" && orAny(weekday) !== "*") {
    const why = dialect === "quartz" ? "Quartz takes only one" : "Spring needs both to match and Unix cron either";
    const remedy = 'Write "MON#1" for the first Monday of a month, or set dialect: "spring" for both';
    throw invalid(option, cron, `written with ? in day-of-month or day-of-week, since ${why} (${remedy})`);
  }
  return { fields, sunday, dialect };
}

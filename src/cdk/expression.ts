import { Token } from "aws-cdk-lib";
import type { ScheduleExpression } from "aws-cdk-lib/aws-scheduler";
import { MINUTE } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { parseScheduleShape, type StoredSchedule } from "../options/schedule.ts";
import { ticksOf } from "../schedules/ticks.ts";
import { parseTimeZone } from "../schedules/zone.ts";

/** A schedule in the spelling that Scheduler takes, and in the shape that `guardLambda` stores. */
export interface EventBridgeSchedule {
  cron: string;
  dialect: "eventbridge";
  timeZone: string;
}

const EXPECTED =
  'a ScheduleExpression that repeats, or text such as "cron(0 2 * * ? *)", "rate(5 minutes)" or "0 2 * * MON"';

/** Unix cron and EventBridge number the weekdays differently, so only their names carry over. */
function fromUnix(text: string, fields: string[]): string {
  const [minute, hour, date, month, weekday = ""] = fields.map((field) => (field === "?" ? "*" : field));
  if (weekday === "*") return `${minute} ${hour} ${date} ${month} ? *`;
  if (date !== "*")
    throw invalid("schedule", text, "written with only one of the two day fields, as EventBridge requires");
  if (/(?<!#)\d/.test(weekday))
    throw invalid(
      "schedule",
      text,
      'written with its weekdays by name, as in "MON-FRI", since EventBridge\'s 1 is Sunday',
    );
  return `${minute} ${hour} ? ${month} ${weekday} *`;
}

function spellExpression(schedule: StoredSchedule): string {
  if ("fixedDelay" in schedule)
    throw new ConfigError("Scheduler has no fixedDelay. Use a rate, and idleAtLeastFor in the handler.");
  if ("fixedRate" in schedule) {
    const minutes = schedule.fixedRate / MINUTE;
    if (Number.isInteger(minutes)) return `rate(${minutes} minute${minutes === 1 ? "" : "s"})`;
    throw new ConfigError(`schedule.fixedRate must be whole minutes, but is ${schedule.fixedRate} ms.`);
  }
  const { cron, dialect } = schedule;
  if (Token.isUnresolved(cron)) return cron;
  const [, kind, inner = cron] = /^(cron|rate) ?\( ?(.*?) ?\)$/.exec(cron.toLowerCase()) ?? [];
  if (kind && dialect && dialect !== "eventbridge")
    throw invalid("schedule.dialect", dialect, '"eventbridge" or left out');
  if (kind === "rate") return `rate(${inner.replace(/^(\d+) ?/, "$1 ")})`;
  const text = inner.replace(/ ?, ?/g, ",").toUpperCase();
  const fields = text.split(" ");
  if ((kind || dialect === "eventbridge") && !text.startsWith("@")) return `cron(${text})`;
  // Six bare fields could start with the seconds or end with the year.
  if (fields.length === 5 && dialect !== "quartz" && dialect !== "spring") return `cron(${fromUnix(cron, fields)})`;
  throw invalid("schedule", cron, EXPECTED);
}

/** Takes the CDK's expressions, and the schedules that a job takes. */
function shapeOf(schedule: unknown): StoredSchedule {
  const { expressionString, timeZone } = Object(schedule) as Partial<ScheduleExpression>;
  // An expression that was given no zone says UTC.
  const zone = timeZone?.timezoneName === "Etc/UTC" ? undefined : timeZone?.timezoneName;
  if (!schedule) throw invalid("schedule", schedule, EXPECTED);
  return parseScheduleShape(expressionString ? { cron: expressionString, timeZone: zone } : schedule, "schedule");
}

function spellZone(zone: string): string {
  if (Token.isUnresolved(zone)) return zone;
  const usual = parseTimeZone(zone, "timeZone");
  if (/^[+-]/.test(usual))
    throw invalid("timeZone", zone, 'an IANA name such as "Europe/Berlin", since Scheduler takes no offset');
  // Intl's name for a zone may be an old one, as Asia/Calcutta is, and varies with Node's version.
  const isOtherName = usual !== "UTC" && usual.toLowerCase() !== zone.toLowerCase();
  return isOtherName && /^[A-Z][a-z]+(\/[A-Z][a-z]+([_-][A-Z][a-z]+)*)+$/.test(zone) ? zone : usual;
}

/** A part that is known only at deployment, such as a parameter, goes unchecked. */
export function readSchedule(schedule: unknown, timeZone: string | undefined): EventBridgeSchedule {
  const shape = shapeOf(schedule);
  const cron = spellExpression(shape);
  const ownZone = "cron" in shape && shape.timeZone && spellZone(shape.timeZone);
  const zone = timeZone ? spellZone(timeZone) : ownZone || "UTC";
  if (ownZone && ownZone !== zone) {
    throw new ConfigError(`schedule is in ${ownZone}, but timeZone is ${zone}. Give the zone once.`);
  }
  if (!Token.isUnresolved(cron)) ticksOf({ cron, dialect: "eventbridge" });
  return { cron, dialect: "eventbridge", timeZone: zone };
}

// The template must not depend on the day of synthesis, so the sample starts at a fixed time.
const SAMPLE_FROM = Date.UTC(2028, 0);
const SAMPLE_TICKS = 100;

/** A tick that is delivered after a later one has started never runs. */
export function checkWindow({ cron }: EventBridgeSchedule, windowMs: number): void {
  if (windowMs % MINUTE !== 0 || windowMs < MINUTE || windowMs > 1440 * MINUTE) {
    throw new ConfigError(`flexibleWindow must be whole minutes from 1 to 1440, but is ${windowMs / MINUTE} minutes.`);
  }
  if (Token.isUnresolved(cron)) return;
  const ticks = ticksOf({ cron, dialect: "eventbridge" });
  let tick = ticks.next(SAMPLE_FROM, SAMPLE_FROM);
  for (let count = 0; count < SAMPLE_TICKS && tick !== undefined; count++) {
    const next = ticks.next(tick, tick);
    if (next !== undefined && next - tick <= windowMs) {
      throw new ConfigError(
        `flexibleWindow must be shorter than the ${(next - tick) / MINUTE} minutes between two ticks of ${cron}, or a late tick is overtaken and never runs.`,
      );
    }
    tick = next;
  }
}

import { type Duration as CdkDuration, type TimeZone, Tokenization } from "aws-cdk-lib";
import type { Alias, Function as LambdaFunction } from "aws-cdk-lib/aws-lambda";
import type { ScheduleExpression } from "aws-cdk-lib/aws-scheduler";
import { parseDuration } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { label } from "../options/names.ts";
import { parseBoolean, parseOptions } from "../options/parse-options.ts";
import type { Schedule } from "../options/schedule.ts";
import { parseRecipients, type Recipient } from "./alarms.ts";
import { checkWindow, type EventBridgeSchedule, readSchedule } from "./expression.ts";
import type { AnyTable } from "./table-access.ts";

export interface GuardedScheduleProps {
  /** A function of this app, or an alias of one. Its own retries and destinations are kept. */
  readonly function: LambdaFunction | Alias;
  /** A `LeaseTable`, or a table that you already have. */
  readonly table: AnyTable;
  /** Such as `"cron(0 4 * * ? *)"`, `"0 4 * * *"`, `{ fixedRate: "5m" }` or `ScheduleExpression.cron(…)`. */
  readonly schedule: ScheduleExpression | Exclude<Schedule, { fixedDelay: unknown }>;
  /** An IANA name. @default the expression's own, else "UTC" */
  readonly timeZone?: TimeZone | string | undefined;
  /** Fields to add to the payload. */
  readonly input?: object | undefined;
  /** Lets Scheduler deliver a tick up to this late, such as `"15m"`. The tick keeps its scheduled time. */
  readonly flexibleWindow?: CdkDuration | string | undefined;
  /** Who the alarms go to: email addresses and SNS topics. */
  readonly notify?: Recipient | readonly Recipient[] | undefined;
  /** @default true */
  readonly enabled?: boolean | undefined;
}

export interface Settings {
  /** What Scheduler invokes. */
  target: LambdaFunction | Alias;
  /** The function behind the target, which has the environment and the role. */
  handler: LambdaFunction;
  table: AnyTable;
  schedule: EventBridgeSchedule;
  input: object;
  windowMs: number | undefined;
  notify: Recipient[] | undefined;
  enabled: boolean;
}

// Constructs are known by shape, since an app can hold two copies of the CDK.
export const PROPS = {
  function(value: unknown, option: string): Pick<Settings, "target" | "handler"> {
    const { aliasName, lambda } = Object(value);
    const handler = aliasName ? lambda : value;
    if (typeof handler?.addEnvironment === "function") return { target: value as Settings["target"], handler };
    throw invalid(
      option,
      value,
      "a Function or an Alias of one, and not an imported one, whose environment cannot be set",
    );
  },
  table(value: unknown, option: string): AnyTable {
    if (Object(value).tableArn) return value as AnyTable;
    throw invalid(option, value, 'a table, such as new LeaseTable(this, "Leases") or Table.fromTableName(…)');
  },
  schedule: (value: unknown): unknown => value,
  timeZone: (value: unknown, option: string): string =>
    label("Europe/Berlin")(Object(value).timezoneName ?? value, option),
  input(value: unknown, option: string): object {
    if (!value || Object.getPrototypeOf(value) !== Object.prototype)
      throw invalid(option, value, 'a plain object, such as { tenant: "acme" }');
    const taken = ["scheduledTime", "schedule"].find((field) => Object.hasOwn(value, field));
    if (taken) throw new ConfigError(`${option}.${taken} is set by GuardedSchedule. Give your field another name.`);
    // A Date becomes its text, where the CDK would make it an empty object. A token's object would become a placeholder.
    const text = JSON.stringify(value, function (this: Record<string, unknown>, field, json: unknown) {
      if (!Tokenization.isResolvable(this[field])) return json;
      throw invalid(
        `The field "${field}" of ${option}`,
        this[field],
        "JSON, or a token as text, such as valueAsString",
      );
    });
    return JSON.parse(text);
  },
  flexibleWindow: (value: unknown, option: string): number =>
    parseDuration(Object(value).toMilliseconds?.() ?? value, option),
  notify: parseRecipients,
  enabled: parseBoolean,
};

export function parseProps(props: GuardedScheduleProps): Settings {
  const parsed = parseOptions(PROPS, props, ["function", "table"]);
  const { table, input = {}, flexibleWindow: windowMs, notify, enabled = true } = parsed;
  const schedule = readSchedule(parsed.schedule, parsed.timeZone);
  if (windowMs !== undefined) checkWindow(schedule, windowMs);
  return { ...parsed.function, table, schedule, input, windowMs, notify, enabled };
}

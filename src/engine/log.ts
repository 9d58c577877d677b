import { ConfigError, StoreError } from "../options/errors.ts";
import type { Describe } from "./error-text.ts";
import { errorTextOf } from "./error-text.ts";
import type { GuardEvent, Warning } from "./events.ts";
import type { Outcome } from "./outcome.ts";

type Level = LogLine["level"];

/** Its other fields, such as `name`, `status` and `tick`, depend on what happened. */
export interface LogLine {
  source: "tickguard";
  level: "info" | "warn" | "error";
  [field: string]: unknown;
}

/** Where lines go: to the console, nowhere, or to a function. */
export type Log = boolean | ((line: LogLine) => void);

export function writeLog(level: Level, fields: object, log: Log = true): void {
  const line: LogLine = { source: "tickguard", level, ...fields };
  if (log === true) console[level === "info" ? "log" : level](JSON.stringify(line));
  // A logger that throws or rejects must not stop a job.
  else if (log) (async () => log(line))().catch(() => {});
}

/** Writes one line for each run or skip of an invocation. */
export interface RunLog {
  hear(event: GuardEvent): void;
  /** With no outcome, only a run that was heard of is logged. */
  end(outcome: Outcome<unknown> | undefined): void;
  /** The secrets in `env` are kept out of the line. */
  fail(error: unknown, env?: unknown): void;
  /** Adds a warning to the next line. */
  warn(message: string): void;
}

/** Of a job's error, the text that its row has. Where the row has none, only its name. */
function failureText(error: unknown, describe: Describe | undefined, env: unknown): string | undefined {
  if (error instanceof ConfigError || error instanceof StoreError) return error.message;
  const text = errorTextOf(error, describe, env);
  if (text) return text.message ? `${text.name}: ${text.message}` : text.name;
  return error instanceof Error ? `${error.name}` : undefined;
}

/** The warnings that get a line of their own, since no run need follow. */
const OWN_LINE: Partial<Record<Warning["code"], Level>> = {
  "gave-up": "error",
  "tick-dropped": "warn",
  "schedule-changed": "info",
};

const NO_LOG: RunLog = { hear() {}, end() {}, fail() {}, warn() {} };

export function logRuns(
  { name, log = true, describeError }: { name: string; log?: Log | undefined; describeError?: Describe | undefined },
  { isWakeUp = false } = {},
): RunLog {
  if (!log) return NO_LOG;
  const warnings = new Set<string>();
  let last: GuardEvent | undefined;

  function write(status: string, level: Level, error?: string): void {
    const { type, ...fields }: Partial<GuardEvent> = last ?? {};
    // A wake-up needs no tick, and has none until it has read the row.
    const isTickless = last && !last.tick && !isWakeUp;
    const note = isTickless ? "The event has no scheduled time, so this call is tickless." : undefined;
    const isWarning = level === "info" && warnings.size > 0;
    writeLog(isWarning ? "warn" : level, { status, name, ...fields, note, error, warnings: [...warnings] }, log);
    warnings.clear();
    last = undefined;
  }

  /** A run that failed ends the invocation, so it is never the one before another. */
  function writeEarlierRun(): void {
    if (last?.type === "finished")
      write(last.result === "continued" || last.result === "skipped" ? last.result : "ran", "info");
  }

  function hearWarning({ type, code, ...fields }: GuardEvent & { type: "warning" }): void {
    const level = OWN_LINE[code];
    if (level) writeLog(level, { status: code, ...fields }, log);
    else warnings.add(fields.message);
  }

  return {
    hear(event) {
      if (event.runId !== last?.runId) writeEarlierRun();
      if (event.type === "warning") hearWarning(event);
      else last = event;
      if (event.type === "store-error" || event.type === "lease-lost") warnings.add(event.error.message);
    },
    end(outcome) {
      if (outcome) write(outcome.status, outcome.status === "skipped" && outcome.unfinished ? "warn" : "info");
      else writeEarlierRun();
    },
    fail: (error, env) => write("failed", "error", failureText(error, describeError, env)),
    warn: (message) => void warnings.add(message),
  };
}

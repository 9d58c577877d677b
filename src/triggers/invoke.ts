import type { GuardEvent } from "../jobs/events.ts";
import { execute, type Invocation } from "../jobs/execute.ts";
import { GUARD_OPTIONS, type GuardOptions, type JobOptions } from "../jobs/options.ts";
import type { Outcome, Skipped } from "../jobs/outcome.ts";
import type { Job } from "../jobs/run.ts";
import { MINUTE } from "../options/duration.ts";
import { ConfigError, StoreError } from "../options/errors.ts";
import { parseKey, parseName } from "../options/names.ts";
import { parseBoolean } from "../options/parse-options.ts";

/** Triggers take the guard's options and the job's in one object, and find the tick themselves. */
export interface TriggerOptions<Context extends unknown[] = []>
  extends GuardOptions<Context>,
    Omit<JobOptions<Context>, "tick"> {
  /** Log one JSON line an invocation. @default true */
  log?: boolean | undefined;
}

export const TRIGGER_OPTIONS = { name: parseName, key: parseKey, ...GUARD_OPTIONS, log: parseBoolean };

/** Platforms stamp the deliveries of one tick with different seconds. */
export const floorToMinute = (ms: number | undefined): number | undefined => ms && ms - (ms % MINUTE);

type Level = "info" | "warn" | "error";

export function writeLog(level: Level, fields: object): void {
  console[level === "info" ? "log" : level](JSON.stringify({ source: "tickguard", level, ...fields }));
}

/** Runs one invocation and logs one line about it. `prepare` reads the event, and what it throws is logged too. */
export async function invoke<T>(
  { name, log = true }: { name: string; log?: boolean },
  prepare: () => Invocation,
  job: Job<T>,
): Promise<Outcome<T>> {
  const warnings = new Set<string>();
  let last: Partial<GuardEvent> = {};
  let level: Level = "error";
  let status = "failed";
  let failure: string | undefined;
  const hear = (event: GuardEvent): void => {
    if (event.type === "warning") warnings.add(event.message);
    else last = event;
    if (event.type === "store-error" || event.type === "lease-lost") warnings.add(event.error.message);
  };
  try {
    const invocation = prepare();
    const outcome = await execute({ ...invocation, onEvent: [hear, ...(invocation.onEvent ?? [])] }, job);
    status = outcome.status;
    level = warnings.size || (outcome as Skipped).unfinished ? "warn" : "info";
    return outcome;
  } catch (error) {
    // The job's own message may hold a secret. It reaches the platform with the error itself.
    if (error instanceof Error)
      failure = error instanceof ConfigError || error instanceof StoreError ? error.message : `${error.name}`;
    throw error;
  } finally {
    const { type, ...fields } = last;
    const note = type && !last.tick ? "The event has no scheduled time, so this call is tickless." : undefined;
    if (log) writeLog(level, { status, name, ...fields, note, error: failure, warnings: [...warnings] });
  }
}

import { deliver } from "../jobs/drive.ts";
import type { Invocation } from "../jobs/invocation.ts";
import { GUARD_OPTIONS, type GuardOptions, type JobOptions } from "../jobs/options.ts";
import type { Outcome } from "../jobs/outcome.ts";
import type { Job } from "../jobs/run.ts";
import { MINUTE } from "../options/duration.ts";
import { parseKey, parseName } from "../options/names.ts";
import { parseBoolean } from "../options/parse-options.ts";
import { logRuns } from "./log.ts";

/** Triggers take the guard's options and the job's in one object, and find the tick themselves. */
export interface TriggerOptions<Context extends unknown[] = []>
  extends GuardOptions<Context>,
    Omit<JobOptions<Context>, "tick"> {
  /** Log one JSON line for each run or skip. @default true */
  log?: boolean | undefined;
}

export const TRIGGER_OPTIONS = { name: parseName, key: parseKey, ...GUARD_OPTIONS, log: parseBoolean };

/** Platforms stamp the deliveries of one tick with different seconds. */
export const floorToMinute = (ms: number | undefined): number | undefined => ms && ms - (ms % MINUTE);

/** Runs one invocation and logs it. `prepare` reads the event, and what it throws is logged too. */
export async function invoke<T>(
  options: { name: string; log?: boolean },
  prepare: () => Invocation,
  job: Job<T>,
): Promise<Outcome<T>> {
  const log = logRuns(options);
  try {
    const invocation = prepare();
    const outcome = await deliver({ ...invocation, onEvent: [log.hear, ...(invocation.onEvent ?? [])] }, job);
    log.end(outcome);
    return outcome;
  } catch (error) {
    log.fail(error);
    throw error;
  }
}

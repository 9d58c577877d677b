// A job's options, checked once and worked out into what the rules read.

import { defaultMaxAge } from "../jobs/ledger.ts";
import { checkSettings } from "../jobs/options.ts";
import type { Policy, Timetables } from "../jobs/policy.ts";
import { obligationFor } from "../jobs/scheduler/review.ts";
import { DAY } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { hash } from "../options/hash.ts";
import { parseName } from "../options/names.ts";
import { parseOptions } from "../options/parse-options.ts";
import { parseTimetable, scheduledTimetable } from "../schedules/scheduled.ts";
import { backoffOf } from "./backoff.ts";
import { JOB_OPTIONS, type JobConfig, parseSchedules, type SchedulerConfig } from "./options.ts";

export interface PlannedJob {
  config: JobConfig;
  timetables: Timetables;
  /** `report` gets what a backoff function throws. */
  policyFor(report: (error: unknown) => void): Policy;
}

const DEFAULT_MAX_ATTEMPTS = 10;
const DEFAULT_HISTORY_MS = 30 * DAY;

/** It comes from the name, so replicas agree on it, and the time between two starts stays that of the ticks. */
function jitterOf({ name, key, jitter = 0 }: JobConfig): number {
  return Number(hash(encodeURIComponent(`${name}/${key ?? ""}`)) % BigInt(Math.floor(jitter) + 1));
}

function plan(config: JobConfig, position: number): PlannedJob {
  const { schedule: schedules, missedTicks = "latest", lockAtLeastFor, idleAtLeastFor } = config;
  const { maxAttempts = DEFAULT_MAX_ATTEMPTS, maxLegs = Infinity } = config;
  const maxAgeMs = config.maxAge ?? defaultMaxAge(missedTicks);
  const isAlerting = config.onAlert !== undefined;
  const keepsHistory = Boolean(config.history);
  const options = { missedTicks, jitterMs: jitterOf(config), graceMs: config.grace, maxAgeMs };
  // Jobs with one schedule share its timetable. One that cannot be read is parsed again, for its error.
  const timetable = scheduledTimetable(schedules) ?? parseTimetable(schedules);
  const timetables = { timetable, timetableOf: scheduledTimetable };
  return {
    config,
    timetables,
    policyFor(report) {
      const backoffMs = backoffOf(config, report);
      const owes = obligationFor({ ...timetables, options, position, backoffMs, isAlerting });
      return { maxAttempts, maxLegs, lockAtLeastFor, idleAtLeastFor, schedules, catchesUp: true, keepsHistory, owes };
    },
  };
}

/** Other schedulers take these beside the job, so a list of our options would not say what to do. */
function refuseLooseSchedule(given: unknown): void {
  const loose = ["cron", "timeZone"].find((name) => name in Object(given));
  if (!loose) return;
  throw new ConfigError(
    `${loose} belongs in schedule, as in schedule: { cron: "0 2 * * *", timeZone: "Europe/Berlin" }.`,
  );
}

function planOne(
  defaults: Omit<SchedulerConfig, "store" | "namespace" | "jobs">,
  name: string,
  given: unknown,
  position: number,
): PlannedJob {
  if (typeof given !== "object") throw invalid("It", given, 'an object such as { schedule: "0 2 * * *", run }');
  refuseLooseSchedule(given);
  const merged = { history: DEFAULT_HISTORY_MS, ...defaults, ...parseOptions(JOB_OPTIONS, given, ["run"]), name };
  const config = { ...merged, schedule: merged.schedule ?? parseSchedules(undefined, "schedule") };
  checkSettings({ ...config, schedule: undefined, missedTicks: undefined });
  return plan(config, position);
}

/** Throws a `ConfigError` that names the job at fault. */
export function planJobs({ store, namespace, jobs, ...defaults }: SchedulerConfig): PlannedJob[] {
  const seen = new Set<string>();
  return jobs.map(([typedName, given], position) => {
    const name = parseName(typedName, "A job's name");
    try {
      const job = planOne(defaults, name, given, position);
      const id = JSON.stringify([name, job.config.key]);
      if (seen.has(id)) throw new ConfigError("Another job has the same name, but for spaces or accents.");
      seen.add(id);
      return job;
    } catch (error) {
      throw error instanceof ConfigError ? new ConfigError(`The job "${name}": ${error.message}`) : error;
    }
  });
}

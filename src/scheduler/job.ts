// A job's options, checked once and worked out into what the rules read.

import type { Policy } from "../engine/policy.ts";
import type { Planning } from "../engine/state.ts";
import { checkSettings } from "../guard/options.ts";
import { DEFAULT_GRACE_MS } from "../health/index.ts";
import type { DynamicJob } from "../keys/rows.ts";
import { DAY, MINUTE } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { hash } from "../options/hash.ts";
import { parseName } from "../options/names.ts";
import { parseOptions } from "../options/parse-options.ts";
import type { CronDefaults } from "../schedules/defaults.ts";
import { isFrequent, meansOff, parseSchedules } from "../schedules/given.ts";
import { checkedSchedule, readSchedule } from "../schedules/stored.ts";
import { backoffOf } from "./backoff.ts";
import type { JobConfig, SchedulerConfig } from "./options.ts";
import { JOB_OPTIONS } from "./options.ts";
import type { Deployed } from "./planner/reschedule.ts";
import type { Place } from "./site.ts";

export interface PlannedJob extends Deployed {
  config: JobConfig;
  /** The job's place among those that share its wake-ups. */
  position: number;
  /** Whether it has ticks between minutes. */
  isFrequent: boolean;
  /** `report` gets what a backoff function throws. */
  policyFor(report: (error: unknown) => void): Policy;
}

const DEFAULT_MAX_ATTEMPTS = 10;
const DEFAULT_HISTORY_MS = 30 * DAY;
const MAX_AGE_UNDER_SKIP_MS = 5 * MINUTE;

/** It comes from the name, so replicas agree on it, and the time between two starts stays that of the ticks. */
function jitterOf({ name, jitter }: JobConfig, key: string | undefined): number | undefined {
  if (!jitter) return undefined;
  return Number(hash(encodeURIComponent(`${name}/${key ?? ""}`)) % BigInt(Math.floor(jitter) + 1)) || undefined;
}

export function planJob(config: JobConfig, position: number): PlannedJob {
  const {
    missedTicks,
    lockAtLeastFor,
    idleAtLeastFor,
    maxAttempts = DEFAULT_MAX_ATTEMPTS,
    maxLegs = Infinity,
  } = config;
  const maxAgeMs = config.maxAge ?? (missedTicks === "skip" ? MAX_AGE_UNDER_SKIP_MS : undefined);
  const isDynamic = config.schedule === "dynamic" || undefined;
  const isOff = config.schedule === false || undefined;
  const schedules = Array.isArray(config.schedule) ? config.schedule : [];
  const initialDelayMs = config.initialDelay || undefined;
  // Otherwise each deploy would make the job overdue.
  const graceMs = config.grace ?? (initialDelayMs && initialDelayMs + DEFAULT_GRACE_MS);
  const forKeys = (isDynamic ?? isOff) && { timeZone: config.timeZone, dialect: config.dialect };
  const jitterMs = isDynamic ? undefined : jitterOf(config, config.key);
  return {
    config,
    position,
    schedule: checkedSchedule(schedules),
    isFrequent: schedules.some(isFrequent),
    planning: {
      wokenBy: "scheduler",
      missedTicks,
      jitterMs,
      graceMs,
      maxAgeMs,
      initialDelayMs,
      isDynamic,
      isOff,
      ...forKeys,
    },
    policyFor(report) {
      const backoffMs = backoffOf(config, report);
      return {
        maxAttempts,
        maxRerunAttempts: maxAttempts,
        maxLegs,
        lockAtLeastFor,
        idleAtLeastFor,
        keepsHistory: Boolean(config.history),
        countsFailuresInARow: true,
        retryAt: (failures, endedAt) => endedAt + backoffMs(failures),
        readSchedule,
      };
    },
  };
}

/** What the row of one of a dynamic job's keys is planned by. */
export const planningFor = ({ config, planning }: PlannedJob, key: string): Planning => ({
  ...planning,
  jitterMs: jitterOf(config, key),
  isDynamic: undefined,
});

export function dynamicJobAt({ config }: PlannedJob, { store, namespace }: Place): DynamicJob {
  return { store, namespace, name: config.name, storeTimeout: config.storeTimeout };
}

function checkKind({ schedule, key, concurrency }: JobConfig): void {
  if (schedule === "dynamic" && key !== undefined) {
    throw new ConfigError("key does not go with a dynamic job. Give each key to scheduler.schedule.");
  }
  if (Array.isArray(schedule) && concurrency !== undefined) {
    throw new ConfigError("concurrency is for a dynamic job or the whole scheduler. This job never overlaps itself.");
  }
}

/** Other schedulers take these beside the job, so a list of our options would not say what to do. */
function refuseLooseSchedule(given: unknown): void {
  const loose = ["cron", "timeZone"].find((name) => name in Object(given));
  if (!loose) return;
  throw new ConfigError(
    `${loose} belongs in schedule, as in schedule: { cron: "0 2 * * *", timeZone: "Europe/Berlin" }.`,
  );
}

function parseJobSchedule(value: unknown, defaults: CronDefaults): JobConfig["schedule"] {
  if (typeof value === "string" && value.trim().toLowerCase() === "dynamic") return "dynamic";
  const given = [value].flat();
  const on = given.filter((each) => !meansOff(each));
  return on.length === 0 && given.length > 0 ? false : parseSchedules(on, "schedule", defaults);
}

function planOne(
  defaults: Omit<SchedulerConfig, "store" | "namespace" | "jobs">,
  name: string,
  given: unknown,
  position: number,
): PlannedJob {
  if (typeof given !== "object") throw invalid("It", given, 'an object such as { schedule: "0 2 * * *", run }');
  refuseLooseSchedule(given);
  const merged = { ...defaults, ...parseOptions(JOB_OPTIONS, given, ["run"]), name };
  const schedule = parseJobSchedule(merged.schedule, defaults);
  // Each key would have pages of its own.
  const config = { history: schedule === "dynamic" ? (false as const) : DEFAULT_HISTORY_MS, ...merged, schedule };
  checkKind(config);
  checkSettings({ ...config, schedule: undefined, missedTicks: undefined });
  return planJob(config, position);
}

/** Throws a `ConfigError` that names the job at fault. */
export function planJobs({ store, namespace, jobs, concurrency, ...defaults }: SchedulerConfig): PlannedJob[] {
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

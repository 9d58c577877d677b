// A scheduler's `schedule`, `unschedule` and `get`.

import type { JobState } from "../../engine/state.ts";
import { getKey, scheduleKey, unscheduleKey } from "../../keys/calls.ts";
import { parseKeyOptions, parseScheduleOptions } from "../../keys/request.ts";
import { type DynamicJob, keyStoreOf, limitFor, openOwnRow } from "../../keys/rows.ts";
import { ConfigError } from "../../options/errors.ts";
import { parseName } from "../../options/names.ts";
import { hostOf, invocationsAreIsolated } from "../../store/host.ts";
import type { Rule } from "../../store/row.ts";
import type { Store } from "../../store/store.ts";
import type { KeyMethods } from "../contract.ts";
import { dynamicJobAt, type PlannedJob, planningFor } from "../job.ts";
import type { SchedulerConfig } from "../options.ts";
import { refuseOtherKind } from "../planner/plan.ts";
import { placeOf } from "../site.ts";

/** Is told that a key of a job needs a look this long from now. */
export type OnScheduled = (job: PlannedJob, waitMs: number) => void;

function findDynamic(jobs: PlannedJob[], typedName: unknown): PlannedJob {
  const name = parseName(typedName, "The job's name");
  const job = jobs.find(({ config }) => config.name === name);
  // Keys can be set while their job is off. Its row tells if it was never dynamic.
  if (job?.planning.isDynamic || (job?.planning.isOff && job.config.key === undefined)) return job;
  if (job)
    throw new ConfigError(
      `The job "${name}" has its schedule in the code. Only one with schedule: "dynamic" has keys.`,
    );
  const names = jobs.filter(({ planning }) => planning.isDynamic).map(({ config }) => `"${config.name}"`);
  throw new ConfigError(`This scheduler has no job "${name}". Its dynamic jobs are: ${names.join(", ") || "none"}.`);
}

/** Health finds keys through their job's row, so that must be there even if no wake-up ever comes. */
function makeJobRow({ schedule, planning: own }: PlannedJob, job: DynamicJob): Promise<void> {
  const planning = { ...own, isDynamic: true as const };
  const rule: Rule<JobState, void> = (state) => {
    refuseOtherKind(state, planning);
    if (state.planning?.isDynamic) return { result: undefined };
    // Only a wake-up turns a job on.
    return {
      next: { ...state, schedule, planning: { ...planning, ...state.planning, isDynamic: true } },
      result: undefined,
    };
  };
  return openOwnRow(job).update(rule, limitFor(job));
}

/** One call's work on a job's row, which other calls may wait for. */
interface Making {
  ended: Promise<void>;
  /** Until the microtask after its start. */
  isNew: boolean;
}

/**
 * On Workers a call must not wait for another invocation's, which may vanish. No other invocation gets a turn
 * between two microtasks, so work that is new before one and not after it is this invocation's own.
 */
async function mayWaitFor(making: Making): Promise<boolean> {
  const wasNew = making.isNew;
  await undefined;
  return !invocationsAreIsolated() || (wasNew && !making.isNew);
}

export function keyMethods(config: SchedulerConfig, jobs: PlannedJob[], onScheduled: OnScheduled): KeyMethods {
  const rowsMade = new WeakMap<Store, Map<string, Making | true>>();

  async function makeJobRowOnce(planned: PlannedJob, job: DynamicJob): Promise<void> {
    const made = rowsMade.get(job.store) ?? new Map<string, Making | true>();
    rowsMade.set(job.store, made);
    const id = `${job.namespace}/${planned.position}`;
    const earlier = made.get(id);
    if (earlier === true) return;
    if (earlier && (await mayWaitFor(earlier))) return earlier.ended;
    const making = { ended: makeJobRow(planned, job), isNew: true };
    queueMicrotask(() => {
      making.isNew = false;
    });
    made.set(id, making);
    await making.ended.finally(() => made.delete(id));
    made.set(id, true);
  }

  const jobAt = (name: unknown, env: unknown): DynamicJob =>
    dynamicJobAt(findDynamic(jobs, name), placeOf(config, env));

  return {
    async schedule(name, options, env) {
      const planned = findDynamic(jobs, name);
      const job = dynamicJobAt(planned, placeOf(config, env));
      const request = parseScheduleOptions(options, hostOf(keyStoreOf(job)).wallNow(), config);
      await makeJobRowOnce(planned, job);
      const { next, waitMs } = await scheduleKey(job, request, planningFor(planned, request.key));
      onScheduled(planned, waitMs);
      return { next };
    },
    unschedule: async (name, options, env) => unscheduleKey(jobAt(name, env), parseKeyOptions(options).key),
    get: async (name, options, env) => getKey(jobAt(name, env), parseKeyOptions(options).key),
  };
}

// `schedule`, `unschedule` and `get`, for the scheduler and the admin alike.

import type { Seen } from "../engine/claim.ts";
import { liveLease } from "../engine/facts.ts";
import type { JobState, Planning } from "../engine/state.ts";
import { ConfigError } from "../options/errors.ts";
import { NO_TICKS } from "../options/schedule.ts";
import { toDate } from "../options/tick.ts";
import { skipSpells, spellsUntil } from "../scheduler/planner/off.ts";
import { asGiven } from "../schedules/given.ts";
import { schedulesOf } from "../schedules/text.ts";
import type { Decision } from "../store/decision.ts";
import type { Rule } from "../store/row.ts";
import type { StoreTime } from "../store/store.ts";
import { countDelay, needsRead } from "./delay.ts";
import { isOpen, isScheduled, nextTickOfKey, repeats, setSchedule, unschedule } from "./edits.ts";
import { wakeAtOf } from "./format.ts";
import type { KeySchedule, ScheduleRequest } from "./request.ts";
import { askKeyRow, type DynamicJob, limitFor, openKeyRow, openOwnRow } from "./rows.ts";

export interface Scheduled {
  /** Its next tick. There is none once it has finished. */
  next: Date | undefined;
}

export interface Unscheduled {
  /** Whether it had a tick to come, or one that had not succeeded. */
  wasScheduled: boolean;
  /** A run that is under way goes on, but is not retried. */
  isRunning: boolean;
}

export interface ScheduledKey<Data = unknown> extends Scheduled {
  /** A timer is given as `{ at }`. */
  schedule: KeySchedule;
  data: Data | undefined;
}

// Both changes always write. An earlier call that timed out may still be on its way, and only a new revision stops it.

/** `waitMs` is how long from now the key next needs a look. */
export async function scheduleKey(
  job: DynamicJob,
  { key, schedule: when, data }: ScheduleRequest,
  planning: Planning,
): Promise<Scheduled & { waitMs: number }> {
  const row = openKeyRow(job, key);
  const endOfDelay = when.in === undefined ? undefined : countDelay(row.host, when.in);
  const set = (stored: JobState, time: StoreTime, isGuess: boolean): Decision<JobState, ConfigError | Seen> => {
    const timerAt = endOfDelay ? endOfDelay(stored, time, isGuess) : when.at;
    const state = setSchedule(stored, { schedule: when.schedule, timerAt, data }, planning, time);
    return state instanceof ConfigError ? { result: state } : { next: state, result: { state, time } };
  };
  // No wake-up skips anything of a timer. So a key that becomes one first skips what came while its job stood still.
  const setWithoutJob: Rule<JobState, ConfigError | Seen | undefined> = (stored, time, isGuess) =>
    when.schedule === NO_TICKS && repeats(stored) ? { result: undefined } : set(stored, time, isGuess);
  async function setWithJob(): Promise<ConfigError | Seen> {
    const ofJob = await openOwnRow(job).update((state) => ({ result: state }), limitFor(job));
    return row.update(
      (stored, time) => set(skipSpells(stored, spellsUntil(ofJob, time.latest + 1)), time, false),
      limitFor(job),
    );
  }
  const firstTry = needsRead(when.in)
    ? row.update(setWithoutJob, limitFor(job), true)
    : row.guess(setWithoutJob, limitFor(job));
  const result = (await firstTry) ?? (await setWithJob());
  if (result instanceof ConfigError) throw result;
  const { state, time } = result;
  return { next: toDate(nextTickOfKey(state, time)), waitMs: (wakeAtOf(state) ?? Infinity) - time.latest };
}

export function unscheduleKey(job: DynamicJob, key: string, isDryRun = false): Promise<Unscheduled> {
  // An earlier try may have landed.
  let wasScheduled = false;
  const rule: Rule<JobState, Unscheduled> = (state, time) => {
    wasScheduled ||= isOpen(state, time);
    const result = { wasScheduled, isRunning: liveLease(state, time) !== undefined };
    return isDryRun ? { result } : { next: unschedule(state, time), result };
  };
  return openKeyRow(job, key).update(rule, limitFor(job));
}

function describeKey(state: JobState, time: StoreTime): ScheduledKey | undefined {
  if (!isScheduled(state)) return undefined;
  const { schedule = NO_TICKS, timerAt, data } = state;
  const [first, ...others] = schedulesOf(schedule).map(asGiven);
  const given = first && others.length > 0 ? [first, ...others] : first;
  return { schedule: given ?? { at: new Date(timerAt ?? 0) }, data, next: toDate(nextTickOfKey(state, time)) };
}

export const getKey = (job: DynamicJob, key: string): Promise<ScheduledKey | undefined> =>
  askKeyRow(job, key, describeKey);

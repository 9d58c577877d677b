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
import type { StoreTime } from "../store/store.ts";
import { isOpen, isScheduled, nextTickOfKey, repeats, setSchedule, unschedule, unusedInstant } from "./edits.ts";
import { wakeAtOf } from "./format.ts";
import { once } from "./once.ts";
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
  const set = (stored: JobState, time: StoreTime): Decision<JobState, ConfigError | Seen> => {
    const timerAt = when.in === undefined ? when.at : unusedInstant(stored, time.latest + when.in);
    const state = setSchedule(stored, { schedule: when.schedule, timerAt, data }, planning, time);
    return state instanceof ConfigError ? { result: state } : { next: state, result: { state, time } };
  };
  // No wake-up skips anything of a timer. So a key that becomes one first skips what came while its job stood still.
  const setWithoutJob = once<ConfigError | Seen | undefined>(row.host, (stored, time) =>
    when.schedule === NO_TICKS && repeats(stored) ? { result: undefined } : set(stored, time),
  );
  async function setWithJob(): Promise<ConfigError | Seen> {
    const ofJob = await openOwnRow(job).update((state) => ({ result: state }), limitFor(job));
    const rule = once(row.host, (stored, time) => set(skipSpells(stored, spellsUntil(ofJob, time.latest + 1)), time));
    // It reads again. A time that is worked out from a slow reply lies ahead, and would keep ticks that are yet to come.
    return row.update(rule, limitFor(job), true);
  }
  // It never guesses, since a wake-up could act on a wrong time before that is put right.
  const result = (await row.update(setWithoutJob, limitFor(job))) ?? (await setWithJob());
  if (result instanceof ConfigError) throw result;
  const { state, time } = result;
  return { next: toDate(nextTickOfKey(state, time)), waitMs: (wakeAtOf(state) ?? Infinity) - time.latest };
}

export function unscheduleKey(job: DynamicJob, key: string, isDryRun = false): Promise<Unscheduled> {
  const row = openKeyRow(job, key);
  const rule = once<Unscheduled>(row.host, (state, time) => {
    const result = { wasScheduled: isOpen(state, time), isRunning: liveLease(state, time) !== undefined };
    return isDryRun ? { result } : { next: unschedule(state, time), result };
  });
  return row.update(rule, limitFor(job));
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

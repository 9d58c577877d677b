// Only a wake-up brings a row up to date. Those who look before it comes get the same rules, and write nothing.

import { endOf, findActive, isAhead, keepsOwnTime, presentTimetable } from "../../engine/facts.ts";
import { recover } from "../../engine/finish.ts";
import { closedAs } from "../../engine/past.ts";
import type { Limits, Policy } from "../../engine/policy.ts";
import type { JobState } from "../../engine/state.ts";
import { withoutOldTests } from "../../engine/test-events.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";
import { collectDue, endOfDelay, nextTickOf, requeueUnstarted } from "./due.ts";
import type { Review } from "./missed.ts";
import { closeWhatWillNotRun, dropPaused, thinBacklog } from "./missed.ts";
import type { NextStart } from "./order.ts";
import { earliestStart } from "./order.ts";

const NO_LIMITS: Limits = { maxAttempts: Infinity, maxRerunAttempts: Infinity, maxLegs: Infinity };

/** For those who know the row and not the job's options. The next planner applies the limits. */
export function policyOfRow({ planning }: JobState): Policy {
  const retriesOnlySavedWork = planning?.wokenBy === "timer" && planning.missedTicks !== "every";
  return { ...NO_LIMITS, retriesOnlySavedWork, readSchedule };
}

/** With the ticks that are due by now in the backlog. A platform's deliveries come when they come. */
export function withDueTicks(state: JobState, time: StoreTime): JobState {
  if (!keepsOwnTime(state)) return state;
  return collectDue(requeueUnstarted(withoutOldTests(state, time)), time.earliest);
}

function reviewed(stored: JobState, time: StoreTime, step: (state: JobState, review: Review) => JobState): JobState {
  const state = dropPaused(withDueTicks(stored, time), time.earliest);
  const until = time.earliest - (state.planning?.jitterMs ?? 0);
  return step(state, { limits: NO_LIMITS, until, onLoss() {} });
}

/** What the next wake-up will make of the ticks. A dead run still shows as its lease, and not yet as a failure. */
export function foresee(stored: JobState, time: StoreTime): JobState {
  if (!keepsOwnTime(stored)) return stored;
  const { lease, runs, trouble } = stored;
  const recovered = { ...recover(stored, policyOfRow(stored), time), trouble };
  return { ...reviewed(recovered, time, closeWhatWillNotRun), lease, runs };
}

/** The next tick that will come due, less those that are closed already. */
export function comingTick(state: JobState, time: StoreTime): number | undefined {
  const timetable = presentTimetable(state, readSchedule);
  let tick = nextTickOf(state);
  while (tick !== undefined && (closedAs(state, tick, readSchedule) || findActive(state, tick))) {
    tick = timetable?.next(tick);
  }
  return tick ?? endOfDelay(state, time);
}

/** No wait counts from before the latest run or resume. A run that seems to end in the future would hide every wait. */
const freshStartOf = ({ runs, resumedAt = 0 }: JobState, time: StoreTime): number =>
  Math.max(resumedAt, runs.map(endOf).find((end) => !isAhead(end, time)) ?? 0);

/**
 * For a job that keeps its own time. An operator's change may close the ticks that have waited longest. A start that
 * was ready then takes over their wait, since any wake-up would have made it.
 */
export function nextStart(state: JobState, time: StoreTime): NextStart | undefined {
  const next = earliestStart(state, comingTick(state, time));
  const [, changedAt = 0, since] = state.requests?.at(-1) ?? [];
  if (!next || since === undefined || since < freshStartOf(state, time)) return next;
  return next.at <= Math.min(changedAt, time.earliest) ? { ...next, at: Math.min(next.at, since) } : next;
}

/** Since when a start has waited for a wake-up, or will. */
export const waitingSince = (state: JobState, { at }: NextStart, time: StoreTime): number =>
  Math.max(at, freshStartOf(state, time));

/** What an operator's change starts from. A tick that has started stays open while a lease may yet record its result. */
export function asShown(state: JobState, time: StoreTime): JobState {
  if (!keepsOwnTime(state)) return state;
  return reviewed(state, time, state.lease ? thinBacklog : closeWhatWillNotRun);
}

// What `schedule` and `unschedule` do to a key's state. No I/O, clock or randomness.
//
// A timer has no schedule. Its one tick is put into the backlog as it is set, and waits there for its time.

import { withDue } from "../engine/backlog.ts";
import { findActive, liveLease, presentTimetable, readyTick, withActive } from "../engine/facts.ts";
import { cancel, close, closedAs, isDone } from "../engine/past.ts";
import { hasTick, only, withoutSpan } from "../engine/spans.ts";
import type { ActiveTick, ClosedSpan, JobState, Planning } from "../engine/state.ts";
import { hasLostTicks } from "../engine/trouble.ts";
import { MINUTE } from "../options/duration.ts";
import { ConfigError } from "../options/errors.ts";
import { NO_TICKS, type ScheduleText } from "../options/schedule.ts";
import { toIso } from "../options/tick.ts";
import { collectDue, endOfDelay } from "../scheduler/planner/due.ts";
import { asShown, comingTick } from "../scheduler/planner/foresee.ts";
import { readSchedule } from "../schedules/stored.ts";
import { schedulesOf } from "../schedules/text.ts";
import type { StoreTime } from "../store/store.ts";
import { REMEMBERED_MS } from "./format.ts";

export interface Wanted {
  schedule: ScheduleText;
  timerAt?: number | undefined;
  data: unknown;
}

export function planningOfKey(ofJob: Planning, { timerAt }: Pick<JobState, "timerAt">): Planning {
  // No later tick makes up for a timer, so it is lost if it is given up.
  const missedTicks = timerAt === undefined ? ofJob.missedTicks : "every";
  return {
    ...ofJob,
    missedTicks,
    initialDelayMs: undefined,
    isOff: undefined,
    timeZone: undefined,
    dialect: undefined,
  };
}

export const repeats = ({ schedule = NO_TICKS }: JobState): boolean => schedule !== NO_TICKS;

export const isScheduled = (state: JobState): boolean => repeats(state) || state.timerAt !== undefined;

/** Whether it is scheduled and not finished. */
export const isOpen = (state: JobState, time: StoreTime): boolean =>
  isScheduled(state) &&
  (state.active.length + state.backlog.length > 0 || hasLostTicks(state) || comingTick(state, time) !== undefined);

/** A timer's tick until it is closed, or a schedule's first that has not come. */
export function nextTickOfKey(state: JobState, time: StoreTime): number | undefined {
  const { timerAt } = state;
  if (timerAt !== undefined) return closedAs(state, timerAt, readSchedule) ? undefined : timerAt;
  return presentTimetable(state, readSchedule)?.next(time.latest) ?? endOfDelay(state, time);
}

/** `{ in }` asks for a new tick, also from a run that has started within the same millisecond. */
export function unusedInstant(state: JobState, from: number): number {
  let tick = from;
  while (findActive(state, tick) || closedAs(state, tick, readSchedule)) tick++;
  return tick;
}

/** A run that is under way goes on, and its tick is cancelled unless it succeeds. */
const cancelActive = (state: JobState, active: ActiveTick): JobState =>
  active.state === "running"
    ? withActive(state, { ...active, isCancelled: true })
    : cancel(state, active, readSchedule);

const isDue = ({ backlog }: JobState, tick: number): boolean =>
  backlog.some((span) => hasTick(span, tick, readSchedule));

/** A tick that is running keeps its retries, so that a run may set its own timer. */
function cancelTimer(state: JobState, time: StoreTime): JobState {
  const { timerAt: tick, backlog } = state;
  if (tick === undefined || liveLease(state, time)?.tick === tick) return state;
  const active = findActive(state, tick);
  if (active) return cancelActive(state, active);
  if (!isDue(state, tick)) return state;
  return cancel({ ...state, backlog: withoutSpan(backlog, only(tick), readSchedule) }, readyTick(tick), readSchedule);
}

function setTimer(state: JobState, tick: number, time: StoreTime): JobState | ConfigError {
  const active = findActive(state, tick);
  if (active) return withActive(state, { ...active, isCancelled: undefined });
  const closed = closedAs(state, tick, readSchedule);
  // One that a schedule passed over, as in a pause or for a newer tick, has not done its work.
  const isAfresh = !closed || closed.outcome === "cancelled" || !(isDone(closed) || closed.outcome === "lost");
  if (isDue(state, tick) || !isAfresh) return state;
  if (!closed && tick <= Math.max(state.unknownUntil, time.latest - REMEMBERED_MS)) {
    return new ConfigError(
      `schedule.at is ${toIso(tick)}, which is too long ago to tell whether this key has run then. To run it now even if it has, use { in: 0 }.`,
    );
  }
  const afresh = { ...state, past: withoutSpan(state.past, only(tick), readSchedule) };
  // One that is set for now or the past has waited only since now.
  const resumedAt = tick <= time.latest ? time.latest : state.resumedAt;
  return withDue({ ...afresh, resumedAt }, { ...only(tick), role: "in-order" }, readSchedule);
}

/** A `startAt` of now has passed by the time that the store is asked, and must not lose its tick for that. */
function countsFrom(schedule: ScheduleText, { latest }: StoreTime): number {
  const starts = schedulesOf(schedule).map(({ startAt = -Infinity }) => startAt);
  return Math.min(latest + 1, ...starts.filter((startAt) => startAt > latest - MINUTE));
}

/** Keeps the ticks that are due by now, and makes none from the past. */
function replaceSchedule(stored: JobState, { schedule, timerAt }: Wanted, time: StoreTime): JobState {
  const left = cancelTimer(stored, time);
  // `missedTicks` is left to the next wake-up. But a timer brings "every", under which all of them would run.
  const old = collectDue(timerAt === undefined ? left : asShown(left, time), time.latest);
  // A timer that was cancelled before its time must not keep a schedule's tick from coming.
  const past = old.past.filter(({ outcome, from }) => outcome !== "cancelled" || from <= time.latest);
  return {
    ...old,
    past,
    schedule,
    timerAt,
    scheduledSince: timerAt === undefined ? countsFrom(schedule, time) : undefined,
  };
}

/** A first tick that has just been cancelled is set afresh with its schedule, as a timer is. */
function cancelledFirstTick(state: JobState, time: StoreTime): number | undefined {
  const { scheduledSince = Infinity } = state;
  const tick =
    scheduledSince > time.latest ? undefined : presentTimetable(state, readSchedule)?.next(scheduledSince - 1);
  if (tick === undefined) return undefined;
  const isCancelled =
    findActive(state, tick)?.isCancelled || closedAs(state, tick, readSchedule)?.outcome === "cancelled";
  return isCancelled ? tick : undefined;
}

export function setSchedule(
  stored: JobState,
  wanted: Wanted,
  ofJob: Planning,
  time: StoreTime,
): JobState | ConfigError {
  const { schedule, timerAt, data } = wanted;
  const isSame = schedule === stored.schedule && timerAt === stored.timerAt;
  const state = {
    ...(isSame ? stored : replaceSchedule(stored, wanted, time)),
    data,
    planning: planningOfKey(ofJob, wanted),
  };
  const tick = isSame ? undefined : (timerAt ?? cancelledFirstTick(state, time));
  return tick === undefined ? state : setTimer(state, tick, time);
}

function cancelIfLost({ checkpoint, ...span }: ClosedSpan): ClosedSpan {
  return span.outcome === "lost" ? { ...span, outcome: "cancelled", cause: undefined } : span;
}

export function unschedule(stored: JobState, time: StoreTime): JobState {
  const due = collectDue(stored, time.earliest);
  let state: JobState = { ...due, backlog: [], past: due.past.map(cancelIfLost), lostEarlier: undefined };
  for (const { role, ...span } of due.backlog) {
    // A tick that was done stays so.
    if (role !== "repeat") state = close(state, { ...span, outcome: "cancelled" }, readSchedule);
  }
  for (const active of due.active) state = cancelActive(state, active);
  const calm = { ...state, pausedAt: undefined, trouble: undefined, queued: undefined };
  return { ...calm, schedule: NO_TICKS, timerAt: undefined, data: undefined };
}

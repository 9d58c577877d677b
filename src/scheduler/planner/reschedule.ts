// A change of schedule. The old schedule governs until the change is seen, and the new one from the start of that
// minute. That alone would run a daily job twice, or not at all, on the day that it moves. So the ticks on either
// side of the change are compared:
//
//   02:00 becomes 03:00, seen at 02:30    last = 02:00, after = 03:00       03:00 is skipped, as `moved`
//   03:00 becomes 02:00, seen at 02:30    before = 02:00, expected = 03:00  02:00 is due now

import { comeDue } from "../../engine/backlog.ts";
import { keepsOwnTime, presentTimetable } from "../../engine/facts.ts";
import { close, closedAs, tally } from "../../engine/past.ts";
import type { PlanWarning } from "../../engine/policy.ts";
import { only, within } from "../../engine/spans.ts";
import type { JobState, Planning } from "../../engine/state.ts";
import { MINUTE } from "../../options/duration.ts";
import type { ScheduleText } from "../../options/schedule.ts";
import { toIso } from "../../options/tick.ts";
import { readSchedule } from "../../schedules/stored.ts";
import { collectDue, nextTickOf } from "./due.ts";
import { isOff, noteSwitch, spellsBefore } from "./off.ts";

/** What the code that is running says of the job. */
export interface Deployed {
  schedule: ScheduleText;
  planning: Planning;
}

export interface Adopted {
  state: JobState;
  warnings: PlanWarning[];
  /** The periods on either side of a change, where they are known. */
  periods?: { oldMs: number; newMs: number } | undefined;
}

/** With periods this far apart, no tick of one schedule stands for a tick of the other. */
export const UNLIKE_PERIODS = 4;

// Versions that wake in turn change the schedule back and forth. A rolling deploy does so only for a while.
const CONFLICT_MS = 30 * MINUTE;
const CONFLICT_CHANGES = 4;

export const startOfMinute = (moment: number): number => moment - (moment % MINUTE);

export const withoutOldChanges = (state: JobState, now: number): JobState =>
  state.changes && now - state.changes.last > CONFLICT_MS ? { ...state, changes: undefined } : state;

function countChange(state: JobState, now: number): JobState {
  const earlier = withoutOldChanges(state, now).changes;
  const changes = { first: earlier?.first ?? now, last: now, count: (earlier?.count ?? 0) + 1 };
  const isConflict = ({ first, last, count }: typeof changes): boolean =>
    count >= CONFLICT_CHANGES && last - first >= CONFLICT_MS;
  const hasBecomeOne = isConflict(changes) && !(earlier && isConflict(earlier));
  return { ...(hasBecomeOne ? tally(state, "conflict", 1, now) : state), changes };
}

/** The old schedule's tick that would have run next. */
function expectedTick(state: JobState): number | undefined {
  const next = nextTickOf(state);
  const isMoved = next !== undefined && closedAs(state, next, readSchedule)?.cause === "moved";
  return isMoved ? presentTimetable(state, readSchedule)?.next(next) : next;
}

const timeOrNone = (tick: number | undefined): string => (tick === undefined ? "none" : toIso(tick));

/** `knownTick` is a tick of the new schedule, from which a rate is counted. */
function changeSchedule(stored: JobState, { schedule, planning }: Deployed, now: number, knownTick: number): Adopted {
  const old = collectDue(stored, now);
  const last = old.cursor;
  const expected = expectedTick(old);
  const scheduledSince = Math.max(startOfMinute(now), (last ?? 0) + 1);
  const timetable = readSchedule(schedule, knownTick);
  const before = timetable?.latest(scheduledSince - 1);
  const after = timetable?.next(scheduledSince - 1);

  // What an earlier change had moved, and has not come yet, is judged afresh.
  const past = old.past.flatMap((span) =>
    span.cause === "moved" ? within(span, { from: 0, to: scheduledSince - 1 }, readSchedule) : span,
  );
  let state: JobState = { ...old, schedule, planning, scheduledSince, past };
  let next = after;
  let note = "";
  let periods: Adopted["periods"];
  if (last !== undefined && expected !== undefined && before !== undefined && after !== undefined) {
    periods = { oldMs: expected - last, newMs: after - before };
    const shorter = Math.min(periods.oldMs, periods.newMs);
    const areAlike = Math.max(periods.oldMs, periods.newMs) < UNLIKE_PERIODS * shorter;
    const keepsPace = areAlike && planning.missedTicks !== "latest" && !isSkipByChoice(planning);
    if (keepsPace && after - last < shorter / 2 && !closedAs(state, after, readSchedule)) {
      state = close(state, { ...only(after), outcome: "skipped", cause: "moved" }, readSchedule);
      next = timetable?.next(after);
      note = ` Tick ${toIso(after)} is skipped, since the last one did its work.`;
    } else if (keepsPace && expected - before < shorter / 2 && before > last) {
      state = { ...comeDue(state, only(before), readSchedule), cursor: before };
      note = ` Tick ${toIso(before)} is due now, in place of ${toIso(expected)}.`;
    }
  }
  if (schedule === stored.schedule && note === "") return { state, warnings: [] };
  const message = `The schedule has changed. The last tick was ${timeOrNone(last)}, and the next is ${timeOrNone(next)}.${note}`;
  return { state: countChange(state, now), warnings: [{ code: "schedule-changed", message }], periods };
}

/** A job that is turned on begins as a new one does, with `firstTick`. */
function switchJob(stored: JobState, deployed: Deployed, now: number, firstTick: number): Adopted {
  const { schedule, planning } = deployed;
  const old = collectDue(stored, now);
  const scheduledSince = Math.max(firstTick, (old.cursor ?? 0) + 1);
  const state = { ...noteSwitch(old, planning, now, firstTick), schedule, planning, scheduledSince };
  const message = `The job is turned ${planning.isOff ? "off" : "on"}.`;
  return { state: countChange(state, now), warnings: [{ code: "schedule-changed", message }] };
}

/** A job that is new or turned on begins when its `initialDelay` ends. Until then, a shorter delay moves that forward. */
function beginSooner(state: JobState, { initialDelayMs = 0 }: Planning, now: number, firstTick: number): JobState {
  const { planning, scheduledSince = 0, cursor = 0, unknownUntil, offSpells } = state;
  const since = Math.max(firstTick, cursor + 1);
  if (initialDelayMs >= (planning?.initialDelayMs ?? 0) || scheduledSince <= Math.max(now, since)) return state;
  return {
    ...state,
    scheduledSince: since,
    unknownUntil: Math.min(unknownUntil, since - 1),
    offSpells: offSpells && spellsBefore(offSpells, since),
  };
}

/** `runOnSchedule` skips because that is how it works, and its user has not asked for that. */
const isSkipByChoice = ({ wokenBy, missedTicks }: Planning): boolean =>
  wokenBy === "scheduler" && missedTicks === "skip";

const PLANNING_FIELDS = [
  "wokenBy",
  "missedTicks",
  "jitterMs",
  "graceMs",
  "maxAgeMs",
  "initialDelayMs",
  "timeZone",
  "dialect",
] as const;

/**
 * Brings the row in line with the deployed code, and gives the same state if it is. `now` is the time by which
 * ticks are due, and `firstTick` the earliest that a new job may have.
 */
export function adopt(stored: JobState, deployed: Deployed, moments: { now: number; firstTick: number }): Adopted {
  const { schedule, planning } = deployed;
  const { now, firstTick } = moments;
  const state = beginSooner(stored, planning, now, firstTick);
  if (!state.planning && state.cursor === undefined) {
    return {
      state: { ...state, schedule, planning, scheduledSince: firstTick, unknownUntil: firstTick - 1 },
      warnings: [],
    };
  }
  // A guard that named no schedule is taken to have had this one.
  if (state.schedule === undefined) return { state: { ...state, schedule, planning }, warnings: [] };

  if (isOff(state) !== Boolean(planning.isOff)) return switchJob(state, deployed, now, firstTick);

  // It still waits for the end of its first `initialDelay`, so no schedule has had a tick yet.
  const hasNotBegun = planning.initialDelayMs !== undefined && (state.scheduledSince ?? 0) > now + MINUTE;
  if (hasNotBegun && schedule !== state.schedule) return { state: { ...state, schedule, planning }, warnings: [] };

  // A rate that the platform started has other ticks than the same rate counted from the epoch.
  const isDelivered = planning.wokenBy === "deliveries";
  const hasOtherTicks = schedule !== state.schedule || (!isDelivered && !keepsOwnTime(state));
  if (hasOtherTicks) return changeSchedule(state, deployed, now, isDelivered ? firstTick : 0);

  const isSame = PLANNING_FIELDS.every((field) => state.planning?.[field] === planning[field]);
  return { state: isSame ? state : { ...state, planning }, warnings: [] };
}

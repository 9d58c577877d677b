// A job with `schedule: false`. It has no ticks, and starts nothing. What was due before, and the timers of its
// keys, wait until it is on again. A dynamic job notes the spells in which it was off or paused, for its keys to skip.

import { dropDue } from "../../engine/backlog.ts";
import { oldestFirst, type Range } from "../../engine/spans.ts";
import type { JobState, Planning } from "../../engine/state.ts";
import { MINUTE } from "../../options/duration.ts";
import { readSchedule } from "../../schedules/stored.ts";
import { collectDue } from "./due.ts";

// The versions of a rolling deploy turn a job on and off in turn, before all of its keys have been woken.
const IN_TURN_MS = 30 * MINUTE;
const MAX_EARLIER_SPELLS = 8;

export const isOff = ({ planning }: Pick<JobState, "planning">): boolean => planning?.isOff === true;

/** Whether nothing starts until an operator or a deploy changes that. */
export const standsStill = (state: JobState): boolean =>
  state.pausedAt !== undefined || state.objection !== undefined || isOff(state);

/** `false` does not tell whether the job is dynamic, so it stays what it was. */
export const keepingKind = (planning: Planning, stored: JobState): Planning =>
  planning.isOff && stored.planning?.isDynamic ? { ...planning, isDynamic: true } : planning;

/** A job that has only ever been off may still become either kind. */
export const hasKind = (state: JobState): boolean =>
  state.planning !== undefined && (!isOff(state) || state.planning.isDynamic === true || state.cursor !== undefined);

/** Notes that the job goes off or on at `now`. Its ticks count again from `since`. */
export function noteSwitch(state: JobState, planning: Planning, now: number, since: number): JobState {
  if (planning.isOff) return { ...state, offSince: now + 1 };
  const on = { ...state, offSince: undefined, resumedAt: now + (planning.jitterMs ?? 0) };
  return planning.isDynamic ? withSpell(on, { from: state.offSince ?? 0, to: since - 1 }) : on;
}

/** For a dynamic job whose pause ends at `now`. Under "every", its keys run the ticks of that time. */
export function notePause(job: JobState, now: number): JobState {
  const { pausedAt, planning } = job;
  if (pausedAt === undefined || planning?.missedTicks === "every") return job;
  return withSpell(job, { from: pausedAt, to: now - 1 });
}

/** Spells are never joined, since the ticks between them are due. If there are too many, the shortest are forgotten. */
function withSpell(job: JobState, latest: Range): JobState {
  if (latest.from > latest.to) return job;
  const { offSpells = [] } = job;
  const earlier = offSpells.some(({ to }) => latest.from - to < IN_TURN_MS) ? offSpells : [];
  const longestFirst = earlier.toSorted((one, other) => other.to - other.from - (one.to - one.from));
  return { ...job, offSpells: oldestFirst([...longestFirst.slice(0, MAX_EARLIER_SPELLS), latest]) };
}

/** The latest spell lasts until the end of the `initialDelay` with which the job was turned on, which may lie ahead. */
export const spellsBefore = (spells: Range[], moment: number): Range[] =>
  spells.filter(({ from }) => from < moment).map(({ from, to }) => ({ from, to: Math.min(to, moment - 1) }));

/** A dynamic job's spells up to `now`, with any that is still going on. */
export function spellsUntil(job: JobState, now: number): Range[] {
  const { offSpells = [], offSince = 0 } = notePause(job, now);
  return spellsBefore(isOff(job) ? [...offSpells, { from: offSince, to: Infinity }] : offSpells, now);
}

/** For a key: skips the ticks of its schedule that came while its job was off or paused. */
export function skipSpells(key: JobState, spells: Range[] = []): JobState {
  if (key.timerAt !== undefined) return key;
  const skip = (state: JobState, spell: Range): JobState =>
    dropDue(collectDue(state, spell.to), spell, { outcome: "skipped", cause: "paused" }, readSchedule).state;
  return spells.reduce(skip, key);
}

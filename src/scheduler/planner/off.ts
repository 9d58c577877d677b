// A job with `schedule: false`. It has no ticks, and starts nothing. What was due before, and the timers of its
// keys, wait until it is on again. A dynamic job notes the spells in which it was off or paused, for its keys to skip.

import { dropDue } from "../../engine/backlog.ts";
import { oldestFirst, type Range } from "../../engine/spans.ts";
import type { JobState, Planning } from "../../engine/state.ts";
import { readSchedule } from "../../schedules/stored.ts";
import { collectDue } from "./due.ts";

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

/**
 * Spells are never joined, since the ticks between them are due. Nothing tells when every key has skipped one, so
 * they stay while there is room. Then the one that is shortest for its age goes, since a key is least likely to need it.
 */
function withSpell(job: JobState, latest: Range): JobState {
  if (latest.from > latest.to) return job;
  const { offSpells = [] } = job;
  const worth = ({ from, to }: Range): number => (to - from) / Math.max(1, latest.to - to);
  const kept = offSpells.toSorted((one, other) => worth(other) - worth(one)).slice(0, MAX_EARLIER_SPELLS);
  return { ...job, offSpells: oldestFirst([...kept, latest]) };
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
  // Most spells are long past, and need not cost each run a look at its schedule.
  const openFrom = Math.min(key.backlog[0]?.from ?? Infinity, key.cursor ?? key.scheduledSince ?? 0);
  return spells.filter(({ to }) => to >= openFrom).reduce(skip, key);
}

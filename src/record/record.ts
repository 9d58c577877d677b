// The one answer to "what became of this tick?". `ticks`, `backfill`, `trigger` and `resolve` all ask here, and
// health reads the same state. No I/O, clock or randomness.

import { keepsOwnTime, presentTicks } from "../engine/facts.ts";
import { stillTrue } from "../engine/history/archive.ts";
import type { HistoryPage } from "../engine/history/page.ts";
import { entriesOf } from "../engine/history/page.ts";
import type { Range, Span } from "../engine/spans.ts";
import { covers, hull, isSingle, oldestFirst, only, overlap, within, without } from "../engine/spans.ts";
import type { ActiveTick, ClosedSpan, JobState, Role, TickOutcome } from "../engine/state.ts";
import { wasTestEvent } from "../engine/test-events.ts";
import { readSchedule } from "../schedules/stored.ts";

/**
 * - `active`, `due`: it has a run under way, or one to come.
 * - `undelivered`: its time has come, but whether it runs is up to a guard's platform.
 * - `unknown`: it was before the job, or has been forgotten. It may have succeeded.
 */
export type Standing = TickOutcome | "active" | "due" | "undelivered" | "unknown";

export interface Recorded extends Span, Pick<ClosedSpan, "cause" | "reason" | "checkpoint" | "hasDied"> {
  outcome: Standing;
  /** Of a tick that is active or due. */
  role?: Role | undefined;
}

/** A page of format 2 does not tell how far back the record is whole. */
export type PastPage = Pick<HistoryPage, "spans" | "forgotten" | "entries"> & { after: number | undefined };

/** A job's row, and as many pages of its history as have been read, newest first. */
export interface Known {
  state: JobState;
  pages: PastPage[];
}

/** The record names every tick after this, but for those in a forgotten range. */
export const wholeAfter = ({ state, pages }: Known): number =>
  Math.min(state.unknownUntil, ...pages.map(({ after }) => after ?? Infinity));

const forgottenIn = ({ state, pages }: Known): Range[] => [state, ...pages].flatMap(({ forgotten }) => forgotten ?? []);

/** A forced rerun that has failed for good leaves its tick as it was. */
export const isSpentRepeat = ({ role, state }: ActiveTick): boolean => role === "repeat" && state === "exhausted";

/** The newest news first. Each list outranks those after it. */
function layersOf(known: Known): Recorded[][] {
  const { state, pages } = known;
  const active = state.active.flatMap((each): Recorded[] => {
    const { tick, role, hasDied } = each;
    return tick === undefined || isSpentRepeat(each) ? [] : [{ ...only(tick), outcome: "active", role, hasDied }];
  });
  const due = state.backlog.map((span): Recorded => ({ ...span, outcome: "due" }));
  const ofPages = pages.map(({ spans }, at) =>
    forgottenIn({ state, pages: pages.slice(0, at) }).reduce(
      (left, range) => stillTrue(left, range, readSchedule),
      spans,
    ),
  );
  // A guard cannot take a single tick out of a span, so in a row the single one counts.
  return [active, due, state.past.filter(isSingle), state.past.filter((span) => !isSingle(span)), ...ofPages];
}

function overlay(newer: Recorded[], older: Recorded[], range: Range): Recorded[] {
  const parts = older.flatMap((span) => within(span, range, readSchedule));
  if (parts.length === 0) return newer;
  const reach = parts.reduce<Range>((all, part) => hull(all, part), parts[0] ?? range);
  const rivals = newer.filter((span) => overlap(span, reach));
  return [...newer, ...parts.flatMap((part) => without(part, rivals, readSchedule))];
}

/** A run that succeeded proves it of its tick, where the span that said so is gone. */
function provenByRuns({ state, pages }: Known, unsure: Range[]): Recorded[] {
  const entries = [entriesOf(state), ...pages.map(({ entries }) => entries)].flat();
  const ticks = new Set(
    entries.filter((run) => run.result === "succeeded" && !wasTestEvent(run)).map(({ tick }) => tick),
  );
  return [...ticks]
    .filter((tick) => unsure.some((range) => covers(range, tick)))
    .map((tick) => ({ ...only(tick), outcome: "succeeded" }));
}

/** `candidates` are ticks that the job may have had, though nothing names them. */
function recordAmong(known: Known, range: Range, candidates: Span[], mayBeUndelivered: boolean): Recorded[] {
  const { cursor = Infinity, scheduledSince = 0 } = known.state;
  const unsure = [{ from: 0, to: wholeAfter(known) }, ...forgottenIn(known)];
  const among = (part: Range, outcome: Standing): Recorded[] =>
    candidates.flatMap((span) => within({ ...span, outcome }, part, readSchedule));
  const layers = [...layersOf(known), provenByRuns(known, unsure), ...unsure.map((part) => among(part, "unknown"))];
  // A guard's skip writes nothing, and neither does a platform that never calls.
  if (mayBeUndelivered) layers.push(among({ from: isSingle(range) ? 0 : scheduledSince, to: cursor }, "skipped"));
  if (!keepsOwnTime(known.state))
    layers.push(among({ from: Math.max(cursor + 1, scheduledSince), to: Infinity }, "undelivered"));
  return oldestFirst(layers.reduce((newer, older) => overlay(newer, older, range), []));
}

/** Every tick in a range, each in one span, oldest first. The pages must reach back to the range's start. */
export function recordOf(known: Known, range: Range): Recorded[] {
  const { state } = known;
  // The runs of a job that is only ever called with no tick do not stand for the ticks of its schedule.
  const scheduled = state.planning || state.cursor !== undefined ? presentTicks(state, range, readSchedule) : [];
  return recordAmong(known, range, scheduled, !state.planning).flatMap((span) => {
    // A resolved range of a guard's job takes in every instant.
    if (isSingle(span) || span.schedule !== undefined) return span;
    return presentTicks(state, span, readSchedule).map((ticks) => ({ ...span, ...ticks }));
  });
}

/** Gives nothing for a time that is no tick of the job. A platform may deliver any time as one. */
export function recordOfTick(known: Known, tick: number): Recorded | undefined {
  if (keepsOwnTime(known.state)) return recordOf(known, only(tick))[0];
  const [recorded] = recordAmong(known, only(tick), [only(tick)], true);
  return recorded?.outcome === "skipped" && known.state.cursor === undefined
    ? { ...recorded, outcome: "undelivered" }
    : recorded;
}

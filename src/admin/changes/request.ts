// An operator's request for runs. `retry`, `trigger` and `backfill` are all this one change.

import { withDue } from "../../engine/backlog.ts";
import { findActive, isRerun, keepsOwnTime, readyTick, withActive } from "../../engine/facts.ts";
import { closedAs, isDone } from "../../engine/past.ts";
import { isSingle, only, withoutSpan, withSpan } from "../../engine/spans.ts";
import type { ActiveTick, DueSpan, JobState } from "../../engine/state.ts";
import { withoutCheckpoint } from "../../engine/trim.ts";
import type { Recorded } from "../../record/record.ts";
import { unwokenSince } from "../../scheduler/planner/requests.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";
import type { Change } from "./change.ts";
import { endingWaits, refuse } from "./change.ts";

/** What a request did with the ticks that it was given. The last two are those that it left out. */
export interface Counts {
  run: number;
  /** They succeeded, were resolved, moved, or were skipped by the job. */
  done: number;
  /** They may have done their work, or a part of it. */
  unknown: number;
}

export interface RequestTerms {
  includeUnknown?: boolean | undefined;
  force?: boolean | undefined;
}

export type Group = keyof Counts;

// A row must hold all of these, and each checkpoint may have 16 KB.
const MAX_ASKED_SINGLY = 20;
const MAX_CHECKPOINTS = 12;
const MAX_ASKED_SPANS = 1000;

/** A scheduler runs a tick again after a death anyway. Under a guard, only an operator can judge that it may. */
export function groupOf(state: JobState, span: Recorded): Group {
  if (isDone(span)) return "done";
  if (span.role === "requested" || span.role === "repeat") {
    const active = findActive(state, span.from);
    const isWaiting = !active || active.state === "ready" || (keepsOwnTime(state) && active.state !== "exhausted");
    if (isWaiting) return "run";
    if (span.role === "repeat") return "done";
  }
  const mayHaveRun = span.cause === "unguarded" || (span.hasDied && state.planning?.wokenBy !== "scheduler");
  return span.outcome === "unknown" || span.checkpoint === "dropped" || mayHaveRun ? "unknown" : "run";
}

export const isIncluded = (group: Group, { includeUnknown = false, force = false }: RequestTerms): boolean =>
  group === "run" || force || (group === "unknown" && includeUnknown);

/** Ends its backoff, and gives it all of its attempts and legs again. A run that is under way is the first of them. */
function refresh(state: JobState, active: ActiveTick, since: number): JobState {
  // Under "every" no tick replaces it, and the later ones count on coming after it.
  const staysInOrder = state.planning?.missedTicks === "every" && keepsOwnTime(state) && active.role === "in-order";
  const role = staysInOrder || active.role === "repeat" ? active.role : "requested";
  const goesOn = active.state === "running" || active.state === "continuing";
  return withActive(state, {
    ...active,
    role,
    state: goesOn ? active.state : "ready",
    failures: 0,
    checkpoint: active.checkpoint && { ...active.checkpoint, legs: 0 },
    passes: active.passes === undefined ? undefined : 0,
    notBefore: keepsOwnTime(state) && active.state !== "running" ? since : undefined,
    hasDied: undefined,
  });
}

/** It goes on from what it had saved. */
function activate(state: JobState, span: Recorded, role: DueSpan["role"], since: number): JobState {
  const { from: tick, checkpoint } = span;
  const isGuarded = !keepsOwnTime(state);
  const closed = closedAs(state, tick, readSchedule);
  // The checkpoint moves with the tick. And a guard could not take the tick out of a longer span, once it succeeds.
  const single =
    closed && (checkpoint || isGuarded) && withoutCheckpoint({ ...closed, ...only(tick), schedule: undefined });
  const past = single ? withSpan(state.past, single, () => false, undefined, readSchedule) : state.past;
  return withActive(
    { ...state, past, backlog: withoutSpan(state.backlog, only(tick), readSchedule) },
    {
      ...readyTick(tick, role),
      attempts: isGuarded ? (state.runs.find((run) => run.tick === tick)?.attempt ?? 0) : 0,
      checkpoint: typeof checkpoint === "object" ? { value: checkpoint.value, legs: 0 } : undefined,
      notBefore: isGuarded ? undefined : since,
    },
  );
}

function ask(state: JobState, span: Recorded, isAlone: boolean, since: number): JobState {
  const active = span.outcome === "active" ? findActive(state, span.from) : undefined;
  if (active) return refresh(state, active, since);
  const role = isDone(span) || span.role === "repeat" ? "repeat" : "requested";
  if (typeof span.checkpoint === "object" || (isAlone && isSingle(span))) return activate(state, span, role, since);
  const { from, to, schedule } = span;
  return withDue(state, { from, to, schedule, role }, readSchedule);
}

function isFull({ active, backlog }: JobState): boolean {
  return (
    active.filter(isRerun).length > MAX_ASKED_SINGLY ||
    active.filter(({ checkpoint }) => checkpoint).length > MAX_CHECKPOINTS ||
    backlog.length > MAX_ASKED_SPANS
  );
}

const FULL = refuse("full", "too many separate ticks wait already. Let them run, or resolve some");

/**
 * A lost tick stays lost until its rerun has succeeded, and a done one stays done. `stored` is the row as it was found,
 * and `state` the same brought up to date.
 */
export function request<Report>(
  { stored, state }: { stored: JobState; state: JobState },
  spans: Recorded[],
  report: Report,
  time: StoreTime,
): Change<Report> {
  if (spans.length > MAX_ASKED_SPANS) return FULL;
  const since = unwokenSince(stored, time);
  const asked = spans.reduce((next, span) => ask(next, span, spans.length === 1, since), state);
  return isFull(asked) ? FULL : { next: endingWaits(state, asked, time), report };
}

export const GUARDED = refuse(
  "guarded",
  "it is a guard's job, which runs only when its platform calls it. Use retry, and deliver the tick again",
);

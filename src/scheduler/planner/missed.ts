// Applies `missedTicks`: closes the ticks that will not run. A step that has nothing to do gives the same state.

import { dropDue, dropUnreadable, dueInOrder } from "../../engine/backlog.ts";
import { endOf, heldUntil, isExhausted, MAX_AHEAD_MS } from "../../engine/facts.ts";
import { closedAs, giveUp } from "../../engine/past.ts";
import type { Limits, PlanWarning } from "../../engine/policy.ts";
import type { Range } from "../../engine/spans.ts";
import { only, within } from "../../engine/spans.ts";
import type { ActiveTick, JobState, Verdict } from "../../engine/state.ts";
import { withTrouble } from "../../engine/trouble.ts";
import { toIso } from "../../options/tick.ts";
import { delayOf, readSchedule } from "../../schedules/stored.ts";
import { givesWay, MAX_OUT_OF_ORDER } from "./order.ts";

/** What the steps share. */
export interface Review {
  limits: Limits;
  /** Ticks up to here may start. It is the time, less the job's jitter. */
  until: number;
  /** Is told of each tick that was given up or has grown too old. */
  onLoss(span: Range, cause: "exhausted" | "too-old"): void;
}

const runsEvery = ({ planning }: JobState): boolean => planning?.missedTicks === "every";

/** Writing "latest" or "skip" for a scheduler is the consent to drop ticks without a word. */
function replaced({ planning }: JobState, hasRun: boolean): Verdict {
  const hasConsent = planning?.wokenBy === "scheduler" && planning.missedTicks !== undefined;
  return { outcome: hasConsent ? (hasRun ? "failed" : "skipped") : "missed", cause: "replaced" };
}

function exhaust(state: JobState, active: ActiveTick, { onLoss }: Review): JobState {
  const { tick } = active;
  if (tick !== undefined) onLoss(only(tick), "exhausted");
  // A rerun that fails leaves a lost tick lost, though the job's policy has changed since.
  const mustRun = runsEvery(state) || (tick !== undefined && closedAs(state, tick, readSchedule)?.outcome === "lost");
  return giveUp(state, active, { outcome: mustRun ? "lost" : "failed", cause: "exhausted" }, readSchedule);
}

export function giveUpExhausted(state: JobState, review: Review): JobState {
  const exhausted = state.active.filter((each) => each.role !== "test" && isExhausted(each, review.limits));
  return exhausted.reduce((next, each) => exhaust(next, each, review), state);
}

/** A job skips the ticks of a pause, unless it runs every one. */
export function dropPaused(state: JobState, until: number): JobState {
  const { pausedAt } = state;
  if (pausedAt === undefined || runsEvery(state)) return state;
  return dropDue(state, { from: pausedAt, to: until }, { outcome: "skipped", cause: "paused" }, readSchedule).state;
}

/** What lies beyond this was stamped while the store's clock was ahead. */
const horizonOf = ({ planning }: JobState, until: number): number => until + (planning?.jitterMs ?? 0) + MAX_AHEAD_MS;

/** A `fixedDelay` has one tick at a time, so one from the future would keep out every other until then. */
export function dropStray(state: JobState, { until }: Pick<Review, "until">): JobState {
  if (state.backlog.length === 0 || delayOf(state.schedule) === undefined) return state;
  const ahead = { from: horizonOf(state, until) + 1, to: Infinity };
  return dropDue(state, ahead, { outcome: "missed", cause: "replaced" }, readSchedule).state;
}

/** From the start to the end of each run in order. An operator's rerun does not do the work of the ticks that come meanwhile. */
function busyTimes(state: JobState, until: number): Range[] {
  const { planning, lease, runs } = state;
  // A timer starts its job only on a tick, so there a hold skips ticks as a run does.
  const held = planning?.wokenBy === "timer" && delayOf(state.schedule) === undefined ? heldUntil(state) : undefined;
  const times = lease && !state.wasOutOfOrder ? [{ from: lease.startedAt, to: lease.expiresAt }] : [];
  // After a step of the store's clock, a run can seem to end in the future, or after a later one has started.
  let nextStart = lease?.startedAt ?? Infinity;
  for (const run of runs) {
    const to = nextStart < Infinity ? Math.min(endOf(run), nextStart) : Math.max(endOf(run), held ?? 0);
    if (!run.wasOutOfOrder && endOf(run) <= horizonOf(state, until)) times.push({ from: run.startedAt, to });
    nextStart = Math.min(nextStart, run.startedAt);
  }
  return times;
}

/** Not only the latest run counts, since a change of schedule can make a tick due that came during an earlier one. */
function dropDuringRun(state: JobState, { until }: Review): JobState {
  if (state.planning?.missedTicks !== "skip" || state.backlog.length === 0) return state;
  const { jitterMs = 0 } = state.planning;
  return busyTimes(state, until).reduceRight((next, { from, to }) => {
    const during = { from: from - jitterMs + 1, to: Math.min(to - jitterMs - 1, until) };
    return dropDue(next, during, { outcome: "skipped", cause: "running" }, readSchedule).state;
  }, state);
}

/** The newest tick in order that may start by now. */
function newestDue(state: JobState, until: number): number | undefined {
  let newest: number | undefined;
  for (const span of dueInOrder(state)) {
    const to = within(span, { from: 0, to: until }, readSchedule)[0]?.to;
    if (to !== undefined) newest = Math.max(to, newest ?? to);
  }
  return newest;
}

export function dropTooOld(state: JobState, { until, onLoss }: Review): JobState {
  const { maxAgeMs } = state.planning ?? {};
  if (maxAgeMs === undefined) return state;
  const to = until - maxAgeMs - 1;
  // Where the newest tick will run, it replaces the older ones whatever their age.
  if (!runsEvery(state) && (newestDue(state, until) ?? -Infinity) > to) return state;
  const verdict: Verdict = { outcome: runsEvery(state) ? "lost" : "skipped", cause: "too-old" };
  const { state: next, dropped } = dropDue(state, { from: 0, to }, verdict, readSchedule);
  for (const span of dropped) onLoss(span, "too-old");
  const last = dropped.at(-1);
  return last ? withTrouble(next, until, { tick: last.to, attempt: 0, result: "too-old" }) : state;
}

function makeWayForLater(state: JobState, review: Review): JobState {
  if (state.active.length === 0 || newestDue(state, review.until) === undefined) return state;
  const failedInPart = state.active.filter(({ role, passes, state: now }) => {
    return role === "in-order" && passes !== undefined && now !== "running";
  });
  // Under "every" these are tried again beside later ticks, as far as the row has room for their checkpoints.
  const tooMany = runsEvery(state) ? failedInPart.toSorted((one, other) => (one.tick ?? 0) - (other.tick ?? 0)) : [];
  const pruned = tooMany.slice(MAX_OUT_OF_ORDER).reduce((next, each) => exhaust(next, each, review), state);
  const overtaken = pruned.active.filter((each) => givesWay(each, pruned));
  return overtaken.reduce((next, each) => giveUp(next, each, replaced(next, true), readSchedule), pruned);
}

function keepNewest(state: JobState, { until }: Review): JobState {
  const newest = runsEvery(state) ? undefined : newestDue(state, until);
  if (newest === undefined) return state;
  return dropDue(state, { from: 0, to: newest - 1 }, replaced(state, false), readSchedule).state;
}

export function closeWhatWillNotRun(state: JobState, review: Review): JobState {
  if (state.backlog.length + state.active.length === 0) return state;
  const steps = [giveUpExhausted, dropStray, dropDuringRun, dropTooOld, makeWayForLater, keepNewest];
  return steps.reduce((next, step) => step(next, review), dropUnreadable(state, readSchedule));
}

/** The steps that close only ticks that have not started. */
export const thinBacklog = (state: JobState, review: Review): JobState =>
  [dropDuringRun, dropTooOld, keepNewest].reduce((next, step) => step(next, review), state);

export function lossWarning({ from, to }: Range, cause: "exhausted" | "too-old"): PlanWarning {
  if (cause === "exhausted") {
    return { code: "gave-up", tick: from, message: `Tick ${toIso(from)} has failed for good, and is passed over.` };
  }
  const ticksAre = from === to ? `Tick ${toIso(from)} is` : `The ticks from ${toIso(from)} to ${toIso(to)} are`;
  return { code: "tick-dropped", tick: from, message: `${ticksAre} older than maxAge allows, and will not run.` };
}

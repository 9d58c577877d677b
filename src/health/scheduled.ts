// Whether a job that keeps its own time gets on with its ticks. The state has its due ticks in the backlog.

import { dueInOrder } from "../engine/backlog.ts";
import { endOf, isAhead, liveLease, presentTimetable } from "../engine/facts.ts";
import type { ActiveTick, JobState } from "../engine/state.ts";
import { MINUTE } from "../options/duration.ts";
import { spanText, tickText } from "../options/words.ts";
import { nextStart, waitingSince } from "../scheduler/planner/foresee.ts";
import { lagOf } from "../scheduler/planner/lag.ts";
import { dropStray } from "../scheduler/planner/missed.ts";
import { tickAtTheHead } from "../scheduler/planner/order.ts";
import { delayOf, readSchedule } from "../schedules/stored.ts";
import type { StoreTime } from "../store/store.ts";
import type { Finding, Judgement } from "./finding.ts";
import { dueText } from "./finding.ts";
import { longHoldFinding } from "./lease.ts";

const isInLegs = ({ checkpoint, failures }: ActiveTick): boolean => checkpoint !== undefined && failures === 0;

/** When the work began that keeps later ticks waiting: a run, or the legs of the tick at the head. */
function busySince(state: JobState, time: StoreTime): number | undefined {
  const head = tickAtTheHead(state);
  return (head && isInLegs(head) ? head.since : undefined) ?? liveLease(state, time)?.startedAt;
}

/** The first tick that came, or will come, while the job is busy. */
function tickKeptOut(state: JobState, since: number): number | undefined {
  const { planning, lease } = state;
  const after = Math.max(since - (planning?.jitterMs ?? 0), lease?.tick ?? 0, tickAtTheHead(state)?.tick ?? 0);
  return presentTimetable(state, readSchedule)?.next(after);
}

// As long as a default lease.
const MIN_PATIENCE_MS = 15 * MINUTE;

/** Stands in for the tick that a run keeps out, where no other is to come until it ends. */
const endOfPatience = ({ schedule }: JobState, since: number): number =>
  since + Math.max(delayOf(schedule) ?? 0, MIN_PATIENCE_MS);

/** A job whose every run outlasts its period is behind, and not stuck. */
function stuckFinding(state: JobState, since: number, due: number | undefined, now: number, graceMs: number): Finding {
  const { planning, runs } = state;
  const usualMs = runs[0]?.result === "succeeded" ? runs[0].durationMs : 0;
  const keptOutAt = (due ?? endOfPatience(state, since)) + (planning?.jitterMs ?? 0);
  if (now <= Math.max(keptOutAt, since + usualMs) + graceMs) return undefined;
  if (due === undefined)
    return ["stuck", `One tick has gone on for ${spanText(now - since)}. If it needs that long, raise grace.`];
  return ["stuck", `One tick has kept out every other since the one ${dueText(due, now)}.`];
}

/**
 * Under "every", a job is behind until a tick starts within `grace` again. While the tick at the head waits for its
 * retry, the job is failing, and the ticks behind it do not count yet.
 */
function behindFinding(state: JobState, time: StoreTime, graceMs: number): Finding {
  const { planning, lag, runs } = state;
  if (planning?.missedTicks !== "every") return undefined;
  const head = tickAtTheHead(state);
  const oldest = dueInOrder(state)[0]?.from;
  const isFlowing = !head || isInLegs(head) || (head.since === undefined && liveLease(state, time) !== undefined);
  const hasKeptOn = head || (oldest !== undefined && runs[0] && oldest + (planning.jitterMs ?? 0) <= endOf(runs[0]));
  const lags = [isFlowing && oldest !== undefined && lagOf(state, oldest, time.earliest), hasKeptOn && lag];
  const [waitedMs] = lags.find((each) => each && each[0] - each[1] > graceMs) || [];
  if (waitedMs === undefined) return undefined;
  const tick = head?.tick ?? oldest ?? 0;
  return ["overdue", `It is ${spanText(waitedMs)} behind its schedule, at tick ${tickText(tick)}.`];
}

/** A `fixedDelay` that knows only times in the future starts at the next wake-up. Nothing tells how long it has waited. */
function hasLostItsTime({ schedule, cursor, scheduledSince = 0, planning, runs }: JobState, time: StoreTime): boolean {
  const times = [cursor ?? scheduledSince - (planning?.initialDelayMs ?? 0), ...runs.map(endOf)];
  return delayOf(schedule) !== undefined && times.every((moment) => isAhead(moment, time));
}

export function judgeScheduled(state: JobState, time: StoreTime, graceMs: number): Judgement {
  const { lease, runs, schedule } = state;
  if (!presentTimetable(state, readSchedule) && delayOf(schedule) === undefined) {
    return { finding: ["unknown", "Its schedule cannot be read, so silence cannot be noticed."] };
  }
  const now = time.earliest;
  const behind = behindFinding(state, time, graceMs);
  const since = busySince(state, time);
  if (since !== undefined) {
    const due = tickKeptOut(state, since);
    const stuck = stuckFinding(state, since, due, now, graceMs);
    if (stuck || lease) return { finding: stuck ?? behind, nextDue: due };
  }

  const next = nextStart(dropStray(state, { until: now }), time);
  if (!next) return { finding: ["ok", "Its schedule has no more ticks."] };
  const nextDue = next.tick;
  // Wake-ups write nothing in the backoff after a death, so the wait tells nothing of them. The lease is reported.
  if (lease) return { finding: behind, nextDue };
  const endedAt = runs[0] ? endOf(runs[0]) : -Infinity;
  if (next.at <= now && hasLostItsTime(state, time)) {
    return {
      finding: ["overdue", "It has not run since the store's clock was ahead, so check the scheduler."],
      nextDue,
    };
  }
  const waitedMs = now - waitingSince(state, next, time);
  if (waitedMs <= graceMs) {
    return { finding: longHoldFinding(state, { endedAt, due: nextDue }, time, graceMs) ?? behind, nextDue };
  }
  // The wait may have begun with an earlier tick, which an operator has closed.
  const it = nextDue === undefined || nextDue > now - waitedMs ? "Its work" : `Tick ${tickText(nextDue)}`;
  const advice = state.queued ? "in the queue, so check its consumers" : "for a wake-up, so check the scheduler";
  return { finding: ["overdue", `${it} has waited ${spanText(waitedMs)} ${advice}.`], nextDue };
}

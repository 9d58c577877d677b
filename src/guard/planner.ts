// The guard's planner takes the tick that was delivered. A skip writes nothing. No I/O, clock or randomness.

import { comeDue, dropDue, dropUnreadable, dueInOrder, withDue } from "../engine/backlog.ts";
import { isAhead, isExhausted, isRerun } from "../engine/facts.ts";
import { recover } from "../engine/finish.ts";
import { closedAs, giveUp } from "../engine/past.ts";
import type { Plan, Policy } from "../engine/policy.ts";
import { hasTick, only } from "../engine/spans.ts";
import type { ActiveTick, JobState, Verdict } from "../engine/state.ts";
import { wasTestEvent, withoutOldTests } from "../engine/test-events.ts";
import type { StoreTime } from "../store/store.ts";
import type { Delivery, Refusal } from "./delivery.ts";
import { deliveredTick, refusalOf, refuseSchedulersJob } from "./delivery.ts";
import { tickReplaced, warningsOfSkip, warningsOfStart } from "./warnings.ts";

/** A guard only stores its schedule, for health. A job's first call also marks where its record begins. */
function noteSchedule(state: JobState, { tick, schedule = state.schedule }: Delivery, time: StoreTime): JobState {
  const since = Math.min(tick ?? Infinity, time.earliest);
  const begun = state.fence === 0 ? { ...state, unknownUntil: since - 1 } : state;
  return schedule === state.schedule ? begun : { ...begun, schedule, scheduledSince: since };
}

/** A plain guard cannot work off a backlog, but the delivered tick may be in it, and then runs. */
function takeOver(state: JobState, tick: number | undefined, { readSchedule }: Policy): JobState {
  const left = { ...dropUnreadable(state, readSchedule), planning: undefined };
  const isDue = tick !== undefined && dueInOrder(state).some((span) => hasTick(span, tick, readSchedule));
  return isDue ? withDue(left, { ...only(tick), role: "in-order" }, readSchedule) : left;
}

/** A tick with a checkpoint comes before any later one, until its attempts or its legs run out. */
function unfinishedBefore({ active }: JobState, wanted: ActiveTick, policy: Policy): ActiveTick | undefined {
  const unfinished = active.filter((each) => {
    if (!each.checkpoint || each.state === "ready" || isExhausted(each, policy)) return false;
    if (wanted.tick === undefined) return true;
    // The ids that failed in a fan-out must not use up the later ticks of all the others.
    return each.passes === undefined && (each.tick ?? -Infinity) < wanted.tick;
  });
  return unfinished[0];
}

/** A tick that is ahead must not pass over the real ones. The cursor follows once its time has come. */
function tickToMoveTo(state: JobState, tick: number, { isEarly }: Delivery, time: StoreTime): number {
  if (isEarly || !isAhead(tick, time)) return tick;
  const started = state.runs.filter((run) => !wasTestEvent(run)).map((run) => run.tick ?? Infinity);
  return Math.max(...started.filter((each) => each <= time.earliest));
}

/** The cursor moves to a tick as it starts, and closes the older ones, which no delivery can then start. */
function moveCursor(
  state: JobState,
  starting: ActiveTick,
  delivery: Delivery,
  policy: Policy,
  time: StoreTime,
): JobState {
  if (starting.tick === undefined || starting.role !== "in-order") return state;
  const tick = tickToMoveTo(state, starting.tick, delivery, time);
  if (tick <= (state.cursor ?? -Infinity)) return state;

  const { readSchedule } = policy;
  const isOver = (each: ActiveTick): boolean =>
    isRerun(each) || each.tick === undefined ? isExhausted(each, policy) : each.tick < tick;
  let next: JobState = { ...state, cursor: isAhead(tick, time) ? time.earliest : tick, cron: delivery.cron };
  for (const each of state.active.filter(isOver))
    next = giveUp(next, each, unfinishedAs(next, each, policy), readSchedule);
  return dropDue(next, { from: 0, to: tick - 1 }, { outcome: "missed", cause: "replaced" }, readSchedule).state;
}

/** A rerun that fails leaves a lost tick lost. */
function unfinishedAs(state: JobState, { tick = 0, attempts }: ActiveTick, { readSchedule }: Policy): Verdict {
  if (closedAs(state, tick, readSchedule)?.outcome === "lost") return { outcome: "lost", cause: "exhausted" };
  return attempts > 0 ? { outcome: "failed" } : { outcome: "missed", cause: "replaced" };
}

export function planDelivery(stored: JobState, delivery: Delivery, policy: Policy, time: StoreTime): Plan<Refusal> {
  refuseSchedulersJob(stored, delivery);
  const { tick } = delivery;
  const recovered = withoutOldTests(recover(stored, policy, time), time);
  // A call by hand leaves the job to whatever keeps its schedule. A delivered tick shows that nothing does any more.
  const isByHand = tick === undefined && stored.planning !== undefined;
  const state = isByHand
    ? recovered
    : noteSchedule(takeOver({ ...recovered, objection: undefined }, tick, policy), delivery, time);

  const wanted = deliveredTick(state, delivery, time);
  const next = unfinishedBefore(state, wanted, policy) ?? wanted;
  const refusal = refusalOf({ stored, state }, wanted, next, policy, time);
  if (refusal) return { state, reason: refusal, isNews: false, warnings: warningsOfSkip(refusal, delivery) };

  const warnings = warningsOfStart(state, next, delivery, time);
  if (tick === undefined || next === wanted) {
    return { state: moveCursor(state, next, delivery, policy, time), start: next, warnings };
  }
  // The delivery is spent on older work. Its tick can come again, and is missed if a later one comes first.
  const waiting = isAhead(tick, time) ? state : comeDue(state, only(tick), policy.readSchedule);
  return { state: waiting, start: next, warnings: [...warnings, tickReplaced(tick, next.tick)] };
}

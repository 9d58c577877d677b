// A request for one tick, or for an extra run.

import { findActive, keepsOwnTime, liveLease, presentTimetable } from "../../engine/facts.ts";
import { hasTick, only } from "../../engine/spans.ts";
import type { JobState } from "../../engine/state.ts";
import { SECOND } from "../../options/duration.ts";
import { toIso } from "../../options/tick.ts";
import type { Recorded } from "../../record/record.ts";
import { recordOfTick } from "../../record/record.ts";
import { asShown } from "../../scheduler/planner/foresee.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";
import type { Change, ChangeRule } from "./change.ts";
import { refuse } from "./change.ts";
import { meantTick } from "./meant-tick.ts";
import { isStray, objectToFuture, offSchedule } from "./objections.ts";
import { abandonDead } from "./release.ts";
import type { RequestTerms } from "./request.ts";
import { GUARDED, groupOf, isIncluded, request } from "./request.ts";

export interface Triggered {
  /** The tick that the given time stands for, or that of the extra run. */
  tick: number;
  /** Why a guard's may be mistyped. That is no objection, since a platform may stamp its ticks off the schedule. */
  doubt?: string | undefined;
}

/** This second, or just after it if a tick is there. So an extra run never stands for a scheduled one. */
function extraTick(state: JobState, time: StoreTime): number {
  const timetable = presentTimetable(state, readSchedule);
  const isTaken = (tick: number): boolean =>
    timetable?.latest(tick) === tick ||
    [...state.active, ...state.runs].some((each) => each.tick === tick) ||
    [...state.past, ...state.backlog].some((span) => hasTick(span, tick, readSchedule));
  let tick = time.earliest - (time.earliest % SECOND);
  while (isTaken(tick)) tick++;
  return tick;
}

export const extraRun: ChangeRule<Triggered> = ({ state: stored }, time) => {
  if (!keepsOwnTime(stored)) return GUARDED;
  const state = asShown(stored, time);
  const tick = extraTick(state, time);
  return request({ stored, state }, [{ ...only(tick), outcome: "due" }], { tick }, time);
};

function objectWithoutForce(recorded: Recorded): Change<never> {
  const { from, outcome, cause, checkpoint, hasDied, role } = recorded;
  const it = `tick ${toIso(from)}`;
  const byHand = "Check its effects. If the work is missing, run it with force, and if not, resolve it";
  if (outcome === "resolved") return refuse("resolved", `${it} was resolved by hand. Use force to run it all the same`);
  if (cause === "moved") return refuse("succeeded", `another tick did the work of ${it}. Use force to run it too`);
  if (cause === "by-job") return refuse("succeeded", `the job skipped ${it}. Use force to run it again`);
  if (outcome === "succeeded" || role === "repeat")
    return refuse("succeeded", `${it} has succeeded. Use force to run it again`);
  if (checkpoint === "dropped") {
    return refuse(
      "forgotten",
      `what ${it} saved is no longer kept. Resolve it, or use force to run it from the beginning`,
    );
  }
  if (hasDied) return refuse("abandoned", `an attempt at ${it} was abandoned, and may have done its work. ${byHand}`);
  return refuse("forgotten", `nothing tells whether ${it} succeeded. ${byHand}`);
}

/** A guard's tick needs reopening only if something keeps its delivery from running. */
function objectUnderGuard(state: JobState, { from, outcome }: Recorded): Change<never> | undefined {
  const it = `tick ${toIso(from)}`;
  if (findActive(state, from)?.state === "continuing") {
    return refuse("running", `${it} has not failed. It is between legs, and the next invocation takes it up`);
  }
  const isWaiting = outcome === "undelivered" || outcome === "due";
  return isWaiting
    ? refuse("not-blocked", `${it} has not started and no later tick has, so it needs no reopening`)
    : undefined;
}

/** With `mayBeGuarded` it also takes a guard's tick, which then runs when it is delivered again. */
export function trigger(given: number, terms: RequestTerms, mayBeGuarded: boolean): ChangeRule<Triggered> {
  return ({ state: stored, pages }, time) => {
    const isGuarded = !keepsOwnTime(stored);
    if (isGuarded && !mayBeGuarded) return GUARDED;
    const tick = meantTick(stored, given);
    const lease = liveLease(stored, time);
    if (lease?.tick === tick) return refuse("running", `tick ${toIso(tick)} is running on ${lease.holder}`);

    const state = abandonDead(asShown(stored, time), only(tick), time);
    const future = isGuarded ? undefined : objectToFuture(state, only(tick), time);
    const recorded = recordOfTick({ state, pages }, tick);
    if (future || !recorded) return future ?? offSchedule(state, only(tick), time);
    const objection = isGuarded ? objectUnderGuard(state, recorded) : undefined;
    if (objection) return objection;
    if (!isIncluded(groupOf(state, recorded), terms)) return objectWithoutForce(recorded);

    const doubt =
      isGuarded && isStray(state, only(tick)) ? offSchedule(state, only(tick), time).objection?.why : undefined;
    return request({ stored, state }, [recorded], { tick, doubt }, time);
  };
}

// The scheduler's planner under "every", woken by a delivery. Ticks come due up to the delivered one, and not by
// the clock. No I/O, clock or randomness.

import { dropDue, dropUnreadable, dueInOrder } from "../../engine/backlog.ts";
import { isAhead, liveLease, readyTick } from "../../engine/facts.ts";
import { recover } from "../../engine/finish.ts";
import { giveUp } from "../../engine/past.ts";
import type { Plan, Policy } from "../../engine/policy.ts";
import type { Range } from "../../engine/spans.ts";
import { only } from "../../engine/spans.ts";
import type { ActiveTick, JobState } from "../../engine/state.ts";
import { withoutOldTests } from "../../engine/test-events.ts";
import type { Delivery, Refusal } from "../../guard/delivery.ts";
import { deliveredTick, refusalOf, refuseSchedulersJob } from "../../guard/delivery.ts";
import { cronsCollide, warningsOfStart } from "../../guard/warnings.ts";
import type { Timetable } from "../../options/schedule.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";
import { collectDue, requeueUnstarted } from "./due.ts";
import type { Review } from "./missed.ts";
import { dropTooOld, giveUpExhausted, lossWarning } from "./missed.ts";
import type { Adopted, Deployed } from "./reschedule.ts";
import { adopt, UNLIKE_PERIODS } from "./reschedule.ts";
import { collectDelivered, warnIfOffSchedule } from "./stand-ins.ts";

export interface CatchingUp extends Deployed {
  delivery: Delivery & { tick: number };
  policy: Policy;
  /** Which ticks the caller can still run: any, only the delivered one, or none. */
  room: "any" | "own" | "none";
}

/** A skip, or the tick that is left for the next invocation. */
export type CatchUpEnd = Refusal | { reason: "no-room"; tick: number | undefined };

/**
 * A delivery is the only way to see a change. If the new schedule is far sparser, it was most likely deployed long
 * before its first delivery, and the old ticks in that time were never meant to run. Nobody can tell, so they are told.
 */
function passOverUnseen({ state, periods }: Adopted, unseen: Range): JobState {
  if (!periods || periods.newMs < UNLIKE_PERIODS * periods.oldMs) return state;
  return dropDue(state, unseen, { outcome: "missed", cause: "replaced" }, readSchedule).state;
}

/** A retry comes only with a delivery, so a tick that failed grows too old like one that has not started. */
function expireRetries(state: JobState, { until, onLoss }: Review): JobState {
  const { maxAgeMs = Infinity } = state.planning ?? {};
  return state.active.reduce((next, each) => {
    const { tick = Infinity, role, checkpoint } = each;
    if (role !== "in-order" || checkpoint || tick >= until - maxAgeMs) return next;
    onLoss(only(tick), "too-old");
    return giveUp(next, each, { outcome: "lost", cause: "too-old" }, readSchedule);
  }, state);
}

function oldestWaiting(state: JobState, until: number): ActiveTick | undefined {
  const [due] = dueInOrder(state);
  const waiting = [...state.active, ...(due ? [readyTick(due.from)] : [])];
  return waiting
    .filter(({ tick = -Infinity, role }) => tick <= until && role !== "test")
    .sort((one, other) => (one.tick ?? 0) - (other.tick ?? 0))[0];
}

export function planCatchUp(stored: JobState, catchingUp: CatchingUp, time: StoreTime): Plan<CatchUpEnd> {
  const { delivery, policy, planning, room } = catchingUp;
  const { tick } = delivery;
  // The retry of an old tick does not tell since when a new schedule has been deployed.
  const isRetry = stored.planning !== undefined && tick <= (stored.cursor ?? -Infinity);
  const isKnown = isRetry && stored.schedule !== undefined && readSchedule(stored.schedule, tick);
  const schedule = (isKnown && stored.schedule) || catchingUp.schedule;
  refuseSchedulersJob(stored, delivery);
  const timetable = readSchedule(schedule, tick) as Timetable;
  // A tick from the future must not run the ticks before it early.
  const isFromFuture = isAhead(tick, time);
  const until = isFromFuture ? time.latest : tick;

  const recovered = withoutOldTests(recover({ ...stored, objection: undefined }, policy, time), time);
  const adopted = adopt(recovered, { schedule, planning }, { now: until, firstTick: until });
  const unseen = { from: Math.max(timetable.latest(until - 1) ?? 0, stored.cursor ?? 0) + 1, to: until - 1 };
  const changed = requeueUnstarted(dropUnreadable(passOverUnseen(adopted, unseen), readSchedule));
  const due = isFromFuture ? collectDue(changed, until) : collectDelivered(changed, timetable, tick, delivery.cron);

  const warnings = [...adopted.warnings];
  const onLoss: Review["onLoss"] = (span, cause) =>
    void warnings.push({ code: "catch-up-dropped", message: lossWarning(span, cause).message });
  const review = { limits: policy, until, onLoss };
  const mayWrite = !liveLease(stored, time) && stored.pausedAt === undefined;
  const state = mayWrite ? dropTooOld(expireRetries(giveUpExhausted(due, review), review), review) : due;
  const isNews = mayWrite && warnings.length > 0;

  const next = oldestWaiting(state, until) ?? deliveredTick(state, delivery, time);
  const refusal = refusalOf({ stored, state }, next, next, policy, time);
  const written = isNews ? warnings : [];
  if (refusal) return { state, reason: refusal, isNews, warnings: [...written, ...cronsCollide(stored, delivery)] };
  if (room === "none" || (room === "own" && next.tick !== tick)) {
    return { state, reason: { reason: "no-room", tick: next.tick }, isNews, warnings: written };
  }
  const own =
    next.tick === tick
      ? [...warningsOfStart(stored, next, delivery, time), ...warnIfOffSchedule(state, timetable, tick)]
      : [];
  return { state, start: next, warnings: [...warnings, ...own] };
}

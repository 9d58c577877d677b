// The scheduler's planner: it moves due ticks to the backlog, applies `missedTicks`, and takes the oldest.
// No I/O, clock or randomness.

import { dropDue } from "../../engine/backlog.ts";
import {
  endOf,
  findActive,
  keepsOwnTime,
  liveLease,
  MAX_AHEAD_MS,
  startsFrom,
  withActive,
} from "../../engine/facts.ts";
import { recover } from "../../engine/finish.ts";
import type { Plan, Policy } from "../../engine/policy.ts";
import type { Range } from "../../engine/spans.ts";
import type { ActiveTick, JobState, Lease, Planning } from "../../engine/state.ts";
import { withoutOldTests } from "../../engine/test-events.ts";
import { MINUTE } from "../../options/duration.ts";
import { ConfigError } from "../../options/errors.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";
import { collectAfterDelay, collectDue, requeueUnstarted } from "./due.ts";
import { withLag } from "./lag.ts";
import type { Review } from "./missed.ts";
import { closeWhatWillNotRun, lossWarning } from "./missed.ts";
import { hasKind, isOff, keepingKind } from "./off.ts";
import { pickTick, withTurnTaken } from "./order.ts";
import type { Deployed } from "./reschedule.ts";
import { adopt, startOfMinute, withoutOldChanges } from "./reschedule.ts";
import { objectionTo } from "./takeover.ts";

export interface PlannedWakeUp extends Deployed {
  policy: Policy;
  /** The job's place among those that share its wake-ups. */
  position: number;
  /** The time for which the platform scheduled it. */
  at: number | undefined;
  /**
   * How long ago it began. A slow store must not cost a new job the tick of that minute.
   * It is negative during an `initialDelay`, when the row is brought in line with the code and nothing starts.
   */
  elapsedMs: number;
  /** Whether it has ticks between minutes. */
  isFrequent: boolean;
  /** Ticks that the row cannot know to skip, since they ran while the store was down. */
  passOver?: Range | undefined;
  /** Asked only when a tick is ready, since the caller may then set a place aside for its run. */
  hasRoom(): boolean;
}

/** Why nothing starts, where a tick is ready but for one thing. */
export interface Idle {
  needsRoom?: true;
  heldUntil?: number | undefined;
}

// After a death, a job takes one of this many wake-ups.
const SLOTS = 5;
// This many digits in that base tell any two of 1,000 jobs apart.
const DIGITS = 5;
// A process that was frozen for longer may find that the job was removed meanwhile.
const MAX_ELAPSED_MS = 15 * MINUTE;
// A platform's cron comes anywhere in its minute, and may take a while to start the code.
const MAX_LATE_WAKE_UP_MS = 2 * MINUTE;

/**
 * A job that runs out of memory kills all that share its wake-up. So from the second death in a row,
 * each waits for a number of minutes that is a digit of its position: at each death the next digit.
 */
function spreadAfterDeath(state: JobState, { tick, expiresAt }: Lease, position: number): JobState {
  const survived = state.runs.findIndex(({ result }) => result !== "abandoned");
  const deaths = survived < 0 ? state.runs.length : survived;
  const spreadMs = deaths < 2 ? 0 : (Math.floor(position / SLOTS ** ((deaths - 2) % DIGITS)) % SLOTS) * MINUTE;
  if (spreadMs === 0) return state;
  // The hold spreads a later tick too, which may replace this one.
  const held = { ...state, holdUntil: Math.max(state.holdUntil ?? 0, expiresAt + spreadMs) };
  const dead = findActive(state, tick);
  return dead?.notBefore === undefined ? held : withActive(held, { ...dead, notBefore: dead.notBefore + spreadMs });
}

/** A guard plans no retry. A timer that takes its job over does not try a failed tick again any sooner than it would have. */
function planRetries(state: JobState, { planning, policy }: PlannedWakeUp): JobState {
  const last = state.runs[0];
  if (planning.wokenBy !== "timer" || keepsOwnTime(state) || !last) return state;
  function plan(each: ActiveTick): ActiveTick {
    if (each.state !== "retrying" || !last) return each;
    if (policy.retriesOnlySavedWork && !each.checkpoint) return { ...each, state: "exhausted" };
    return { ...each, notBefore: policy.retryAt?.(each.failures, endOf(last)) };
  }
  return { ...state, active: state.active.map(plan) };
}

/** The store's clock decides, but a platform that is just ahead of it must not leave its tick to the next wake-up. */
export const dueBy = ({ at = -Infinity }: { at?: number | undefined }, { earliest }: StoreTime): number =>
  earliest < at && at < earliest + MAX_AHEAD_MS ? at : earliest;

/** A platform's wake-up stands for its whole minute. A timer stands only for what comes after it was set. */
function firstTickOf(
  { at = Infinity, elapsedMs, planning, schedule, isFrequent }: PlannedWakeUp,
  time: StoreTime,
): number {
  const began = time.earliest - Math.min(Math.round(elapsedMs), MAX_ELAPSED_MS);
  if (planning.wokenBy === "timer") return began + 1;
  // With no policy, the earlier ticks of this minute would count as missed.
  if (isFrequent && planning.missedTicks === undefined) return readSchedule(schedule, 0)?.latest(began) ?? began;
  return startOfMinute(at < began && began - at < MAX_LATE_WAKE_UP_MS ? at : began);
}

/** A job that became dynamic would strand its due ticks, and one that stopped being so its keys. */
export function refuseOtherKind(state: JobState, { isDynamic }: Planning): void {
  if (hasKind(state) ? state.planning?.isDynamic === isDynamic : state.fence === 0 || !isDynamic) return;
  const [was, is] = isDynamic
    ? ["had a schedule of its own", "is dynamic"]
    : ["was dynamic", "has a schedule of its own"];
  throw new ConfigError(`A job of this name ${was}, and this one ${is}. Choose another name, or remove the old job.`);
}

/** For a caller that has come to run the row. If there is nothing to run, no message is awaited any longer. */
export function withoutStamp(plan: Plan<Idle>): Plan<Idle> {
  if (!plan.state.queued || "start" in plan) return plan;
  return { ...plan, state: { ...plan.state, queued: undefined }, isNews: true };
}

export function planWakeUp(stored: JobState, wakeUp: PlannedWakeUp, time: StoreTime): Plan<Idle> {
  const { policy, schedule, position, hasRoom, passOver } = wakeUp;
  const planning = keepingKind(wakeUp.planning, stored);
  refuseOtherKind(stored, planning);
  const isRunning = liveLease(stored, time) !== undefined;
  // The run is a guard's or older code's, which must be able to record its result.
  if (isRunning && (stored.needsMigration || !keepsOwnTime(stored))) {
    return { state: stored, reason: {}, isNews: false, warnings: [] };
  }

  const objection = objectionTo(stored, wakeUp.schedule, time);
  if (objection)
    return { state: { ...stored, objection }, reason: {}, isNews: objection !== stored.objection, warnings: [] };

  const accepted = stored.objection === undefined ? stored : { ...stored, objection };
  const recovered = withoutOldTests(recover(accepted, policy, time), time);
  const spread = stored.lease && !isRunning ? spreadAfterDeath(recovered, stored.lease, position) : recovered;
  const planned = planRetries(spread, wakeUp);
  const now = dueBy(wakeUp, time);
  const until = now - (planning.jitterMs ?? 0);
  const { state: adopted, warnings } = adopt(
    planned,
    { schedule, planning },
    { now: until, firstTick: firstTickOf(wakeUp, time) },
  );
  const due = collectDue(requeueUnstarted(adopted), until);
  // A write would get in the way of the run's own, and may fail its transaction.
  if (isRunning || due.pausedAt !== undefined || isOff(due) || wakeUp.elapsedMs < 0)
    return { state: due, reason: {}, isNews: adopted !== spread, warnings };

  const onLoss: Review["onLoss"] = (span, cause) => void warnings.push(lossWarning(span, cause));
  const collected = collectAfterDelay(due, until, time);
  const left = passOver
    ? dropDue(collected, passOver, { outcome: "skipped", cause: "unguarded" }, readSchedule).state
    : collected;
  const state = closeWhatWillNotRun(left, { limits: policy, until, onLoss });
  const isNews = adopted !== spread || state !== collected;

  const next = pickTick(state, now, time);
  if (!next) return { state, reason: {}, isNews, warnings };
  const heldUntil = startsFrom(state, next);
  if (time.earliest < heldUntil) return { state, reason: { heldUntil }, isNews, warnings };
  if (!hasRoom()) return { state, reason: { needsRoom: true }, isNews, warnings };
  return { state: withLag(withTurnTaken(withoutOldChanges(state, until), next), next, time), start: next, warnings };
}

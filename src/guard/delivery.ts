// A platform's call with a tick, or with none, and why such a call may be skipped. No I/O, clock or randomness.

import { findActive, isExhausted, liveLease, readyTick, startsFrom } from "../engine/facts.ts";
import { onlyForScheduler } from "../engine/formats/index.ts";
import type { SkipReason } from "../engine/outcome.ts";
import { closedAs } from "../engine/past.ts";
import type { Policy } from "../engine/policy.ts";
import { hasTick } from "../engine/spans.ts";
import type { ActiveTick, JobState, Verdict } from "../engine/state.ts";
import { isTestEvent, wasTestEvent } from "../engine/test-events.ts";
import type { ReadSchedule, ScheduleText } from "../options/schedule.ts";
import type { StoreTime } from "../store/store.ts";

export interface Delivery {
  /** `undefined` for a tickless call. */
  tick: number | undefined;
  /** The cron that fired, where the platform tells. */
  cron?: string | undefined;
  /** The job's schedule, if the call names one. */
  schedule?: ScheduleText | undefined;
  /** The platform calls ahead of the tick, and will not call again when it comes. So this is no test event. */
  isEarly?: boolean | undefined;
  /** Names the row in messages. */
  rowKey: string;
}

export interface Refusal {
  reason: Exclude<SkipReason, "by-job">;
  /** The tick that was refused. */
  tick: number | undefined;
  /** When a tick that is too soon may start. */
  startsFrom: number;
  /** The row before a dead run was written off, since that run's request may be the one that is refused. */
  stored: JobState;
}

export function refuseSchedulersJob({ planning }: JobState, { rowKey }: Delivery): void {
  if (planning?.wokenBy === "scheduler") throw onlyForScheduler(rowKey);
}

/** Each tickless call is new work. */
export function deliveredTick(state: JobState, { tick, isEarly }: Delivery, time: StoreTime): ActiveTick {
  const active = tick === undefined ? undefined : findActive(state, tick);
  return active ?? readyTick(tick, isTestEvent(tick, time) && !isEarly ? "test" : "in-order");
}

/** What the row says of a tick that is neither active nor in the backlog. */
function pastOf(state: JobState, tick: number | undefined, read: ReadSchedule): Verdict | "passed" | undefined {
  if (tick === undefined || findActive(state, tick) || state.backlog.some((span) => hasTick(span, tick, read))) {
    return undefined;
  }
  const { cursor = -Infinity, runs } = state;
  const closed = closedAs(state, tick, read);
  if (closed || tick > cursor) return closed;
  // Its span may have moved to the history.
  const results = runs.filter((run) => run.tick === tick && !wasTestEvent(run)).map(({ result }) => result);
  if (results.includes("succeeded")) return { outcome: "succeeded" };
  return results.includes("skipped") ? { outcome: "skipped", cause: "by-job" } : "passed";
}

/** `wanted` is the tick that the caller is told about. `next` is the one that would run, which may be an older one. */
function whyNot(
  state: JobState,
  wanted: ActiveTick,
  next: ActiveTick,
  policy: Policy,
  time: StoreTime,
): Refusal["reason"] | undefined {
  const past = pastOf(state, wanted.tick, policy.readSchedule);
  const { outcome, cause } = typeof past === "object" ? past : { outcome: past, cause: undefined };
  const isPassedOver = (wanted.tick ?? Infinity) < (state.cursor ?? -Infinity);

  if (state.pausedAt !== undefined) return "paused";
  if (outcome === "succeeded" || cause === "by-job") return "duplicate";
  if (outcome === "resolved") return "resolved";
  if (cause === "moved") return "moved";
  if (liveLease(state, time)) return "running";
  if (past && (isPassedOver || past === "passed")) return "superseded";
  if (past || isExhausted(next, policy)) return "exhausted";
  if (time.earliest < startsFrom(state, next)) return "too-soon";
  return undefined;
}

export function refusalOf(
  { stored, state }: { stored: JobState; state: JobState },
  wanted: ActiveTick,
  next: ActiveTick,
  policy: Policy,
  time: StoreTime,
): Refusal | undefined {
  const reason = whyNot(state, wanted, next, policy, time);
  return reason && { reason, tick: wanted.tick, startsFrom: startsFrom(state, next), stored };
}

// Plain questions about a job's state, and the two plainest changes to it.

import { keeping } from "../options/lists.ts";
import type { ReadSchedule, Timetable } from "../options/schedule.ts";
import type { StoreTime } from "../store/store.ts";
import type { Limits } from "./policy.ts";
import type { Range, Span } from "./spans.ts";
import { only, spanFrom } from "./spans.ts";
import type { ActiveTick, JobState, Lease, PastRun, Role } from "./state.ts";

/** A platform's clock may be this far ahead of the store's. */
export const MAX_AHEAD_MS = 60_000;

export const isAhead = (moment: number, time: StoreTime): boolean => moment > time.latest + MAX_AHEAD_MS;

export const liveLease = ({ lease }: JobState, time: StoreTime): Lease | undefined =>
  lease && time.earliest < lease.expiresAt ? lease : undefined;

export const ownLease = ({ lease }: JobState, token: string): Lease | undefined =>
  lease?.token === token ? lease : undefined;

/**
 * Whether the lease's run has recorded its success already, with `run.commit`. The token alone does not
 * tell, since a caller whose grant was abandoned before it arrived asks again with the same one.
 */
export const hasCommitted = ({ lease, runs }: Pick<JobState, "lease" | "runs">): boolean =>
  lease !== undefined && runs[0]?.token === lease.token && runs[0].result === "succeeded";

export const endOf = ({ startedAt, durationMs }: Pick<PastRun, "startedAt" | "durationMs">): number =>
  startedAt + durationMs;

/** A hold of 0 is none. Stamped from `time.latest`, it would still hold for the width of the clock. */
export const holdEnd = (from: number, holdMs: number | undefined): number | undefined =>
  holdMs ? from + holdMs : undefined;

/** When the later of the two holds ends. */
export function heldUntil({ holdUntil, idleUntil }: JobState): number | undefined {
  if (holdUntil === undefined || idleUntil === undefined) return holdUntil ?? idleUntil;
  return Math.max(holdUntil, idleUntil);
}

export const isHeld = (state: JobState, time: StoreTime): boolean => time.earliest < (heldUntil(state) ?? -Infinity);

/** When the tick may next start. A hold spaces attempts, not the legs of one. */
export function startsFrom(state: JobState, { notBefore = -Infinity, state: now }: ActiveTick): number {
  return now === "continuing" ? notBefore : Math.max(notBefore, heldUntil(state) ?? -Infinity);
}

export const isRerun = ({ role }: Pick<ActiveTick, "role">): boolean => role === "requested" || role === "repeat";

/**
 * Whether it has no attempt or leg left. That can be so before its `state` says `exhausted`, since the limits may have
 * been lowered, or been unknown to whoever wrote its run off.
 */
export function isExhausted(active: ActiveTick, limits: Limits): boolean {
  const { state, checkpoint, failures } = active;
  if (state === "running") return false;
  if (state === "exhausted" || (checkpoint && checkpoint.legs >= limits.maxLegs)) return true;
  return state === "retrying" && failures >= (isRerun(active) ? limits.maxRerunAttempts : limits.maxAttempts);
}

export const readyTick = (tick: number | undefined, role: Role = "in-order"): ActiveTick => ({
  tick,
  state: "ready",
  role,
  attempts: 0,
  failures: 0,
  notBefore: undefined,
});

export const findActive = ({ active }: JobState, tick: number | undefined): ActiveTick | undefined =>
  active.find((each) => each.tick === tick);

/** The active ticks, less the work of a tickless call. */
export const activeSpans = ({ active }: JobState): Span[] =>
  active.flatMap(({ tick }) => (tick === undefined ? [] : only(tick)));

export const withoutActive = (state: JobState, tick: number | undefined): JobState => ({
  ...state,
  active: keeping(state.active, (each) => each.tick !== tick),
});

/** It goes to the back, so that ticks take turns. */
export const withActive = (state: JobState, active: ActiveTick): JobState => ({
  ...state,
  active: keeping(state.active, ({ tick }) => tick !== active.tick).concat(active),
});

/** Whether tickguard keeps the job's time, and no platform has to deliver its ticks. */
export const keepsOwnTime = ({ planning }: JobState): boolean =>
  planning !== undefined && planning.wokenBy !== "deliveries";

/** A rate counts from the epoch where tickguard keeps the time, and else from a tick that the platform delivered. */
export const presentTimetable = (state: JobState, read: ReadSchedule): Timetable | undefined =>
  state.schedule === undefined ? undefined : read(state.schedule, keepsOwnTime(state) ? 0 : (state.cursor ?? 0));

/** The ticks that the present schedule has in a range. */
export function presentTicks(state: JobState, range: Range, read: ReadSchedule): Span[] {
  const { from, to } = range;
  const ticks = presentTimetable(state, read);
  return spanFrom({ from, to, schedule: state.schedule }, ticks?.next(from - 1), ticks?.latest(to));
}

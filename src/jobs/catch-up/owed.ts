// Which tick is owed next, with no I/O or clock. The watermark is the only record: all before it is
// settled, and all after it is owed. So catch-up stores nothing of its own, and may stop anywhere.

import type { StoreTime } from "../../lease/store.ts";
import { MINUTE } from "../../options/duration.ts";
import { ConfigError } from "../../options/errors.ts";
import type { StoredSchedule } from "../../options/schedule.ts";
import { ticksOf } from "../../schedules/ticks.ts";
import { hasSucceeded, MAX_AHEAD_MS } from "../rules.ts";
import type { JobState } from "../state.ts";

/** The ticks of a schedule that come before the current one. */
export interface Backlog {
  current: number;
  /** The first after a time, or `current` if there is none. */
  next(after: number): number;
  /** A tick that started this close before a scheduled time was that tick, stamped early. */
  slackMs: number;
}

export function backlogOf(schedule: StoredSchedule | undefined, current: number): Backlog {
  const ticks = schedule && ticksOf(schedule);
  if (!ticks || ticks.kind === "fixedDelay") {
    throw new ConfigError('missedTicks needs a schedule that has ticks, such as "0 * * * *" or { fixedRate: "1h" }.');
  }
  const latest = ticks.latest(current, current) ?? -Infinity;
  if (ticks.kind === "cron") {
    // A platform may stamp a tick up to a minute late. That is no second tick.
    const end = current - latest <= MINUTE ? latest : current;
    const next = (after: number): number => {
      const tick = ticks.next(after) ?? Infinity;
      return tick < end ? tick : current;
    };
    return { current, next, slackMs: 0 };
  }
  // A platform's rate is not aligned to the clock, so its ticks are counted back from the current one.
  const periodMs = (ticks.next(latest, current) ?? Infinity) - latest;
  return {
    current,
    next: (after) => current - Math.max(0, Math.ceil((current - after) / periodMs) - 1) * periodMs,
    slackMs: periodMs / 2,
  };
}

/** The oldest tick after `settled` that is still to run. With no watermark the job is new, and has missed nothing. */
export function nextOwed(state: JobState, time: StoreTime, backlog: Backlog, settled: number): number {
  const { current, next, slackMs } = backlog;
  const started = state.watermark?.tick ?? Infinity;
  if (started >= current) return current;
  if (started > settled && !hasSucceeded(state, started)) return started;
  const tick = next(Math.max(settled, started + slackMs));
  // A test event from the future must not run the ticks before it early.
  return current > time.latest + MAX_AHEAD_MS && tick > time.latest ? current : tick;
}

/** How long until the holds of the last run have certainly passed. */
export const heldForMs = ({ holdUntil = 0, idleUntil = 0, lease }: JobState, time: StoreTime): number =>
  lease ? 0 : Math.max(0, Math.max(holdUntil, idleUntil) - time.earliest);

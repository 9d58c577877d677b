// A job as a process that lives on sees it: when to wake it next, and how it fares while a run goes on.

import type { Seen } from "../engine/claim.ts";
import { liveLease } from "../engine/facts.ts";
import { SECOND } from "../options/duration.ts";
import { delayOf, readSchedule } from "../schedules/stored.ts";
import { hostOf } from "../store/host.ts";
import { sendAlerts, writeAlerts } from "./alerts.ts";
import type { WakeableJob } from "./contract.ts";
import type { PlannedJob } from "./job.ts";
import type { OnLook } from "./ping.ts";
import { nextStart } from "./planner/foresee.ts";
import { standsStill } from "./planner/off.ts";
import { nothingYet } from "./report.ts";
import type { Site } from "./site.ts";
import { wakeFixed } from "./wake.ts";

export const RETRY_STORE_MS = 30 * SECOND;
/** A store that tells its time to the second may not show yet that a tick is due. */
export const MIN_SLEEP_MS = 100;

/** With a `fixedDelay` the next tick depends on the last run, so this is only the soonest that it can be. */
function untilNextTick({ schedule }: PlannedJob, now: number): number {
  return delayOf(schedule) ?? (readSchedule(schedule, 0)?.next(now) ?? Infinity) - now;
}

export function untilNextStart({ state, time }: Seen, job: PlannedJob): number {
  if (standsStill(state)) return Infinity;
  const takenUntil = liveLease(state, time)?.expiresAt ?? state.queued?.resendAt;
  if (takenUntil === undefined) return (nextStart(state, time)?.at ?? Infinity) - time.earliest;
  // The replica that runs it may die, or may be gone by the next tick.
  const now = time.earliest - (job.planning.jitterMs ?? 0);
  return Math.min(takenUntil - time.earliest, untilNextTick(job, now));
}

export function wakeable(job: PlannedJob, site: Site, onLook?: OnLook): WakeableJob {
  const { config } = job;
  const { name } = config;
  const host = hostOf(site.store);
  // Until the store has answered once, the job may be new, and its first tick is that of the first try.
  let firstTryAt: number | undefined;

  return {
    name,
    initialDelayMs: config.initialDelay,
    async wake(occasion) {
      firstTryAt ??= Math.max(host.now(), occasion.notBefore ?? -Infinity);
      const woken = nothingYet();
      await wakeFixed({ job, site, occasion: { ...occasion, beganAt: firstTryAt }, woken });
      const { seen, alerts, fault, isAllTold = false } = woken;
      writeAlerts(config, alerts);
      const lookedAt = host.now();
      await onLook?.(job, isAllTold);
      if (!seen) return { waitMs: Math.min(RETRY_STORE_MS, untilNextTick(job, host.wallNow())), fault };
      firstTryAt = undefined;
      return { waitMs: untilNextStart(seen, job) - (host.now() - lookedAt), seen };
    },
    async watch() {
      const { alerts, isAllTold } = await sendAlerts(config, site);
      writeAlerts(config, alerts);
      await onLook?.(job, isAllTold);
    },
  };
}

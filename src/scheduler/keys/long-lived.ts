// Dynamic jobs in a process that lives on. Each wakes at the earliest time that the process knows of. It learns
// what other processes have set from one poll for all jobs.

import { askIndex, groupOfJob } from "../../keys/rows.ts";
import { SECOND } from "../../options/duration.ts";
import { hostOf } from "../../store/host.ts";
import { sleep } from "../../store/sleep.ts";
import { type Alerted, writeAlerts } from "../alerts.ts";
import type { LongLived, WakeableJob } from "../contract.ts";
import { dynamicJobAt, type PlannedJob } from "../job.ts";
import { RETRY_STORE_MS } from "../long-lived.ts";
import type { OnLook } from "../ping.ts";
import { nothingYet } from "../report.ts";
import type { Site } from "../site.ts";
import { runDueTicks } from "../wake.ts";
import { createAlarm } from "./alarm.ts";
import { createCrew } from "./crew.ts";
import { alertForKeys } from "./wake-keys.ts";

export interface WakeableKeys extends WakeableJob {
  job: PlannedJob;
  /** One of its keys needs a look this long from now. */
  expect(waitMs: number): void;
}

export interface Polling {
  site: Site;
  lifetime: LongLived;
  everyMs: number;
}

export const DEFAULT_POLL_MS = 2 * SECOND;
// Keys that come due one after another are then started in small groups, and not with a query each.
const MIN_GAP_MS = 20;
// With timers due all the time a job wakes many times a second, and a look for alerts may read a thousand keys.
const ALERT_GAP_MS = 15 * SECOND;

export function wakeableKeys(job: PlannedJob, { site, lifetime, everyMs }: Polling, onLook: OnLook): WakeableKeys {
  const { config } = job;
  const { name } = config;
  const { stopping } = lifetime;
  const host = hostOf(site.store);
  const alarm = createAlarm(host, stopping, MIN_GAP_MS);
  const track = (ended: Promise<void>): void => lifetime.track(name, ended);
  const crew = createCrew(job, site, { stopping, aheadMs: everyMs, expect: alarm.setBy, track });
  let nextAlertsAt = -Infinity;

  async function tell({ alerts, isAllTold }: Alerted, hasFault: boolean): Promise<void> {
    writeAlerts(config, alerts);
    await onLook(job, isAllTold && !hasFault);
  }

  return {
    name,
    job,
    initialDelayMs: config.initialDelay,
    expect: alarm.setBy,
    sleep: alarm.sleep,
    async wake(occasion) {
      const beganAt = Math.max(host.now(), occasion.notBefore ?? -Infinity);
      const waking = { job, site, occasion: { ...occasion, beganAt }, woken: nothingYet() };
      const seen = await runDueTicks(waking);
      const wasBusy = crew.isBusy();
      const isDelayed = host.now() < beganAt;
      if (seen && !isDelayed) await crew.startDue(waking, seen);
      const hasStarted = crew.isBusy();
      const hasFault = "fault" in waking.woken;

      if (!seen) await onLook(job, false);
      else if (host.now() >= nextAlertsAt) {
        nextAlertsAt = host.now() + ALERT_GAP_MS;
        // Only the index tells of a run that hangs, or of keys that wait for the end of the delay.
        await tell(await alertForKeys(job, site, crew.takeNews(), wasBusy || isDelayed ? undefined : seen), hasFault);
      }
      // The runs may have news by the next look for alerts.
      return { waitMs: hasFault ? RETRY_STORE_MS : hasStarted ? ALERT_GAP_MS : Infinity };
    },
    watch: async () => tell(await alertForKeys(job, site, crew.takeNews()), false),
  };
}

/** Never rejects. A store that is down is reported by the jobs' own wake-ups. */
export async function keepPolling(jobs: WakeableKeys[], { site, lifetime, everyMs }: Polling): Promise<void> {
  const host = hostOf(site.store);
  const all = jobs.map(({ job }) => dynamicJobAt(job, site));
  const [any] = all;
  if (!any) return;
  const groups = all.map(groupOfJob);

  const poll = async (): Promise<void> => {
    const { wakeAts, time } = await askIndex(any, (keys, signal) => keys.firstWakeAts(groups, { signal }));
    for (const [at, { expect }] of jobs.entries()) expect((wakeAts[at] ?? Infinity) - time.earliest);
  };
  for (;;) {
    await sleep(host, everyMs, lifetime.stopping);
    if (lifetime.stopping.aborted) return;
    const polled = poll().catch(() => {});
    lifetime.track(any.name, polled);
    await polled;
  }
}

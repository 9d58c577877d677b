// Wakes all of a scheduler's jobs: once for a platform, or for as long as a process lives on.

import { logRuns, writeLog } from "../engine/log.ts";
import { reportError } from "../engine/on-error.ts";
import { keyStoreOf } from "../keys/rows.ts";
import { MINUTE } from "../options/duration.ts";
import { ConfigError } from "../options/errors.ts";
import { hostOf, systemHost } from "../store/host.ts";
import { writeAlerts } from "./alerts.ts";
import type { LongLived, WakeableJob, Waker, WakeUpCall, WakeUpReport } from "./contract.ts";
import type { PlannedJob } from "./job.ts";
import { DEFAULT_POLL_MS, keepPolling, type WakeableKeys, wakeableKeys } from "./keys/long-lived.ts";
import type { OnScheduled } from "./keys/requests.ts";
import { wakeKeys } from "./keys/wake-keys.ts";
import { wakeable } from "./long-lived.ts";
import type { SchedulerConfig } from "./options.ts";
import { pingEachMinute, pingSwitch } from "./ping.ts";
import { openSenders } from "./queue/senders.ts";
import { nothingYet, reportOf } from "./report.ts";
import { createRoom } from "./room.ts";
import { type Place, placeOf, siteOfProcess, siteOfWakeUp } from "./site.ts";
import { checkCanStay, wakeAndStay } from "./stay.ts";
import { type Waking, wakeFixed } from "./wake.ts";
import { betweenWaves, endsWave } from "./waves.ts";

// A prime, so that a list of any length is begun at each of its places in turn.
const STRIDE = 7919;

/** Those that are woken first get the room, so where that may run out, another is first each minute. */
function rotated<T>(all: T[], now: number): T[] {
  const first = (Math.floor(now / MINUTE) * STRIDE) % all.length;
  return [...all.slice(first), ...all.slice(0, first)];
}

function wakeOnce(waking: Waking): Promise<void> {
  const { job, occasion } = waking;
  if (job.planning.isDynamic) return wakeKeys(waking);
  return job.isFrequent && occasion.mayStay ? wakeAndStay(waking) : wakeFixed(waking);
}

async function runDue(
  config: SchedulerConfig,
  jobs: PlannedJob[],
  place: Place,
  call: WakeUpCall,
): Promise<WakeUpReport> {
  const host = hostOf(place.store);
  const site = siteOfWakeUp(
    config,
    place,
    jobs.some(({ planning }) => planning.isDynamic),
  );
  const occasion = { beganAt: host.now(), ...call };
  const senders = openSenders(config, site);
  const wakings = jobs.map((job): Waking => {
    const sender = senders.of(job.config);
    if (sender !== false) return { job, site, occasion, sender, woken: nothingYet() };
    // With no queue to send to, nothing starts. The job is still looked at, so that its alerts are raised.
    return { job, site: { ...site, room: createRoom(() => false) }, occasion, woken: nothingYet() };
  });
  const ends: Promise<void>[] = [];
  for (const waking of jobs.length > site.surePlaces ? rotated(wakings, host.wallNow()) : wakings) {
    ends.push(wakeOnce(waking));
    if (endsWave(ends.length)) await betweenWaves(host);
  }
  await Promise.all(ends);

  const woken = wakings.map(({ woken }) => woken);
  const failed = woken.find((each) => "fault" in each);
  const queueFaults = await Promise.all(senders.faults);
  if (failed || queueFaults.length > 0) {
    // The report is lost with the rejection, and these would not be raised again.
    for (const { alerts } of woken) writeAlerts(config, alerts);
    throw failed ? failed.fault : queueFaults[0];
  }
  if (woken.every(({ isAllTold }) => isAllTold)) await pingSwitch(config, place.env);
  return reportOf(woken);
}

function refuseQueue({ config: { name, queue } }: PlannedJob): void {
  if (!queue) return;
  throw new ConfigError(
    `The job "${name}" has a queue, but startScheduler runs jobs itself. To spread the work, start more processes.`,
  );
}

export function createWaker(config: SchedulerConfig, jobs: PlannedJob[]): Waker & { onScheduled: OnScheduled } {
  // The dynamic jobs that this process keeps waking.
  const listening = new Set<WakeableKeys>();

  async function reportedPlaceOf(env: unknown): Promise<Place> {
    try {
      return placeOf(config, env);
    } catch (error) {
      logRuns({ name: "scheduler", log: config.log }).fail(error, env);
      await reportError(config, systemHost, error);
      throw error;
    }
  }

  function open(place: Place, lifetime: LongLived): WakeableJob[] {
    const site = siteOfProcess(config, place, lifetime.stopping);
    const onLook = pingEachMinute(config, site, jobs.length);
    const fixed = jobs.filter(({ planning }) => !planning.isDynamic).map((job) => wakeable(job, site, onLook));
    const dynamic = jobs.filter(({ planning }) => planning.isDynamic);
    if (!dynamic[0]) return fixed;

    const { pollEveryMs = DEFAULT_POLL_MS } = keyStoreOf({ store: site.store, name: dynamic[0].config.name });
    const polling = { site, lifetime, everyMs: config.pollEvery ?? pollEveryMs };
    const keyed = dynamic.map((job) => wakeableKeys(job, polling, onLook));
    for (const each of keyed) listening.add(each);
    void keepPolling(keyed, polling).then(() => {
      for (const each of keyed) listening.delete(each);
    });
    return [...fixed, ...keyed];
  }

  return {
    config,
    jobs,
    placeOf: reportedPlaceOf,
    hasOnAlert: config.onAlert !== undefined,
    runDue: async (env, call) => runDue(config, jobs, await reportedPlaceOf(env), call),
    open(env) {
      jobs.forEach(refuseQueue);
      const place = placeOf(config, env);
      return { host: hostOf(place.store), jobsFor: (lifetime) => open(place, lifetime) };
    },
    checkCanStay: () => jobs.forEach(checkCanStay),
    onScheduled(job, waitMs) {
      for (const each of listening) if (each.job === job) each.expect(waitMs);
    },
    warn(fields) {
      writeLog("warn", fields, config.log);
    },
  };
}

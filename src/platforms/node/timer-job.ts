// The job of `runOnSchedule`, as a scheduler of one job sees it.

import { isOutage } from "../../engine/asking.ts";
import { openCall } from "../../engine/call.ts";
import { liveLease } from "../../engine/facts.ts";
import { anyJobFormat } from "../../engine/formats/any.ts";
import { logRuns } from "../../engine/log.ts";
import { reportError } from "../../engine/on-error.ts";
import type { Job, Run } from "../../engine/run.ts";
import type { Range } from "../../engine/spans.ts";
import { hull, only } from "../../engine/spans.ts";
import { runTick } from "../../engine/turn.ts";
import { DEFAULT_GUARD_LIMITS } from "../../guard/deliver.ts";
import type { Settings } from "../../guard/options.ts";
import { HOUR } from "../../options/duration.ts";
import type { StoredSchedule } from "../../options/schedule.ts";
import type { WakeableJob, WakeUpCall } from "../../scheduler/contract.ts";
import type { PlannedJob } from "../../scheduler/job.ts";
import { planJob } from "../../scheduler/job.ts";
import { wakeable } from "../../scheduler/long-lived.ts";
import type { JobConfig } from "../../scheduler/options.ts";
import { comingTick } from "../../scheduler/planner/foresee.ts";
import { createRoom } from "../../scheduler/room.ts";
import type { Place } from "../../scheduler/site.ts";
import { delayOf, readSchedule } from "../../schedules/stored.ts";
import { hostOf } from "../../store/host.ts";
import type { Lifetime } from "./lifetime.ts";

type TimerSettings = Omit<Settings, "schedule"> &
  Pick<JobConfig, "initialDelay" | "onAlert" | "onError" | "log"> & { schedule: StoredSchedule | false };

// How long a tick waits for a replica, or for a store that is down.
const MAX_LATE_MS = HOUR;

/** It skips the ticks that come during a run, and retries a failed one only if it has saved work, when the next comes. */
function planTimer(settings: TimerSettings, run: Job<unknown>): PlannedJob {
  const { schedule, missedTicks: catchUp, onStoreError, ...rest } = settings;
  const config: JobConfig = {
    ...DEFAULT_GUARD_LIMITS,
    ...(rest as Pick<JobConfig, "name">),
    run,
    schedule: schedule && [schedule],
    missedTicks: catchUp ? "every" : "skip",
  };
  const planned = planJob(config, 0);
  const { isOff, graceMs, initialDelayMs } = planned.planning;
  const delayMs = delayOf(planned.schedule);
  const retryAt = (_failures: number, endedAt: number): number | undefined =>
    delayMs === undefined ? readSchedule(planned.schedule, 0)?.next(endedAt) : endedAt + delayMs;
  return {
    ...planned,
    planning: {
      wokenBy: "timer",
      missedTicks: config.missedTicks,
      maxAgeMs: catchUp ? catchUp.maxAge : MAX_LATE_MS,
      isOff,
      graceMs,
      initialDelayMs,
    },
    policyFor: (report) => ({
      ...planned.policyFor(report),
      maxRerunAttempts: 1,
      countsFailuresInARow: false,
      retriesOnlySavedWork: !catchUp,
      retryAt,
    }),
  };
}

export function timerJob(settings: TimerSettings, job: Job<unknown>, place: Place, lifetime: Lifetime): WakeableJob {
  let giveUpWaiting = (): void => {};
  const host = hostOf(place.store);
  const planned = planTimer(settings, runJob);
  const { schedule } = planned;
  const woken = wakeable(planned, { ...place, round: {}, room: createRoom(() => true) });
  const delayMs = delayOf(schedule);
  // The first tick that neither the store nor this process has dealt with, as far as this process knows.
  let nextTick = host.wallNow();
  let ranUnguarded: Range | undefined;

  async function runJob(run: Run): Promise<unknown> {
    run.signal.addEventListener("abort", giveUpWaiting);
    try {
      return await job(run);
    } finally {
      nextTick = Math.max(nextTick, delayMs === undefined ? Number(run.tick ?? 0) + 1 : host.wallNow() + delayMs);
    }
  }

  /** Under `onStoreError: "run"`, this machine's clock stands in for the store's. Each tick is tried once. */
  async function runUnguarded(): Promise<void> {
    const now = host.wallNow();
    const tick = delayMs === undefined ? readSchedule(schedule, 0)?.latest(now) : now;
    if (tick === undefined || tick < nextTick) return;
    ranUnguarded = hull(only(tick), ranUnguarded);
    const log = logRuns(settings);
    const onEvent = [log.hear, ...(settings.onEvent ?? [])];
    const call = openCall(
      { ...settings, onEvent, stopper: lifetime },
      planned.policyFor(() => {}),
      anyJobFormat,
    );
    const step = await runTick(call.newTurn(), tick, undefined, runJob);
    await call.close();
    if (step.kind !== "failed") return log.end(undefined);
    log.fail(step.error);
    await reportError(settings, host, step.error);
  }

  async function wake(occasion: WakeUpCall): ReturnType<WakeableJob["wake"]> {
    const result = await woken.wake({ ...occasion, passOver: ranUnguarded });
    const { seen, fault } = result;
    if (seen) {
      nextTick = (seen.state.pausedAt === undefined ? comingTick(seen.state, seen.time) : undefined) ?? Infinity;
      if (!liveLease(seen.state, seen.time)) ranUnguarded = undefined;
    }
    const isDelayed = host.now() < (occasion.notBefore ?? -Infinity);
    if (settings.onStoreError === "run" && isOutage(fault) && !isDelayed) await runUnguarded();
    return result;
  }

  return {
    ...woken,
    // A run that ignores its signal does not stop the schedule. Its lease keeps the next run out for as long as it lasts.
    wake: (occasion) =>
      new Promise((resolve) => {
        giveUpWaiting = () => resolve({ waitMs: 0 });
        lifetime.track(woken.name, wake(occasion).then(resolve));
      }),
  };
}

// Wakes one job at each tick and retry, for as long as the process lives on.

import { MINUTE } from "../../options/duration.ts";
import type { WakeableJob } from "../../scheduler/contract.ts";
import { MIN_SLEEP_MS } from "../../scheduler/long-lived.ts";
import type { Host } from "../../store/host.ts";
import type { Lifetime } from "./lifetime.ts";

// An operator's change is seen within this time. Timers also do not follow a clock that is set.
const MAX_SLEEP_MS = MINUTE;

/** Gives the function that ends it. */
function keepWatching(job: WakeableJob, lifetime: Lifetime, host: Host): () => void {
  let clearTimer = host.after(MAX_SLEEP_MS, watch);
  function watch(): void {
    if (lifetime.stopping.aborted) return;
    clearTimer = host.after(MAX_SLEEP_MS, watch);
    lifetime.track(job.name, job.watch());
  }
  return () => clearTimer();
}

/** One wake-up at a time, so the job never starts while this process's earlier run of it has not settled. */
export async function keepWaking(job: WakeableJob, lifetime: Lifetime, host: Host): Promise<void> {
  // It is woken during the delay too, so that people are told if no process ever lives to the end of it.
  const notBefore = host.now() + (job.initialDelayMs ?? 0);
  for (;;) {
    const woken = job.wake({ longLived: lifetime, notBefore });
    lifetime.track(job.name, woken);
    const stopWatching = keepWatching(job, lifetime, host);
    const { waitMs } = await woken;
    stopWatching();
    if (host.now() < notBefore) await lifetime.sleep(Math.min(notBefore - host.now(), MAX_SLEEP_MS));
    else await (job.sleep ?? lifetime.sleep)(Math.max(MIN_SLEEP_MS, Math.min(waitMs, MAX_SLEEP_MS)));
    if (lifetime.stopping.aborted) return;
  }
}

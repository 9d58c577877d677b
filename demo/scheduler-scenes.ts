// Here no platform sends a tick again. It only wakes an instance, and the scheduler does the rest.

import { setTimeout as sleep } from "node:timers/promises";
import type { Instance } from "./job.ts";
import type { Scene, Stage } from "./scenes.ts";
import { PACE, TENANTS } from "./scheduled-jobs.ts";
import { chargedOnce, deducted } from "./verdicts.ts";
import type { Entry } from "./warehouse.ts";

const WAKE_EVERY_MS = 500;
const MAX_WAKE_UPS = 40;

/** Wakes one instance again and again, until one of its runs has ended in that way. */
async function wakeUntil({ warehouse, wake }: Stage, instance: Instance, end: Entry["type"]): Promise<void> {
  const hasEnded = () => warehouse.entries().some((entry) => entry.instance === instance && entry.type === end);
  for (let wakeUps = 0; wakeUps < MAX_WAKE_UPS && !hasEnded(); wakeUps++) {
    if (wakeUps > 0) await sleep(WAKE_EVERY_MS);
    await wake(instance);
  }
}

/** Wakes instance A, and kills it once the warehouse keeps its run waiting. */
async function killFirstRun({ warehouse, wake, crash }: Stage, waiting: Promise<unknown>): Promise<void> {
  const hasReturned = await Promise.race([waiting.then(() => false), wake("A").then(() => true)]);
  if (hasReturned) throw new Error("Instance A did not start its run.");
  warehouse.record({ type: "killed", instance: "A" });
  await crash("A");
}

export const SCHEDULER_SCENES: Scene[] = [
  {
    job: "service-down",
    title: `Scheduler: the warehouse is down at the tick, which still succeeds (backoff: ${PACE.backoff})`,
    judge: deducted(1),
    async play(stage) {
      stage.warehouse.setDown(true);
      await wakeUntil(stage, "A", "failed");
      await wakeUntil(stage, "B", "failed");
      stage.warehouse.setDown(false);
      await wakeUntil(stage, "C", "succeeded");
      await stage.wake("A");
    },
  },
  {
    job: "killed-run",
    title: `Scheduler: a run is killed, and another instance finishes its tick (lockAtMostFor: ${PACE.lockAtMostFor})`,
    judge: deducted(1),
    async play(stage) {
      await killFirstRun(stage, stage.warehouse.stallNextRun());
      await wakeUntil(stage, "B", "succeeded");
      await stage.wake("C");
    },
  },
  {
    job: "billing",
    title: `Fan-out: ${TENANTS.length} tenants are each charged once, through a kill and an outage`,
    judge: chargedOnce(TENANTS),
    async play(stage) {
      const { warehouse } = stage;
      // In the middle of a batch, so that the next attempt repeats some.
      await killFirstRun(stage, warehouse.hangAfterCharges(75));
      warehouse.goDownAfterCharges(120);
      await wakeUntil(stage, "B", "failed");
      warehouse.setDown(false);
      await wakeUntil(stage, "C", "succeeded");
      await stage.wake("A");
    },
  },
];

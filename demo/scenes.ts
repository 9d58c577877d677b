import { setTimeout as sleep } from "node:timers/promises";
import { INSTANCES, type Instance, JOBS, type JobName } from "./job.ts";
import type { Platform } from "./platforms/platform.ts";
import { deducted, type Verdict } from "./verdicts.ts";
import type { Warehouse } from "./warehouse.ts";

export interface Stage {
  warehouse: Warehouse;
  /** Delivers the scene's first or second tick. */
  deliver(instance: Instance, tick: 1 | 2): Promise<void>;
  /** Wakes the scheduler on that instance. */
  wake(instance: Instance): Promise<void>;
  crash: Platform["crash"];
}

export interface Scene {
  job: JobName;
  title: string;
  /** Whether the warehouse holds what it must at the end. */
  judge(warehouse: Warehouse): Verdict;
  play(stage: Stage): Promise<unknown>;
}

const deliverToAll = ({ deliver }: Stage) => Promise.all(INSTANCES.map((instance) => deliver(instance, 1)));

/** Leaves instance A in the middle of tick 1. */
async function stallFirstRun({ warehouse, deliver }: Stage) {
  const stalled = warehouse.stallNextRun();
  const finished = deliver("A", 1);
  const resume = await Promise.race([stalled, finished]);
  if (typeof resume !== "function") throw new Error("Instance A did not start its run.");
  return { resume, finished };
}

const MAX_RETRIES = 8;
const RETRY_EVERY_MS = 2000;

export const GUARD_SCENES: Scene[] = [
  { job: "unguarded", title: "Unguarded: three instances get the same tick", judge: deducted(3), play: deliverToAll },
  {
    job: "repeated-tick",
    title: "Guarded: the same three deliveries, and a late fourth",
    judge: deducted(1),
    async play(stage) {
      await deliverToAll(stage);
      await stage.deliver("C", 1);
    },
  },
  {
    job: "slow-run",
    title: "A slow run makes the next tick skip",
    judge: deducted(1),
    async play(stage) {
      const { resume, finished } = await stallFirstRun(stage);
      await sleep(500);
      await Promise.all([stage.deliver("B", 2), stage.deliver("C", 2)]);
      await sleep(500);
      resume();
      await finished;
    },
  },
  {
    job: "rapid-rerun",
    title: `A rapid re-run is held (lockAtLeastFor: ${JOBS["rapid-rerun"].lockAtLeastFor})`,
    judge: deducted(1),
    async play({ deliver }) {
      await deliver("A", 1);
      await deliver("B", 2);
    },
  },
  {
    job: "crashed-run",
    title: `A crashed run is taken over when its lease ends (lockAtMostFor: ${JOBS["crashed-run"].lockAtMostFor})`,
    judge: deducted(1),
    async play(stage) {
      const { warehouse, deliver, crash } = stage;
      await stallFirstRun(stage);
      warehouse.record({ type: "killed", instance: "A" });
      await crash("A");
      const isTakenOver = () => warehouse.entries().some(({ type }) => type === "deducted");
      await deliver("B", 1);
      for (let retry = 0; retry < MAX_RETRIES && !isTakenOver(); retry++) {
        await sleep(RETRY_EVERY_MS);
        await deliver("B", 1);
      }
      await deliver("C", 1);
    },
  },
];

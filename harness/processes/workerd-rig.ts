import { createServer } from "node:http";
import { createTableSql } from "../../src/stores/d1.ts";
import { listen } from "../loopback.ts";
import { startWorker } from "../servers/workerd.ts";
import type { Report } from "./subject.ts";
import type { Fault, Plan, Rig } from "./trial.ts";

const CLASS = "FaultyObject";

export const WORKERD_STORES = ["Durable Objects", "D1"] as const;

/** Each contender is a request to one Worker, whose job calls back to this process. */
export async function startWorkerdRig(store: (typeof WORKERD_STORES)[number], { leaseMs }: Plan): Promise<Rig> {
  const jobs = new Map<string, () => Promise<void>>();
  let started = 0;
  const witness = await listen(
    createServer((request, response) => {
      started++;
      // If the job fails, the trial hears of it when it waits for the job.
      const end = (): unknown => response.end();
      jobs
        .get(request.url ?? "")?.()
        .then(end, end);
    }),
  );
  const worker = await startWorker(new URL("worker.ts", import.meta.url), {
    durableObjects: { TICKGUARD: { className: CLASS, useSQLite: true } },
    d1Databases: store === "D1" ? ["DB"] : [],
  });
  if (store === "D1") await (await worker.miniflare.getD1Database("DB")).exec(createTableSql());
  const counts = (resets = 0) => worker.call<{ starts: number; resets: number }>("counts", { resets });
  const deliver: Rig["deliver"] = (_contender, tick, job) => {
    const path = `/${jobs.size}`;
    jobs.set(path, job);
    return worker.call<Report>("deliver", { tick, leaseMs, jobUrl: witness.url + path }).catch(() => "died" as const);
  };

  async function evictBefore(calls: () => Promise<unknown>): Promise<boolean> {
    const { starts } = await counts();
    await worker.miniflare.unsafeEvictDurableObject("fixture", CLASS, { name: "row:default/job/job" });
    await calls();
    return (await counts()).starts > starts;
  }

  const loseReplies: Fault = () => counts(5).then(() => true);
  const faults: Record<typeof store, Rig["faults"]> = {
    "Durable Objects": {
      "eviction, then a takeover": ({ awaitTakeover }) => evictBefore(awaitTakeover),
      "resets after writes": loseReplies,
      "eviction in the job": ({ deliverAgain }) => evictBefore(deliverAgain),
    },
    D1: {
      async "a stall, then a takeover"({ awaitTakeover }) {
        const jobsBefore = started;
        await awaitTakeover();
        return started > jobsBefore;
      },
      "lost replies to writes": loseReplies,
    },
  };

  return {
    ready: async () => {},
    deliver,
    faults: faults[store],
    mended: async () => {},
    droppedReplies: async () => (await counts()).resets,
    async stop() {
      await worker.stop();
      await witness.stop();
    },
  };
}

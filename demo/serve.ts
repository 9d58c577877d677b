import { setTimeout as sleep } from "node:timers/promises";
import { createGuard, type Job, type JobOptions, type Store } from "tickguard";
import { adminHandler } from "tickguard/admin";
import { createLocks } from "tickguard/locks";
import { serveHandler } from "../harness/serve.ts";
import { INSTANCES } from "./job.ts";

const PERIOD_MS = 5000;

export interface Serving {
  url: string;
  token: string;
  stop(): Promise<void>;
}

/** Jobs that between them show each kind of health. Every wait ends when `signal` aborts. */
function liveJobs(store: Store, signal: AbortSignal): [JobOptions, Job<unknown>][] {
  const wait = (ms: number) => sleep(ms, undefined, { signal });
  const work = () => wait(200 + Math.random() * 1500);
  const locks = createLocks({ store, holder: "purge-carts" });
  return [
    [{ name: "billing", key: "globex" }, work],
    [{ name: "billing", key: "acme" }, () => work().then(() => Promise.reject(new Error("The card was declined.")))],
    [{ name: "sync-stock", lockAtMostFor: "10m" }, (run) => (run.lastSucceededTick ? wait(600_000) : work())],
    [{ name: "export-orders" }, (run) => work().then(() => run.checkpoint ?? run.continueLater("page 2"))],
    [{ name: "purge-carts" }, () => locks.withLock("carts", {}, () => wait(PERIOD_MS * 0.8))],
  ];
}

/** Delivers each tick to three instances, and serves the admin page on loopback. */
export async function serveDemo(store: Store): Promise<Serving> {
  const stopping = new AbortController();
  const schedule = { fixedRate: PERIOD_MS };
  const guards = INSTANCES.map((instance) => createGuard({ store, schedule, holder: `instance ${instance}` }));
  const jobs = liveJobs(store, stopping.signal);
  const runs = new Set<Promise<unknown>>();

  function deliver(due: typeof jobs): void {
    const tick = Math.floor(Date.now() / PERIOD_MS) * PERIOD_MS;
    for (const [options, job] of due) {
      // The page is where a failure shows.
      const all = Promise.allSettled(guards.map((guard) => guard.run({ ...options, tick }, job)));
      runs.add(all);
      void all.then(() => runs.delete(all));
    }
  }
  // This one's cron fires once and then stops.
  deliver([...jobs, [{ name: "send-digest" }, () => {}]]);
  const timer = setInterval(deliver, PERIOD_MS, jobs);

  const token = crypto.randomUUID();
  const server = await serveHandler(adminHandler({ store, token, grace: PERIOD_MS * 2 }));
  return {
    url: `${server.url}/`,
    token,
    async stop() {
      clearInterval(timer);
      stopping.abort();
      await Promise.all([server.stop(), ...runs]);
    },
  };
}

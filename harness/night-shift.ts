import { createGuard, type Job, type JobOptions, type Store } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { createLocks } from "tickguard/locks";
import { fakeStore } from "./fake-store.ts";
import { fakeTime } from "./fake-time.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const THREE_AM = Date.parse("2026-01-06T03:00:00Z");

/** How long a run takes, in seconds, or what it does instead. */
type Work = number | "fails" | "hangs" | "continues";

/** A store in which real runs, on fake time, have left a job in each condition by 03:12. The namespace is "prod". */
export async function nightShift(): Promise<Store> {
  const time = fakeTime(THREE_AM - 12 * HOUR);
  const { process } = fakeStore(time);
  const { store, sleep } = process();
  const guard = createGuard({ store, namespace: "prod", holder: "worker-eu-2" });

  const jobFor =
    (work: Work): Job<unknown> =>
    async (run) => {
      await sleep(work === "hangs" ? 1000 * HOUR : (typeof work === "number" ? work : 9) * SECOND);
      if (work === "fails") throw new Error("The job failed.");
      return work === "continues" ? run.continueLater({}) : undefined;
    };
  function plan(options: JobOptions, periodMs: number, lastAt: number, works: Work[]): void {
    for (const [at, work] of works.entries()) {
      const tick = THREE_AM + lastAt - (works.length - 1 - at) * periodMs;
      void sleep(tick - time.now())
        .then(() => guard.run({ ...options, tick }, jobFor(work)))
        .catch(() => {});
    }
  }

  const stock = { name: "sync-stock", schedule: "*/5 * * * *", lockAtMostFor: "30m" };
  plan(stock, 5 * MINUTE, -5 * MINUTE, [41, 38, 44, 40, 52, 47, 66, 95, 150, 240, "hangs"]);
  plan({ name: "send-digest", schedule: "0 * * * *" }, HOUR, -HOUR, [12, 9, 14, 11, 10, 18, 13, 9, 12, 11]);
  const billing = { name: "billing", schedule: "rate(30 minutes)" };
  plan({ ...billing, key: "acme" }, HOUR / 2, 0, [21, 24, 19, "fails", 30, 22, 25, 20, "fails", "fails"]);
  plan({ ...billing, key: "globex" }, HOUR / 2, 0, [8, 11, 9, 14, 8, 10, 12, 9, 8, 10]);
  plan({ name: "purge-carts", schedule: "*/10 * * * *" }, 10 * MINUTE, -20 * MINUTE, [3, 4, 3, 6, 3, 4]);
  const orders = { name: "export-orders", schedule: "*/10 * * * *" };
  plan(orders, 10 * MINUTE, 10 * MINUTE, ["continues", "continues", 30, "continues", "continues", "hangs"]);

  await time.advance(12 * HOUR - 15 * MINUTE);
  await createAdmin({ store, namespace: "prod" }).pause("purge-carts");
  await time.advance(27 * MINUTE - 20 * SECOND);
  for (const holder of ["api-1", "api-3"]) {
    const locks = createLocks({ store, namespace: "prod", holder });
    void locks.withLock("order:8841", { fair: true, waitFor: "1m" }, () => sleep(HOUR)).catch(() => {});
    await time.advance(10 * SECOND);
  }
  return store;
}

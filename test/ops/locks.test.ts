import { createLocks } from "tickguard/locks";
import { expect, test } from "vitest";
import { never, SECOND } from "../support/world.ts";
import { operated } from "./operator.ts";
import { answer, site } from "./site.ts";

/** Takes the lock, or waits for it, and keeps it. */
async function take(w, holder, options = {}, name = "order") {
  const taker = {};
  createLocks({ store: w.process().store, holder })
    .withLock(name, options, (lock) => never(Object.assign(taker, { lock })))
    .catch(() => {});
  await w.time.advance(SECOND);
  return taker;
}

test("a lock shows its holder and its queue, and forcing it free lets the next in line in", async () => {
  const w = operated();
  const a = await take(w, "A", { fair: true });
  const b = await take(w, "B", { fair: true, waitFor: "1m" });
  const { fence } = a.lock;
  expect(await Array.fromAsync(w.admin.listLocks())).toMatchObject([
    { name: "order", state: "held", holders: [{ holder: "A", fence }], waiters: [{ holder: "B" }] },
  ]);
  expect(await w.admin.releaseLock("order", { fence })).toMatchObject({ state: "free" });
  await w.time.advance(20 * SECOND);
  expect(a.lock.signal.aborted).toBe(true);
  expect(b.lock.fence).toBeGreaterThan(fence);
  await expect(w.admin.releaseLock("order", { fence })).rejects.toMatchObject({ reason: "replaced" });
  expect((await w.admin.lockStatus("order")).holders).toMatchObject([{ holder: "B" }]);
});

test("of several readers only the one with the fence is released, also if the reply is lost", async () => {
  const w = operated();
  const { lock } = await take(w, "A", { mode: "read" }, 42);
  await take(w, "B", { mode: "read" }, 42);
  w.link.failNext(undefined, "lost-reply");
  const { holders } = await w.time.finish(w.admin.releaseLock(42, { fence: lock.fence }));
  expect(holders).toMatchObject([{ holder: "B" }]);
});

test("a listing leaves out free locks and jobs, and shows a row that it cannot read", async () => {
  const w = operated();
  await w.attempt();
  await createLocks({ store: w.process().store }).withLock("done", {}, () => {});
  await w.rows.swap("default/lock/odd", undefined, { rev: "1", state: "?" });
  expect(await Array.fromAsync(w.admin.listLocks())).toMatchObject([{ name: "odd", state: "unknown" }]);
  expect(await w.admin.lockStatus("done")).toMatchObject({ state: "free" });
  await expect(w.admin.releaseLock("dnoe", { fence: 1 })).rejects.toMatchObject({ reason: "unknown" });
});

test("the JSON routes list a lock, show it and force it free", async () => {
  const w = operated();
  const { json, post } = site({ store: w.link.store });
  const { fence } = (await take(w, "A")).lock;
  expect(await json("/api/locks")).toMatchObject({ locks: [{ name: "order", holders: [{ fence }] }] });
  expect((await post("/api/release-lock", { name: "order", fence: fence + 1 })).status).toBe(409);
  expect(await answer(post("/api/release-lock", { name: "order", fence }))).toMatchObject({ status: 200 });
  expect(await json("/api/lock-status?name=order")).toMatchObject({ state: "free" });
});

test("behind many free locks the page says that it stopped reading, and finds a held one by name", async () => {
  const w = operated();
  const locks = createLocks({ store: w.process().store });
  for (let at = 0; at < 300; at++) await locks.withLock(`free-${at}`, {}, () => {});
  await take(w, "the holder");
  const { get } = site({ store: w.link.store, maxJobs: 100 });
  expect(await (await get("/?view=locks")).text()).toMatch(/more than this page reads/);
  expect(await (await get("/?name=order")).text()).toMatch(/the holder/);
});

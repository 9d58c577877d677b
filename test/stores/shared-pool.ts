import { setTimeout as sleep } from "node:timers/promises";
import { createLocks } from "tickguard/locks";
import { expect, onTestFinished, test, vi } from "vitest";
import { failureOf, patientGuard } from "./over-tcp.ts";

/**
 * What a store must do on a pool that its jobs use too. `open(size)` gives `{ store, take, inUse, breakAll, close }`.
 * `take` checks out a connection with a transaction open, and gives `{ transaction, commit }`.
 */
export function sharesItsPool(open) {
  function poolOf(size) {
    const opened = open(size);
    onTestFinished(opened.close);
    const renewals = new Map();
    const onEvent = ({ type, name }) => type === "lock-renewed" && renewals.set(name, (renewals.get(name) ?? 0) + 1);
    const locks = createLocks({ store: opened.store, namespace: crypto.randomUUID(), heartbeat: "2s", onEvent });
    return { ...opened, locks, renewals };
  }
  const until = (condition) => vi.waitUntil(condition, 30_000);

  test("leases are renewed while their holders' transactions want more connections than the pool has", async () => {
    const { locks, renewals, take, inUse } = poolOf(3);
    const names = ["a", "b", "c", "d", "e"];
    async function work({ signal }) {
      const { commit } = await take();
      await until(() => renewals.size === names.length).finally(commit);
      return signal.aborted;
    }
    expect(await Promise.all(names.map((name) => locks.withLock(name, work)))).toEqual(names.map(() => false));
    await until(() => inUse() === 0);
  });

  test("so are the leases of jobs", async () => {
    const { store, take } = poolOf(3);
    const [keys, renewed] = [[1, 2, 3, 4, 5], new Set()];
    const onEvent = ({ type, key }) => type === "renewed" && renewed.add(key);
    const guard = patientGuard(store, { namespace: crypto.randomUUID(), heartbeat: "2s", onEvent });
    async function job() {
      const { commit } = await take();
      await until(() => renewed.size === keys.length).finally(commit);
    }
    const outcomes = await Promise.all(keys.map((key) => guard.run({ name: "a", key }, job)));
    expect(outcomes.map(({ lease }) => lease)).toEqual(keys.map(() => "released"));
  });

  test("a swap of a row that a transaction holds does not keep the renewals from their connection", async () => {
    const { store, locks, renewals, take } = poolOf(2);
    const [key, first] = [crypto.randomUUID(), { rev: "first", state: "{}" }];
    await store.swap(key, undefined, first);
    await locks.withLock("a", async () => {
      const { transaction, commit } = await take();
      await store.swapIn(transaction, key, first, { rev: "committed", state: "{}" });
      const blocked = store.swap(key, "first", { rev: "late", state: "{}" });
      await until(() => renewals.has("a")).finally(commit);
      expect((await blocked).row.rev).toBe("committed");
    });
  });

  test("a kept connection that breaks is replaced", async () => {
    const { locks, renewals, take, inUse, breakAll } = poolOf(2);
    await locks.withLock("a", async () => {
      await until(() => renewals.has("a"));
      await breakAll();
      await until(() => renewals.get("a") > 1 && inUse() === 1);
      const { commit } = await take();
      const before = renewals.get("a");
      await until(() => renewals.get("a") > before).finally(commit);
    });
  });

  test.for([
    ["with no heartbeat", 3, false],
    // So long that no renewal is using the connection.
    ["on a pool of one", 1, "20s"],
  ])("no connection is kept %s", async ([, size, heartbeat]) => {
    const { locks, inUse } = poolOf(size);
    expect(await locks.withLock("a", { heartbeat }, () => sleep(50).then(inUse))).toBe(0);
  });

  test("a call that finds the pool full says so", async () => {
    const { store, take } = poolOf(2);
    const taken = [await take(), await take()];
    const error = await failureOf(store, { storeTimeout: 200 });
    for (const { commit } of taken) await commit();
    expect(error.message).toContain("Its pool is full: all 2 connections are in use. Lower concurrency");
  });
}

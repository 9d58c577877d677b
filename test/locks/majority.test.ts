import { ConfigError, StoreError } from "tickguard";
import { createLocks } from "tickguard/locks";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { DAY, HOUR, MINUTE, never, SECOND } from "../support/world.ts";
import { KEY, lockWorld, rising, times } from "./support.ts";

const FOREVER = Number.POSITIVE_INFINITY;
const holdersOn = (w) => Promise.all(times(3, async (at) => (await w.state(KEY, at))?.holders.length ?? 0));

/** A process that cannot reach these stores. */
function cutOff(w, stores, fault = OUTAGE) {
  const p = w.process();
  for (const at of stores) p.links[at].failFor(FOREVER, fault);
  return p;
}

describe("a lock on three stores", () => {
  test("is taken on all three, with one fence, in four round trips", async () => {
    const w = lockWorld({ stores: 3, aheadMs: [0, 500, -500] });
    const p = w.process();
    const [fence, states] = await w.finish(
      p.withLock("a", async (lock) => {
        await p.sleep(1);
        await lock.assertHeld();
        return [lock.fence, await Promise.all(times(3, (at) => w.state(KEY, at)))];
      }),
    );
    expect(states).toMatchObject(times(3, () => ({ holders: [{ fence }] })));
    expect(p.methods()).toEqual(["read", "swap", "swap", "read", "swap"]);
    expect(await holdersOn(w)).toEqual([0, 0, 0]);
  });

  test.each([OUTAGE, "lost-request"])("is not slowed by one store with the fault %o", async (fault) => {
    const w = lockWorld({ stores: 3 });
    const p = cutOff(w, [0], fault);
    const outcome = await w.finish(p.tryWithLock("a", (lock) => p.sleep(2 * MINUTE).then(lock.assertHeld)));
    expect([outcome.lease, w.now(), p.timers()]).toEqual(["released", 2 * MINUTE, 0]);
  });

  test("outlives a store that hangs while it is held, and waits for that one only briefly", async () => {
    const w = lockWorld({ stores: 3 });
    const p = w.process();
    p.links[2].failFor(FOREVER, { requestMs: 50 });
    const outcome = p.tryWithLock("a", async ({ signal }) => {
      await p.sleep(SECOND);
      p.links[0].failFor(FOREVER, "lost-request");
      await p.sleep(2 * MINUTE);
      return signal.aborted;
    });
    expect(await w.finish(outcome)).toEqual({ status: "ran", value: false, lease: "released" });
    expect(w.now()).toBeLessThan(2 * MINUTE + 1500);
  });

  test("is a StoreError with two down, and is lost when two fail while it is held", async () => {
    const w = lockWorld({ stores: 3 });
    const error = await w.failure(cutOff(w, [0, 2]).holdFor(0, { waitFor: "1h" }));
    expect(error).toBeInstanceOf(StoreError);
    expect(error.message).toMatch(/2 of 3 stores failed/);

    const p = w.process();
    const outcome = p.tryWithLock("a", async ({ signal }) => {
      for (const at of [0, 1]) p.links[at].failFor(FOREVER, OUTAGE);
      await p.sleep(29 * SECOND);
      const { aborted } = signal;
      await p.sleep(2 * SECOND);
      return aborted;
    });
    expect(await w.finish(outcome)).toEqual({ status: "ran", value: true, lease: "lost" });
  });

  test("keeps a waiter from writing to the store that the holder lacks, and from waiting on a hung one", async () => {
    const w = lockWorld({ stores: 3 });
    const first = cutOff(w, [2]).holdFor(10 * SECOND);
    await w.time.advance(0);
    const p = w.process();
    expect(await w.finish(p.tryWithLock("a", { waitFor: "1s" }, () => 1))).toMatchObject({ reason: "held" });
    expect(p.links.flatMap(({ calls }) => calls).filter(({ method }) => method === "swap")).toEqual([]);

    expect((await w.finish(cutOff(w, [0], "lost-request").tryWithLock("a", () => 1))).status).toBe("busy");
    expect(w.now()).toBeLessThan(5 * SECOND);
    await w.finish(first);
  });

  test("undoes a split vote, and one of the callers then wins", async () => {
    const w = lockWorld({ stores: 3 });
    const outcomes = times(3, (own) => {
      const p = w.process();
      for (const [at, link] of p.links.entries()) {
        link.failNext({}, { requestMs: at === own ? 1 : 2 });
        link.failFor(FOREVER, { requestMs: 5 });
      }
      return p.tryWithLock("a", () => p.sleep(10 * SECOND));
    });
    await w.time.advance(1);
    expect(await holdersOn(w)).toEqual([1, 1, 1]);
    await w.time.advance(6);
    expect(await holdersOn(w)).toEqual([0, 0, 0]);
    expect((await w.all(outcomes)).map(({ status }) => status).sort()).toEqual(["busy", "busy", "ran"]);
  });

  test("leaves no lease on a slow store once the work is done, or once the wait is aborted", async () => {
    const w = lockWorld({ stores: 3 });
    const p = w.process();
    p.links[2].failNext(undefined, { requestMs: SECOND });
    await w.finish(p.holdFor(10));
    for (const link of p.links) link.failNext(undefined, { requestMs: SECOND });
    const stop = new AbortController();
    void w.time.sleep(10).then(() => stop.abort("enough"));
    expect(await w.failure(p.holdFor(0, { signal: stop.signal }))).toBe("enough");
    await w.time.advance(2 * SECOND);
    expect(await holdersOn(w)).toEqual([0, 0, 0]);
  });

  test("excludes contenders that each reach a different pair of stores", async () => {
    const w = lockWorld({ stores: 3 });
    const runs = await w.all(
      times(12, (index) => {
        const p = cutOff(w, [index % 3], "lost-request");
        p.links[(index + 1) % 3].failFor(FOREVER, { requestMs: index, replyMs: 3 });
        return p.holdFor(100, { waitFor: "1m" });
      }),
    );
    runs.sort((a, b) => a.at - b.at);
    expect(rising(runs.map(({ at }, index) => at - 99 * index))).toBe(true);
    expect(rising(runs.map((fence) => fence.fence))).toBe(true);
  });

  test.each([{ permits: 2 }, { fair: true }, { mode: "read" }])("refuses %o", async (options) => {
    const p = lockWorld({ stores: 3 }).process();
    await expect(p.holdFor(0, options)).rejects.toBeInstanceOf(ConfigError);
    expect(() => createLocks({ stores: p.links.map(({ store }) => store), fair: true })).toThrow(/needs one store/);
    expect(p.calls).toEqual([]);
  });
});

describe("the fence of a majority", () => {
  test("rises from a dead holder to one that cannot reach the store with the fast clock", async () => {
    const w = lockWorld({ stores: 3, aheadMs: [DAY, 0, 0] });
    const dead = cutOff(w, [2]);
    const first = new Promise((resolve) => dead.withLock("a", ({ fence }) => never(resolve(fence))));
    const fence = await w.finish(first);
    dead.crash();
    expect((await w.finish(cutOff(w, [0]).holdFor(0, { waitFor: "1m" }))).fence).toBeGreaterThan(fence);
  });

  test("rises after retainFor has passed on the stores with the slow clocks", async () => {
    const w = lockWorld({ stores: 3, aheadMs: [DAY, 0, 0] });
    const { fence } = await w.finish(cutOff(w, [2]).holdFor(0));
    await w.time.advance(2 * HOUR);
    expect((await w.finish(cutOff(w, [0]).holdFor(0))).fence).toBeGreaterThan(fence);
  });

  test("rises when another caller had the lock between a slow caller's votes", async () => {
    const w = lockWorld({ stores: 3 });
    const options = { lockAtMostFor: "5s", waitFor: "1m" };
    const slow = w.process({ storeTimeout: "10m" });
    // Its first vote expires before its second, and its third is cast after the other caller has come and gone.
    slow.links[0].failNext(undefined, undefined, { requestMs: 4 * SECOND });
    slow.links[1].failFor(3 * SECOND, OUTAGE);
    slow.links[2].failNext(undefined, { requestMs: 7 * SECOND });
    const late = slow.holdFor(0, options);
    await w.time.advance(5500);
    const between = await w.finish(w.process().holdFor(0, options));
    const { at, fence } = await w.finish(late);
    expect(at).toBeGreaterThan(between.at);
    expect(fence).toBeGreaterThan(between.fence);
  });
});

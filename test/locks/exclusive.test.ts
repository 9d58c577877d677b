import { ConfigError, LeaseLostError, StoreError } from "tickguard";
import { createLocks, LockTimeoutError } from "tickguard/locks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { describeLock, forceLockFree } from "../../src/locks/operate.ts";
import { HOUR, MINUTE, never, SECOND } from "../support/world.ts";
import { KEY, lockWorld, rising } from "./support.ts";

describe("a free lock", () => {
  test("costs a read and two swaps, and gives the function's value", async () => {
    const w = lockWorld();
    const p = w.process();
    expect(await w.finish(p.withLock("a", () => 7))).toBe(7);
    expect(p.methods()).toEqual(["read", "swap", "swap"]);
  });

  test("is stored in the documented format", async () => {
    const w = lockWorld();
    const held = await w.finish(w.process({ holder: "web-1" }).withLock("a", () => w.state()));
    const fence = NOON * 1000;
    const lease = { token: expect.any(String), holder: "web-1", mode: "write", fence, startedAt: NOON };
    const free = { tickguard: 1, fence, lostBelow: fence, permits: 1, holders: [], waiters: [] };
    expect(held).toEqual({ ...free, holders: [{ ...lease, expiresAt: NOON + 30 * SECOND }] });
    expect(await w.state()).toEqual(free);
  });

  test("is cleaned up after an hour, and the fence rises across modes and past the clean-up", async () => {
    const w = lockWorld();
    const fences = [];
    const take = async (options) => fences.push((await w.finish(w.process().holdFor(0, options))).fence);
    for (const options of [{}, { mode: "read" }, { permits: 3 }, { fair: true }, {}]) await take(options);
    await w.time.advance(HOUR - SECOND);
    expect(await w.state()).not.toBeNull();
    await w.time.advance(2 * SECOND);
    expect(await w.state()).toBeNull();
    await take();
    expect(rising(fences)).toBe(true);
  });

  test("keeps fields that it does not know, and leaves a foreign row alone", async () => {
    const w = lockWorld();
    const state = { tickguard: 1, fence: 5, lostBelow: 0, permits: 1, holders: [], waiters: [], later: 1 };
    await w.rows.swap(KEY, undefined, { rev: "r", state: JSON.stringify(state) });
    await w.rows.swap("default/lock/b", undefined, { rev: "r", state: '{"tickguard":1,"fence":0,"runs":[]}' });
    await w.finish(w.process().holdFor(0));
    expect((await w.state()).later).toBe(1);
    expect(await w.failure(w.process().holdFor(0, {}, "b"))).toMatchObject({ kind: "unreadable" });
  });

  test("is held by a handle until that is disposed of, once", async () => {
    const w = lockWorld();
    const p = w.process();
    const handle = await w.finish(p.acquire("a"));
    expect((await w.finish(p.tryWithLock("a", () => 1))).status).toBe("busy");
    await w.finish(handle[Symbol.asyncDispose]());
    const calls = p.calls.length;
    expect(await handle.release()).toBe("released");
    expect(await w.failure(handle.assertHeld())).toBeInstanceOf(LeaseLostError);
    expect(p.calls).toHaveLength(calls);
    expect(p.types()).not.toContain("lock-lost");
  });
});

describe("a busy lock", () => {
  test("is an error that names the holder, or a value, for one read", async () => {
    const w = lockWorld();
    const first = w.process({ holder: "web-1" }).holdFor(SECOND);
    await w.time.advance(0);
    const p = w.process();
    const error = await w.failure(p.withLock("a", expect.unreachable));
    expect(error).toBeInstanceOf(LockTimeoutError);
    expect(error.message).toMatch(/lock "a" is held by web-1 \(fence \d+, until 2026-01-05T12:00:30/);
    expect(p.methods()).toEqual(["read"]);
    expect(await w.finish(p.tryWithLock("a", expect.unreachable))).toEqual(error.busy);
    await w.finish(first);
  });

  test("gives events with the time waited, the time held and the family", async () => {
    const w = lockWorld();
    const first = w.process().holdFor(SECOND);
    await w.time.advance(0);
    const p = w.process({ family: "order" });
    await w.failure(p.holdFor(0, { waitFor: 100 }));
    const [, { at, fence }] = await w.all([first, p.holdFor(12 * SECOND, { waitFor: "5s" })]);
    const source = { namespace: "default", name: "a", family: "order", mode: "write" };
    expect(p.events).toMatchObject([
      { ...source, type: "lock-busy", reason: "held", waitedMs: 100 },
      { ...source, type: "lock-acquired", waitedMs: at - 100, fence },
      { ...source, type: "lock-renewed" },
      { ...source, type: "lock-released", waitedMs: at - 100, heldMs: 12 * SECOND, lease: "released" },
    ]);
  });
});

describe.each([0, 1000])("the watchdog, on a clock %i ms wide,", (widthMs) => {
  test("keeps the lock up to lockAtMostFor, and aborts the signal before another gets it", async () => {
    const w = lockWorld({ widthMs });
    const p = w.process();
    let abortedAt = 0;
    const first = p.tryWithLock("a", { lockAtMostFor: "2m" }, ({ signal }) => {
      signal.addEventListener("abort", () => {
        abortedAt = w.now();
      });
      return p.sleep(3 * MINUTE).then(() => "mine");
    });
    await w.time.advance(0);
    const { at } = await w.finish(w.process().holdFor(0, { waitFor: "1h" }));
    expect(abortedAt).toBeGreaterThan(115 * SECOND);
    expect(abortedAt).toBeLessThan(2 * MINUTE);
    expect(at).toBeGreaterThanOrEqual(2 * MINUTE);
    expect(await w.finish(first)).toEqual({ status: "ran", value: "mine", lease: "lost" });
  });

  test.each([
    [{ lockAtMostFor: "10m" }, 30 * SECOND],
    [{ lockAtMostFor: "1m", heartbeat: false }, MINUTE],
  ])("frees a dead holder's lock with %o after %i ms", async (options, ms) => {
    const w = lockWorld({ widthMs });
    const p = w.process();
    void p.withLock("a", options, never);
    await w.time.advance(0);
    p.crash();
    const { at } = await w.finish(w.process().holdFor(0, { waitFor: "1h" }));
    expect(at).toBeGreaterThanOrEqual(ms);
    expect(at).toBeLessThanOrEqual(ms + widthMs + 500);
  });
});

describe("the function's own result", () => {
  test("reaches the caller when the release fails and a listener throws", async () => {
    const w = lockWorld();
    const p = w.process({ onEvent: () => Promise.reject(new Error("listener")) });
    const mine = new Error("mine");
    const breaking = (end) => () => {
      p.failFor(5 * SECOND, OUTAGE);
      return end();
    };
    const returns = breaking(() => 7);
    expect(await w.finish(p.tryWithLock("a", returns))).toEqual({ status: "ran", value: 7, lease: "unconfirmed" });
    const throws = breaking(() => Promise.reject(mine));
    expect(await w.failure(p.withLock("b", throws))).toBe(mine);
  });

  test("reaches the caller of a lost lock, with a warning where nobody listens", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const w = lockWorld();
    const p = w.process({ onEvent: undefined });
    const value = p.withLock("a", ({ fence }) => forceLockFree({ store: p.store }, "a", fence).then(() => 7));
    expect(await w.finish(value)).toBe(7);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/lock "a" \(fence \d+\) was lost/)]]);
  });

  test("comes with a lost lock when the store was away for the whole lease", async () => {
    const w = lockWorld();
    const p = w.process();
    const outcome = p.tryWithLock("a", () => {
      p.failFor(HOUR, OUTAGE);
      return p.sleep(31 * SECOND);
    });
    expect((await w.finish(outcome)).lease).toBe("lost");
    expect(p.types().filter((type) => type === "lock-lost")).toHaveLength(1);
  });

  test("comes with a lost lock when the row was deleted and made again", async () => {
    const w = lockWorld();
    const outcome = w.process().tryWithLock("a", async () => {
      await w.rows.swap(KEY, (await w.rows.read(KEY)).row.rev, { rev: "r", state: "", deleteAt: 1 });
      await w.time.sleep(SECOND);
    });
    await w.time.advance(10);
    await w.finish(w.process().holdFor(0));
    expect((await w.finish(outcome)).lease).toBe("lost");
  });
});

describe("a store fault", () => {
  test("is a StoreError within storeTimeout for each of a process's callers, however long they would wait", async () => {
    const w = lockWorld();
    const p = w.process();
    p.failFor(HOUR, "lost-request");
    const errors = await w.all(Array.from({ length: 20 }, () => p.holdFor(0, { waitFor: "1h" }).catch((e) => e)));
    expect(errors.every((error) => error instanceof StoreError)).toBe(true);
    expect(w.now()).toBe(5 * SECOND);
  });

  test("that loses the reply to a grant costs nothing, although another caller wrote since", async () => {
    const w = lockWorld();
    const p = w.process();
    p.failNext(undefined, "lost-reply");
    const first = p.withLock("a", { permits: 2 }, () => w.state());
    await w.time.advance(10);
    await w.finish(w.process().holdFor(0, { permits: 2 }));
    expect((await w.finish(first)).holders).toMatchObject([{ fence: NOON * 1000 }]);
  });

  test("that loses the reply to a release neither frees the next holder nor reports a loss", async () => {
    const w = lockWorld();
    const p = w.process();
    p.failNext(undefined, undefined, "lost-reply");
    const first = p.tryWithLock("a", () => 1);
    await w.time.advance(10);
    const second = w.process().tryWithLock("a", () => w.time.sleep(5 * SECOND));
    expect(await w.all([first, second])).toMatchObject([{ lease: "released" }, { lease: "released" }]);
  });

  test("that delays a grant past its lease does not start the work on it", async () => {
    const w = lockWorld();
    const p = w.process();
    p.failNext(undefined, { replyMs: 1100 });
    const seen = p.withLock("a", { lockAtMostFor: "1s" }, async ({ signal }) => [signal.aborted, await w.state()]);
    expect(await w.finish(seen)).toMatchObject([false, { holders: [{ expiresAt: NOON + 2100 }] }]);
  });
});

describe("an operator", () => {
  test("sees the holders and the queue, and frees only the holder whose fence it saw", async () => {
    const w = lockWorld();
    const look = async () => describeLock(await w.state(), (await w.rows.read(KEY)).time);
    const admin = w.process();
    const stuck = w.process({ holder: "stuck" });
    const first = stuck.tryWithLock("a", ({ signal }) => new Promise((end) => signal.addEventListener("abort", end)));
    await w.time.advance(5);
    const second = w.process({ holder: "next" }).holdFor(MINUTE, { fair: true, waitFor: "1m" });
    await w.time.advance(5);
    const seen = await look();
    const holder = { holder: "stuck", mode: "write", fence: NOON * 1000, startedAt: new Date(NOON) };
    expect(seen).toEqual({
      mode: "write",
      permits: 1,
      fence: NOON * 1000,
      holders: [{ ...holder, expiresAt: new Date(NOON + 30 * SECOND) }],
      waiters: [{ holder: "next", mode: "write", startedAt: new Date(NOON + 5) }],
    });

    admin.failNext(undefined, "lost-reply");
    const force = () => w.finish(forceLockFree({ store: admin.store }, "a", seen.fence));
    expect((await force()).freed).toMatchObject(holder);
    expect(await force()).toMatchObject({ freed: undefined, lock: { holders: [{ holder: "next" }] } });
    expect((await w.finish(first)).lease).toBe("lost");
    await w.finish(second);
    expect(await look()).toMatchObject({ mode: undefined, holders: [] });
  });
});

describe("input", () => {
  test.each([
    ["", {}, /name must be text/],
    [undefined, {}, /name must be text/],
    [1.5, {}, /name must be text/],
    ["x".repeat(257), {}, /1 to 256 bytes/],
    [[], {}, /1 to 100/],
    [Array.from({ length: 101 }, (_, at) => at), {}, /1 to 100/],
    [["a", null], {}, /name must be text/],
    ["a", "5s", /options must be an object/],
    ["a", { wait: "5s" }, /Unknown option "wait"/],
    ["a", { waitFor: -1 }, /waitFor must be a duration/],
    ["a", { permits: 0 }, /permits must be a whole number/],
    ["a", { permits: 129 }, /at most 128/],
    ["a", { permits: 2, mode: "read" }, /permits cannot go with/],
    ["a", { mode: "shared" }, /"read" or "write"/],
    ["a", { signal: new AbortController() }, /an AbortSignal/],
    ["a", { abortBefore: "25s", lockAtMostFor: "25s" }, /below lockAtMostFor/],
  ])("that is wrong is refused before any store call: case %#", async (name, options, message) => {
    const p = lockWorld().process();
    const error = await p.withLock(name, options, expect.unreachable).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toMatch(message);
    expect(p.calls).toEqual([]);
  });

  test("without a store, with two kinds of store or without a function is refused", async () => {
    const { store, withLock } = lockWorld().process();
    expect(() => createLocks({})).toThrow(/store must be a store/);
    expect(() => createLocks({ stores: [store, store, store] })).toThrow(/3 to 9 different stores/);
    expect(() => createLocks({ store, stores: [store, { ...store }, { ...store }] })).toThrow(/not both/);
    await expect(withLock("a", {})).rejects.toThrow(/last argument must be a function/);
  });

  test("as people type it means the same lock", async () => {
    const w = lockWorld();
    const first = w.process().holdFor(10, { mode: " WRITE ", permits: "1", fair: "TRUE" }, 42);
    await w.time.advance(0);
    expect(await w.finish(w.process().tryWithLock(42n, expect.unreachable))).toMatchObject({
      reason: "held",
      name: "42",
    });
    expect((await w.finish(w.process().holdFor(0, { waitFor: "1 Second" }, " 42 "))).at).toBeGreaterThanOrEqual(10);
    await first;
  });
});

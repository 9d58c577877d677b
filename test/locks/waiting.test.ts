import { ConfigError, StoreError } from "tickguard";
import { createLocks, LockTimeoutError } from "tickguard/locks";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { HOUR, MINUTE, never, SECOND } from "../support/world.ts";
import { KEY, lockWorld, rising, times } from "./support.ts";

const patient = { waitFor: "1h" };
const fair = { ...patient, fair: true };
const read = { ...patient, mode: "read" };

describe("a waiter", () => {
  test("only reads, less and less often, out of step with others, and gives up on time", async () => {
    const w = lockWorld();
    const first = w.process().holdFor(MINUTE);
    await w.time.advance(0);
    const waiters = times(8, () => w.process());
    const failures = waiters.map((p) => p.holdFor(0, { waitFor: "20s" }).catch((error) => error));
    for (const error of await w.all(failures)) expect(error).toBeInstanceOf(LockTimeoutError);
    expect(w.now()).toBe(20 * SECOND);
    expect(new Set(waiters.flatMap((p) => p.methods()))).toEqual(new Set(["read"]));
    expect(Math.max(...waiters.map((p) => p.calls.length))).toBeLessThan(120);
    expect(new Set(waiters.map((p) => p.calls.length)).size).toBeGreaterThan(1);
    await w.finish(first);
  });

  test("that loses every swap for longer than storeTimeout is busy, not a StoreError", async () => {
    const w = lockWorld();
    await w.finish(w.process().holdFor(0));
    const p = w.process();
    p.failFor(HOUR, { requestMs: 300 });
    const rival = w.process();
    const churn = (async () => {
      while (w.now() < 30 * SECOND) await rival.holdFor(0).then(() => rival.sleep(100));
    })();
    expect(await w.finish(p.tryWithLock("a", () => 1))).toMatchObject({ status: "busy", reason: "contended" });
    expect(w.now()).toBeLessThan(6 * SECOND);
    const [{ at }] = await w.all([p.holdFor(0, patient), churn]);
    expect(at).toBeGreaterThan(29 * SECOND);
    expect(p.types()).not.toContain("lock-store-error");
  });

  test("whose release loses every swap for longer than storeTimeout still frees its permit", async () => {
    const w = lockWorld();
    const p = w.process();
    const rival = w.process();
    const mine = p.tryWithLock("a", { permits: 2 }, () => p.failFor(HOUR, { requestMs: 300 }));
    await w.time.advance(0);
    const churn = (async () => {
      while (w.now() < 8 * SECOND) await rival.holdFor(100, { permits: 2 });
    })();
    expect((await w.all([mine, churn]))[0].lease).toBe("released");
    expect((await w.state()).holders).toEqual([]);
  });
});

describe("one process's callers", () => {
  test.each([{}, { fair: true }, { mode: "read" }, { permits: 10 }])("share their swaps with %o", async (options) => {
    const w = lockWorld();
    const p = w.process();
    p.failFor(HOUR, { requestMs: 2, replyMs: 2 });
    const runs = await w.all(times(100, () => p.holdFor(20, { ...patient, ...options })));
    expect(new Set(runs.map(({ fence }) => fence)).size).toBe(100);
    // Each on its own would lose a swap to every caller before it: about 5,000 in all.
    expect(p.methods().filter((method) => method === "swap").length).toBeLessThan(450);
    expect(p.calls.length).toBeLessThan(1000);
  });

  test("exclude each other, and hand the lock on without a pause, also across createLocks calls", async () => {
    const w = lockWorld();
    const p = w.process();
    const starts = await w.all(
      times(5, () =>
        createLocks({ store: p.store }).withLock("a", patient, async () => {
          const at = w.now();
          await p.sleep(SECOND);
          return at;
        }),
      ),
    );
    expect(starts).toEqual([0, 1000, 2000, 3000, 4000]);
  });

  test("that do not wait share one read of a busy lock, but never one from before they came", async () => {
    const w = lockWorld();
    const handle = await w.finish(w.process().acquire("a"));
    const p = w.process();
    p.failFor(HOUR, { replyMs: 10 });
    const outcomes = await w.all(times(100, () => p.tryWithLock("a", () => 1)));
    expect(outcomes.filter(({ status }) => status === "busy")).toHaveLength(100);
    expect(p.calls.length).toBeLessThanOrEqual(2);

    const early = p.tryWithLock("a", () => 1);
    await w.time.advance(5);
    await handle.release();
    expect(await w.all([early, p.tryWithLock("a", () => 1)])).toMatchObject([{ status: "busy" }, { status: "ran" }]);
  });
});

describe("a waiter that gives up", () => {
  test.each([
    ["times out", { waitFor: 50 }],
    ["is aborted", { waitFor: "1h" }],
  ])("leaves no place in the queue when it %s", async (_, options) => {
    const w = lockWorld();
    const handle = await w.finish(w.process().acquire("a"));
    const stop = new AbortController();
    const p = w.process();
    const failure = p.holdFor(0, { ...options, fair: true, signal: stop.signal }).catch((error) => error);
    await w.time.advance(40);
    expect((await w.state()).waiters).toHaveLength(1);
    await w.time.advance(60);
    stop.abort("enough");
    expect(await w.finish(failure)).toEqual(options.waitFor === 50 ? expect.any(LockTimeoutError) : "enough");
    expect([w.now(), p.timers(), (await w.state()).waiters]).toEqual([100, 0, []]);
    await handle.release();
  });

  test.each([
    ["on its way", { requestMs: 200 }],
    ["stored but not yet answered", { replyMs: 200 }],
  ])("leaves no lease when it is aborted with its write %s", async (_, fault) => {
    const w = lockWorld();
    const stop = new AbortController();
    const p = w.process();
    p.failNext(undefined, fault);
    const failure = p.withLock("a", { signal: stop.signal }, expect.unreachable).catch((error) => error);
    await w.time.advance(100);
    stop.abort("enough");
    expect(await w.finish(failure)).toBe("enough");
    expect(w.now()).toBe(100);
    await w.time.advance(SECOND);
    expect((await w.state()).holders).toEqual([]);
    expect(p.events).toMatchObject([{ type: "lock-busy", reason: "aborted" }]);
  });

  test("leaves no lease when its write arrives after a StoreError", async () => {
    const w = lockWorld();
    const p = w.process();
    p.failNext({}, { requestMs: 6 * SECOND });
    p.failFor(5 * SECOND, OUTAGE);
    expect(await w.failure(p.holdFor(0))).toBeInstanceOf(StoreError);
    await w.time.advance(2 * SECOND);
    expect((await w.state()).holders).toEqual([]);
  });

  test("calls no store when its signal had aborted already", async () => {
    const p = lockWorld().process();
    await expect(p.holdFor(0, { signal: AbortSignal.abort("no") })).rejects.toBe("no");
    expect(p.calls).toEqual([]);
  });
});

describe("a fair lock", () => {
  test.each([0, 1000])("serves in order of arrival over a long wait, on a clock %i ms wide", async (widthMs) => {
    const w = lockWorld({ widthMs });
    const runs = [];
    for (let each = 0; each < 8; each++) {
      runs.push(w.process().holdFor(7 * SECOND, fair));
      await w.time.advance(10);
    }
    const barger = w.process().holdFor(0, patient);
    expect(rising((await w.all([...runs, barger])).map(({ at }) => at))).toBe(true);
  });

  test("keeps moving when 100 waiters in 4 processes share a slow store", async () => {
    const w = lockWorld();
    const processes = times(4, () => w.process());
    for (const p of processes) p.failFor(HOUR, { requestMs: 60, replyMs: 60 });
    await w.all(times(100, (index) => processes[index % 4].holdFor(10, { fair: true, waitFor: "90s" })));
    // Joining, taking and releasing are 300 writes, one after another.
    expect(w.now()).toBeLessThan(90 * SECOND);
  });

  test("gives a dead waiter's place away after ten seconds", async () => {
    const w = lockWorld();
    const [first, dead, next] = times(3, () => w.process());
    void first.holdFor(100, fair);
    await w.time.advance(0);
    void dead.holdFor(0, fair);
    await w.time.advance(0);
    dead.crash();
    const { at } = await w.finish(next.holdFor(0, fair));
    expect(at).toBeGreaterThanOrEqual(10 * SECOND);
    expect(at).toBeLessThanOrEqual(10.5 * SECOND);
  });

  test("gives a waiter one place although its write is sent twice", async () => {
    const w = lockWorld();
    const first = w.process().holdFor(3 * SECOND);
    await w.time.advance(0);
    const p = w.process({ holder: "twice" });
    p.failNext(undefined, "lost-reply");
    const second = p.holdFor(0, fair);
    await w.time.advance(10);
    const third = w.process({ holder: "once" }).holdFor(0, fair);
    await w.time.advance(2 * SECOND);
    expect((await w.state()).waiters).toMatchObject([{ holder: "twice" }, { holder: "once" }]);
    await w.all([first, second, third]);
  });

  test("refuses the 129th waiter at once, in a row within the 64 KB that stores must take", async () => {
    const w = lockWorld();
    const p = w.process({ holder: '"'.repeat(64), fair: true });
    const runs = times(256, () => p.holdFor(100, { ...patient, permits: 128 }));
    const outcome = await w.finish(p.tryWithLock("a", { ...patient, permits: 128 }, () => 1));
    expect(outcome).toMatchObject({ reason: "queue-full", waitedMs: 0, message: expect.stringContaining("128") });
    expect((await w.rows.read(KEY)).row.state.length).toBeLessThan(64_000);
    await w.all(runs);
  });
});

describe("readers", () => {
  test("share the lock with each other and never with a writer", async () => {
    const w = lockWorld();
    const readers = times(3, () => w.process().holdFor(SECOND, read));
    await w.time.advance(10);
    const writer = w.process().holdFor(SECOND, patient);
    await w.time.advance(10);
    const [written, late] = await w.all([writer, w.process().holdFor(0, read)]);
    expect((await w.all(readers)).map(({ at }) => at)).toEqual([0, 0, 0]);
    expect(written.at).toBeGreaterThanOrEqual(SECOND);
    expect(late.at).toBeGreaterThanOrEqual(written.at + SECOND);
  });

  test("that always overlap do not starve a writer", async () => {
    const w = lockWorld();
    const loops = times(3, async (index) => {
      const p = w.process();
      await p.sleep(index * 300);
      while (w.now() < 10 * SECOND) await p.holdFor(SECOND, read);
    });
    await w.time.advance(2100);
    const [{ at }] = await w.all([w.process().holdFor(0, patient), ...loops]);
    expect(at).toBeLessThan(3500);
  });

  test("are not held up by a writer that does not wait", async () => {
    const w = lockWorld();
    const reader = w.process().holdFor(SECOND, read);
    await w.time.advance(0);
    const p = w.process();
    expect((await w.finish(p.tryWithLock("a", () => 1))).message).toMatch(/held for reading/);
    expect(p.methods()).toEqual(["read"]);
    await w.finish(reader);
  });
});

describe("a semaphore", () => {
  test("admits as many as it has permits", async () => {
    const w = lockWorld();
    let inside = 0;
    let most = 0;
    const work = async () => {
      most = Math.max(most, ++inside);
      await w.time.sleep(SECOND);
      inside--;
    };
    await w.all(times(10, () => w.process().withLock("a", { ...patient, permits: 3 }, work)));
    expect(most).toBe(3);
  });

  test("lets a dead holder's permit expire while the others are kept", async () => {
    const w = lockWorld();
    const options = { ...patient, permits: 2 };
    const dead = w.process();
    void dead.withLock("a", options, never);
    const living = w.process().tryWithLock("a", options, () => w.time.sleep(2 * MINUTE));
    await w.time.advance(0);
    dead.crash();
    const { at } = await w.finish(w.process().holdFor(0, options));
    expect(at).toBeGreaterThanOrEqual(30 * SECOND);
    expect(at).toBeLessThan(31 * SECOND);
    expect((await w.finish(living)).lease).toBe("released");
  });

  test.each([{ permits: 5 }, {}, { mode: "read" }])("refuses a caller with %o until it is idle", async (options) => {
    const w = lockWorld();
    const first = w.process().holdFor(SECOND, { permits: 3 });
    await w.time.advance(0);
    const p = w.process();
    const error = await w.failure(p.holdFor(0, { ...patient, ...options }));
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toContain(`in use with permits: 3, but this call has permits: ${options.permits ?? 1}`);
    expect(p.methods()).toEqual(["read"]);
    await w.finish(first);
    expect((await w.finish(p.holdFor(0, options))).at).toBe(SECOND);
  });
});

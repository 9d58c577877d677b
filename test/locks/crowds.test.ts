import { StoreError } from "tickguard";
import { describe, expect, test } from "vitest";
import { HOUR, never, SECOND } from "../support/world.ts";
import { lockWorld, rising, times } from "./support.ts";

const TRIP_MS = 20;

function distant(w, options = {}) {
  const p = w.process(options);
  p.failFor(HOUR, { requestMs: TRIP_MS / 2, replyMs: TRIP_MS / 2 });
  return p;
}

describe("a free lock", () => {
  test("takes two swaps with a used name or a new one, once the process has heard from the store", async () => {
    const w = lockWorld();
    const p = w.process();
    for (const name of ["a", "a", "b"]) await w.finish(p.holdFor(SECOND, {}, name));
    expect(p.methods()).toEqual(["read", ...times(6, () => "swap")]);
  });

  test("is read first after a name that was new to the process turned out to have a row", async () => {
    const w = lockWorld();
    const [p, rival] = times(2, () => w.process());
    await w.finish(p.holdFor(0));
    const handle = await w.finish(rival.acquire(["b", "c"]));
    p.calls.length = 0;
    for (const name of ["b", "c"])
      expect(await w.finish(p.tryWithLock(name, () => 1))).toMatchObject({ reason: "held" });
    expect(p.methods()).toEqual(["swap", "read"]);
    await handle.release();
  });

  test("has a higher fence after its row was cleaned up, though the process last heard the time before it", async () => {
    const w = lockWorld();
    const p = w.process();
    await w.finish(p.holdFor(0, {}, "other"));
    await w.time.advance(SECOND);
    const earlier = await w.finish(w.process().holdFor(0));
    await w.time.advance(1.5 * HOUR);
    expect((await w.finish(p.holdFor(0))).fence).toBeGreaterThan(earlier.fence);
    expect(p.methods().slice(3)).toEqual(["swap", "swap"]);
  });
});

describe("one process's crowd, with the store 20 ms away", () => {
  test.each([
    [{}, 1],
    [{ permits: 10 }, 10],
  ])("passes through %o with one swap for each round of holders", async (options, permits) => {
    const w = lockWorld();
    const p = distant(w);
    await w.all(times(100, () => p.holdFor(5, { waitFor: "1m", ...options })));
    const rounds = 100 / permits;
    expect(p.calls).toHaveLength(2 + rounds);
    expect(w.now()).toBe(2 * TRIP_MS + rounds * (5 + TRIP_MS));
  });

  describe.each([
    ["that holds the lock itself", () => undefined],
    ["behind another's holder", (w) => w.process().holdFor(5 * SECOND)],
  ])("%s", (_, startRival) => {
    test.each([{}, { fair: true }, { mode: "read" }, { mode: "read", fair: true }])(
      "has its answers within waitFor and one store call, with %o",
      async (options) => {
        const w = lockWorld();
        const rival = startRival(w);
        await w.time.advance(0);
        const p = distant(w);
        const answerTimes = await w.all(
          times(300, async () => {
            let startedAt: number | undefined;
            await p.tryWithLock("a", { waitFor: "1s", ...options }, () => {
              startedAt = w.now();
              return p.sleep(400);
            });
            return startedAt ?? w.now();
          }),
        );
        expect(Math.max(...answerTimes)).toBeLessThanOrEqual(SECOND + TRIP_MS);
        await w.all([rival]);
        expect((await w.state()).waiters).toEqual([]);
      },
    );
  });

  test.each([false, true])(
    "has a release under way at the deadline, which adds no call, with fair: %s",
    async (fair) => {
      const w = lockWorld();
      const p = distant(w);
      const options = { waitFor: "1s", fair, permits: 3 };
      const outcomes = await w.all(times(fair ? 131 : 300, () => p.tryWithLock("a", options, () => p.sleep(7))));
      const waits = outcomes.flatMap(({ waitedMs }) => waitedMs ?? []);
      expect(waits.length).toBeGreaterThan(0);
      expect(Math.max(...waits)).toBeLessThanOrEqual(SECOND + TRIP_MS);
    },
  );

  test("keeps 100 permits on a heartbeat of a second", async () => {
    const w = lockWorld();
    const p = distant(w);
    const outcomes = await w.all(
      times(100, async (index) => {
        await p.sleep(index * 7);
        return p.tryWithLock("a", { permits: 100, heartbeat: "1s" }, (lock) => p.sleep(10 * SECOND).then(() => lock));
      }),
    );
    expect(outcomes.filter(({ lease, value }) => lease !== "released" || value.signal.aborted)).toEqual([]);
  });

  test("gets a StoreError each within storeTimeout, and is served again as soon as the store is back", async () => {
    const w = lockWorld();
    const p = w.process({ storeTimeout: 400 });
    const links = p.links[0];
    links.failFor(SECOND, "lost-request");
    void p.sleep(SECOND).then(() => links.failFor(HOUR, { replyMs: TRIP_MS }));
    const calls = await w.all(
      times(300, async (index) => {
        await p.sleep(index * 5);
        const cameAt = w.now();
        const error = await p.withLock("a", { mode: "read" }, () => {}).catch((thrown) => thrown);
        return { cameAt, tookMs: w.now() - cameAt, error };
      }),
    );
    const failed = calls.filter(({ error }) => error);
    expect(failed.length).toBeGreaterThan(100);
    for (const { cameAt, tookMs, error } of failed) {
      expect(error).toBeInstanceOf(StoreError);
      expect(tookMs).toBeLessThanOrEqual(400);
      expect(cameAt).toBeLessThan(SECOND);
    }
  });
});

describe("a fair queue of many processes", () => {
  const fair = { waitFor: "1m", fair: true };
  const countOf = (method, processes) => processes.flatMap((p) => p.methods()).filter((each) => each === method).length;

  test("that come at once spreads out its swaps, and looks seldom from the back", async () => {
    const w = lockWorld();
    const processes = times(100, () => distant(w));
    await w.all(processes.map((p) => p.holdFor(5, fair)));
    // If all tried again at once, each place would cost a swap for every waiter that has none: 5,000 in all.
    expect(countOf("swap", processes)).toBeLessThan(3000);
    expect(countOf("read", processes)).toBeLessThan(2500);
    // Three writes and the work, and at most a trip until the next in line looks.
    expect(w.now()).toBeLessThan(100 * (4 * TRIP_MS + 5));
  });

  test("has nobody stand back under a steady load, where others would pass", async () => {
    const w = lockWorld();
    const waits = [];
    const loops = times(10, async (index) => {
      const p = w.process();
      let trips = index;
      // Trips differ a little, so that no process wins every race.
      p.failFor(HOUR, {
        replyMs: 5,
        get requestMs() {
          return 5 + ((trips++) ** 2 % 7) / 3;
        },
      });
      while (w.now() < 10 * SECOND) {
        const cameAt = w.now();
        const { at } = await p.holdFor(5, fair);
        if (cameAt > 2 * SECOND) waits.push(at - cameAt);
      }
    });
    await w.all(loops);
    const usualMs = waits.toSorted((a, b) => a - b)[waits.length >> 1];
    expect(Math.max(...waits)).toBeLessThan(1.5 * usualMs);
  });

  test.each([50, 110, 170, 230, 290])(
    "keeps the order of one process's callers that come %i ms apart",
    async (gapMs) => {
      const w = lockWorld();
      const crowd = times(30, () => distant(w).holdFor(5, fair));
      const p = distant(w);
      const own = times(8, (index) => p.sleep(index * gapMs).then(() => p.holdFor(5, fair)));
      const runs = await w.all([...own, ...crowd]);
      expect(rising(runs.slice(0, own.length).map(({ fence }) => fence))).toBe(true);
    },
  );

  test("hands the lock on within two and a half trips, with the store 2 ms away", async () => {
    const w = lockWorld();
    const runs = await w.all(
      times(20, async (index) => {
        const p = w.process();
        p.failFor(HOUR, { requestMs: 1, replyMs: 1 });
        await p.sleep(index * 5);
        return p.holdFor(index === 0 ? 100 : 5, fair);
      }),
    );
    expect(runs[19].at - runs[4].at).toBeLessThanOrEqual(15 * (5 + 2.5 * 2));
  });

  test.each([8, 12, 16])("does not oversleep behind %i callers of one process, who need a trip each", async (count) => {
    const w = lockWorld();
    const [front, back] = times(2, () => distant(w));
    const first = times(count, (index) => front.holdFor(index === 0 ? 100 : 0, fair));
    await w.time.advance(3 * TRIP_MS + 5);
    const [last, ...others] = await w.all([back.holdFor(0, fair), ...first]);
    expect(last.at - others.at(-1).at).toBeLessThanOrEqual(3 * TRIP_MS);
  });

  test.each([{ mode: "read" }, { permits: 41 }])(
    "lets in at once those with %o that stand far back",
    async (options) => {
      const w = lockWorld();
      const { permits = 1 } = options;
      const blocker = w.process();
      const holders = times(permits, () => blocker.holdFor(120, { permits }));
      await w.time.advance(0);
      const [front, back] = times(2, () => distant(w));
      const first = times(40, () => front.holdFor(SECOND, { ...fair, ...options }));
      await w.time.advance(50);
      const [{ at }] = await w.all([back.holdFor(0, { ...fair, ...options }), ...first, ...holders]);
      expect(at).toBeLessThan(120 + 5 * TRIP_MS);
    },
  );
});

test("a holder's renewal does not wait for a waiter's look that the store leaves unanswered", async () => {
  const w = lockWorld();
  const p = w.process({ storeTimeout: "1m" });
  const holder = p.tryWithLock("a", { heartbeat: "1s" }, (lock) => p.sleep(5 * SECOND).then(() => lock.signal.aborted));
  await w.time.advance(500);
  p.failNext("lost-request");
  const [outcome] = await w.all([holder, p.holdFor(0, { waitFor: "1m" })]);
  expect(outcome).toMatchObject({ value: false, lease: "released" });
});

test.each(times(8, (index) => index * 9))(
  "a rival that comes after %i ms gets a lock that another process takes in a loop",
  async (afterMs) => {
    const w = lockWorld();
    const [hog, rival] = times(2, () => distant(w));
    const loops = times(2, async () => {
      while (w.now() < 6 * SECOND) await hog.holdFor(50, { waitFor: "5s" });
    });
    await w.time.advance(100 + afterMs);
    const [{ at }] = await w.all([rival.holdFor(0, { waitFor: "5s" }), ...loops]);
    expect(at).toBeLessThan(4 * SECOND);
  },
);

test.each([{}, { fair: true }, { mode: "read" }])(
  "a waiter with %o takes a dead holder's lock within one store call of the expiry",
  async (options) => {
    const w = lockWorld();
    const dead = w.process();
    void dead.withLock("a", { lockAtMostFor: "2s" }, never);
    await w.time.advance(0);
    dead.crash();
    const { fence } = await w.finish(distant(w).holdFor(0, { waitFor: "5s", ...options }));
    const writtenAt = fence / 1000 - (w.time.now() - w.now()) + TRIP_MS;
    expect(writtenAt).toBeLessThanOrEqual(2 * SECOND + TRIP_MS + 1);
  },
);

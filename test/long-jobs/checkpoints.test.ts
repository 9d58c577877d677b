import { ConfigError, LeaseLostError } from "tickguard";
import { describe, expect, test, vi } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { DAY, failing, HOUR, MINUTE, never, SECOND, world } from "../support/world.ts";

const noon = { tick: NOON };
const later = { tick: NOON + MINUTE };
const leg = (run) => run.continueLater((run.checkpoint ?? 0) + 1);
const look = ({ tick, attempt, checkpoint }) => ({ tick: tick?.getTime(), attempt, checkpoint });
const seenBy = async (start, options) => (await start(options, look).finish()).value;
const saveThen = (value, rest) => (run) => run.save(value).then(() => rest(run));

describe("save", () => {
  test("hands the place to the attempt after a failure, and to no later tick once it has succeeded", async () => {
    const { start, attempt } = world();
    expect(await attempt(noon, saveThen({ page: 2 }, failing))).toBe("threw");
    expect(await seenBy(start, noon)).toEqual({ tick: NOON, attempt: 2, checkpoint: { page: 2 } });
    expect(await seenBy(start, later)).toEqual({ ...later, attempt: 1, checkpoint: undefined });
  });

  test("hands the place to the attempt after a crash, also when a later tick brings it", async () => {
    const { start, at } = world();
    start({ ...noon, lockAtMostFor: "30s" }, saveThen(7, never));
    await at(MINUTE);
    expect(await seenBy(start, later)).toEqual({ tick: NOON, attempt: 2, checkpoint: 7 });
  });

  test.each([null, 0, false, "", [], { text: "\u0000\ud800🙂" }])("keeps %j as it is", async (checkpoint) => {
    const { start, attempt } = world();
    await attempt(noon, (run) => run.continueLater(checkpoint));
    expect((await seenBy(start, noon)).checkpoint).toEqual(checkpoint);
  });

  test("stores the value as it was at the call", async () => {
    const { start, attempt } = world();
    await attempt(noon, async (run) => {
      const place = { page: 1 };
      const saved = run.save(place);
      place.page = 2;
      await saved.then(failing);
    });
    expect((await seenBy(start, noon)).checkpoint).toEqual({ page: 1 });
  });

  test("takes exactly 16 KB, counted in bytes", async () => {
    const { start, attempt } = world();
    const full = "é".repeat(8191);
    await attempt(noon, (run) => run.continueLater(full));
    expect((await seenBy(start, noon)).checkpoint).toBe(full);
  });

  describe.each(["save", "continueLater"])("a bad value given to %s", (method) => {
    const cycle = {};
    cycle.self = cycle;
    test.each([
      ["a byte over 16 KB", `${"é".repeat(8191)}a`],
      ["undefined", undefined],
      ["a bigint", 1n],
      ["a cycle", cycle],
    ])("such as %s gets a clear error, and the last good one stays", async (_, bad) => {
      const { start } = world();
      const call = start(
        noon,
        saveThen("good", (run) => run[method](bad)),
      ).finish();
      await expect(call).rejects.toThrow(
        new ConfigError("A checkpoint must be JSON of at most 16 KB, such as { page: 2 }."),
      );
      expect((await seenBy(start, noon)).checkpoint).toBe("good");
    });
  });

  test.each([{ requestMs: 600 }, { requestMs: 1100 }, "lost-reply"])(
    "the last of several at once wins over heartbeats, and over a first with %j",
    async (fault) => {
      const { start, attempt } = world();
      await attempt({ ...noon, heartbeat: "1s" }, async (run, self) => {
        self.failNext(fault);
        await Promise.all([1, 2, 3].map(run.save)).then(failing);
      });
      expect((await seenBy(start, noon)).checkpoint).toBe(3);
    },
  );

  test("one that timed out and lands late does not undo the next", async () => {
    const { start, attempt } = world();
    await attempt(noon, async (run, self) => {
      self.failFor(5 * SECOND, { requestMs: 10 * SECOND });
      await expect(run.save(1)).rejects.toMatchObject({ code: "TICKGUARD_STORE" });
      await run.save(2);
      await self.sleep(20 * SECOND).then(failing);
    });
    expect((await seenBy(start, noon)).checkpoint).toBe(2);
  });

  test("rejects once the run has ended", async () => {
    const { start, row } = world();
    const call = start(noon);
    await call.finish();
    const before = await row();
    await expect(call.run.save(1)).rejects.toThrow(LeaseLostError);
    expect(await row()).toEqual(before);
  });
});

describe.each(["save", "continueLater"])("%s", (method) => {
  const stalled = (run, self) => self.sleep(2 * MINUTE).then(() => run[method]("stale"));

  test("by a replaced holder throws, changes nothing and starts no leg", async () => {
    const { start, attempt, at, row } = world();
    const onContinue = vi.fn();
    const first = start({ ...noon, lockAtMostFor: "30s", onContinue }, stalled);
    await at(MINUTE);
    await attempt(noon, leg);
    const before = await row();
    await expect(first.finish()).rejects.toThrow(LeaseLostError);
    expect(await row()).toEqual(before);
    expect(onContinue).not.toHaveBeenCalled();
  });

  test("by a holder that expired and was not replaced counts", async () => {
    const { start, attempt } = world();
    const work = method === "save" ? (run, self) => stalled(run, self).then(failing) : stalled;
    await attempt({ ...noon, lockAtMostFor: "30s" }, work);
    expect((await seenBy(start, noon)).checkpoint).toBe("stale");
  });

  test("throws in an unguarded run, which has nowhere to keep its place", async () => {
    const call = world().start({ ...noon, faulty: OUTAGE, onStoreError: "run" }, (run) => run[method](1));
    await expect(call.finish()).rejects.toThrow(LeaseLostError);
  });
});

describe("continueLater", () => {
  test("frees the lease, uses no attempt, and leaves the holds to the next tick", async () => {
    const { start, attempt, history } = world();
    const options = { maxAttempts: 1, lockAtLeastFor: "10m", idleAtLeastFor: "10m" };
    expect(await start({ ...noon, ...options }, leg).finish()).toEqual({ status: "continued", tick: new Date(NOON) });
    expect(await attempt({ ...noon, ...options }, leg)).toBe("continued");
    expect(await seenBy(start, { ...noon, ...options })).toEqual({ tick: NOON, attempt: 1, checkpoint: 2 });
    expect(await history()).toEqual(["continued", "continued", "succeeded"]);
    expect([await attempt(noon), await attempt(later)]).toEqual(["duplicate", "too-soon"]);
  });

  test("exempts no retry of a failed leg from the holds", async () => {
    const { attempt } = world();
    await attempt(noon, leg);
    await attempt({ ...noon, lockAtLeastFor: "1m" }, failing);
    expect(await attempt(noon)).toBe("too-soon");
  });

  test("is no success when the job forgets to return it", async () => {
    expect(await world().attempt(noon, (run) => void run.continueLater(1))).toBe("continued");
  });

  test("does not move the place if the job then throws", async () => {
    const { start, attempt } = world();
    await attempt(noon, leg);
    await attempt(noon, (run) => failing(leg(run)));
    expect(await seenBy(start, noon)).toEqual({ tick: NOON, attempt: 2, checkpoint: 1 });
  });

  test("a later tick is spent on the leg, under the first tick's key, and counts as missed", async () => {
    const { start, at } = world();
    const first = start(noon, leg);
    await first.finish();
    await at(2 * HOUR);
    const second = start({ tick: NOON + HOUR });
    await second.finish();
    expect(second.run).toMatchObject({ tick: new Date(NOON), idempotencyKey: first.run.idempotencyKey });
    expect(second.run.fence).toBeGreaterThan(first.run.fence);
    const third = start({ tick: NOON + 2 * HOUR });
    await third.finish();
    expect(third.run.lastSucceededTick).toEqual(new Date(NOON));
  });

  test("an earlier tick takes no leg, and a pause holds the next one back", async () => {
    const { attempt, pause } = world();
    await attempt(noon, leg);
    expect(await attempt({ tick: NOON - HOUR })).toBe("superseded");
    await pause();
    expect(await attempt(noon)).toBe("paused");
  });

  test("a tickless call resumes a tick", async () => {
    const { start, attempt } = world();
    await attempt(noon, leg);
    expect(await seenBy(start, {})).toEqual({ tick: NOON, attempt: 1, checkpoint: 1 });
    expect(await attempt(noon)).toBe("duplicate");
  });

  test("tickless work goes on in the next call, and the tick that it spent can still run", async () => {
    const { start, attempt } = world();
    await attempt({}, leg);
    await attempt({}, leg);
    expect(await seenBy(start, noon)).toEqual({ tick: undefined, attempt: 1, checkpoint: 2 });
    expect(await seenBy(start, noon)).toEqual({ tick: NOON, attempt: 1, checkpoint: undefined });
  });

  test("a tick that has used its attempts gives way to the next, which starts afresh", async () => {
    const { start, attempt } = world();
    await attempt(noon, leg);
    for (let failures = 0; failures < 3; failures++) await attempt(noon, failing);
    expect(await attempt(noon)).toBe("exhausted");
    expect(await seenBy(start, later)).toEqual({ ...later, attempt: 1, checkpoint: undefined });
  });

  test.each([0, 1, 2, 3])("a lost reply to request %i of each leg loses no leg and counts none twice", async (at) => {
    const { start, attempt, history } = world();
    const options = { ...noon, maxLegs: 3, maxAttempts: 1, faults: [...Array(at), "lost-reply"] };
    for (let legs = 0; legs < 2; legs++) await attempt(options, saveThen("halfway", leg));
    expect(await seenBy(start, options)).toEqual({ tick: NOON, attempt: 1, checkpoint: 2 });
    expect(await history()).toEqual(["continued", "continued", "succeeded"]);
  });

  test("a tick that has used its legs stays failed after a tickless call has dropped its place", async () => {
    const { start, attempt } = world();
    const options = { ...noon, maxLegs: 2 };
    expect(await attempt(options, leg)).toBe("continued");
    await expect(start(options, leg).finish()).rejects.toThrow(ConfigError);
    expect(await attempt({ maxLegs: 2 })).toBe("ran");
    expect(await attempt(options)).toBe("exhausted");
  });

  test("a resent release does not disturb the leg that has started since", async () => {
    const { start, at, history } = world();
    const first = start({ ...noon, faults: [undefined, undefined, "lost-reply"] }, leg);
    await at(100);
    const second = start(noon, MINUTE);
    expect(await first.finish()).toEqual({ status: "continued", tick: new Date(NOON) });
    expect(await second.finish()).toMatchObject({ lease: "released" });
    expect(await history()).toEqual(["continued", "succeeded"]);
  });

  test("throws if the store does not confirm the place", async () => {
    const call = world().start({ ...noon, faults: [{}, {}], faulty: OUTAGE }, leg);
    await expect(call.finish()).rejects.toThrow(LeaseLostError);
  });

  test("the row is not cleaned up until its tick has finished", async () => {
    const { start, at, row } = world();
    const first = start({ ...noon, retainFor: "1d" }, leg);
    await first.finish();
    expect(first.calls.at(-1).next.deleteAt).toBeUndefined();
    await at(500 * DAY);
    expect((await seenBy(start, { ...noon, retainFor: "1d" })).checkpoint).toBe(1);
    await at(502 * DAY);
    expect(await row()).toBeUndefined();
  });

  test.each([
    [undefined, 100],
    [3, 3],
    [1, 1],
  ])("with maxLegs %s, a job that continues for ever fails for good in leg %i", async (maxLegs, limit) => {
    const { start, attempt } = world();
    for (let legs = 1; legs < limit; legs++) expect(await attempt({ ...noon, maxLegs }, leg)).toBe("continued");
    await expect(attempt({ ...noon, maxLegs }, leg)).rejects.toThrow(`has used its maxLegs of ${limit}.`);
    expect(await start({ ...noon, maxLegs }).finish()).toMatchObject({ reason: "exhausted", unfinished: true });
    expect(await seenBy(start, { ...later, maxLegs })).toEqual({ ...later, attempt: 1, checkpoint: undefined });
  });
});

describe("onContinue", () => {
  test("gets the unfinished tick once the lease is free, so it can start the next leg at once", async () => {
    const { start, attempt } = world();
    await attempt(noon, leg);
    const onContinue = vi.fn(({ tick }) => start({ tick, onContinue }, look).result);
    expect(await attempt({ ...later, onContinue }, leg)).toBe("continued");
    expect(onContinue.mock.calls).toEqual([[{ name: "job", key: undefined, tick: new Date(NOON) }]]);
    expect(onContinue.mock.settledResults[0].value.value).toEqual({ tick: NOON, attempt: 1, checkpoint: 2 });
  });

  test("passes its error to the caller, and the place is kept", async () => {
    const { start, attempt } = world();
    expect(await attempt({ ...noon, onContinue: failing }, leg)).toBe("threw");
    expect(await seenBy(start, noon)).toEqual({ tick: NOON, attempt: 1, checkpoint: 1 });
  });
});

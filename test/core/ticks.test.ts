import { describe, expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { DAY, failing, HOUR, MINUTE, never, SECOND, world } from "../support/world.ts";

describe("a tick", () => {
  test("runs once when it comes again after 2 s, 90 s and 3 h", async () => {
    const { attempt, at } = world();
    const results = [await attempt({ tick: NOON }, 200)];
    for (const later of [2 * SECOND, 90 * SECOND, 3 * HOUR]) {
      await at(later);
      results.push(await attempt({ tick: NOON }));
    }
    expect(results).toEqual(["ran", "duplicate", "duplicate", "duplicate"]);
  });

  test("runs once when twenty processes race for it", async () => {
    const { start, time } = world();
    const racers = Array.from({ length: 20 }, (_, n) =>
      start({ tick: NOON, faulty: { requestMs: n % 3, replyMs: 5 } }, 10),
    );
    const outcomes = await time.finish(Promise.all(racers.map(({ result }) => result)));
    expect(outcomes.filter(({ status }) => status === "ran")).toHaveLength(1);
    expect(racers.filter(({ run }) => run)).toHaveLength(1);
  });

  test("skips while the previous one runs: an 80 s job every 60 s runs every other time", async () => {
    const { start, at, time } = world();
    const results = [];
    let running = 0;
    for (let n = 0; n < 10; n++) {
      await at(n * MINUTE);
      const { result } = start({ tick: NOON + n * MINUTE }, async (_run, self) => {
        expect(++running).toBe(1);
        await self.sleep(80 * SECOND);
        running--;
      });
      results.push(result.then((outcome) => outcome.reason ?? outcome.status));
    }
    expect(await time.finish(Promise.all(results))).toEqual(Array(5).fill(["ran", "running"]).flat());
  });

  test("is retried up to three times by default, with one idempotency key", async () => {
    const { attempt } = world();
    const runs = [];
    const results = [];
    for (let n = 0; n < 4; n++) results.push(await attempt({ tick: NOON }, (run) => failing(runs.push(run))));
    expect(results).toEqual(["threw", "threw", "threw", "exhausted"]);
    expect(runs.map((run) => run.attempt)).toEqual([1, 2, 3]);
    expect(new Set(runs.map((run) => run.idempotencyKey)).size).toBe(1);
  });

  test("with maxAttempts 1 does not run again after a crash, and the next tick runs", async () => {
    const { start, attempt, at, history } = world();
    const options = { maxAttempts: 1, lockAtMostFor: "1m" };
    const first = start({ ...options, tick: NOON }, never);
    await at(SECOND);
    first.crash();
    await at(2 * MINUTE);
    expect(await attempt({ ...options, tick: NOON })).toBe("exhausted");
    expect(await attempt({ ...options, tick: NOON + 2 * MINUTE })).toBe("ran");
    expect(await history()).toEqual(["abandoned", "succeeded"]);
  });

  test("never runs out of order", async () => {
    const { attempt } = world();
    expect(await attempt({ tick: NOON - 2 * MINUTE })).toBe("ran");
    expect(await attempt({ tick: NOON }, failing)).toBe("threw");
    expect(await attempt({ tick: NOON - MINUTE })).toBe("superseded");
    expect(await attempt({ tick: NOON - 2 * MINUTE })).toBe("duplicate");
  });

  test("does not run again once it has left the history", async () => {
    const { attempt, history } = world();
    for (let n = 12; n >= 0; n--) await attempt({ tick: NOON - n * MINUTE });
    expect(await history()).toHaveLength(10);
    expect(await attempt({ tick: NOON - 12 * MINUTE })).toBe("superseded");
    expect(await attempt({ tick: NOON - 9 * MINUTE })).toBe("duplicate");
  });

  test("tells the job the latest earlier tick that succeeded", async () => {
    const { attempt } = world();
    const seen = [];
    const note = (run) => seen.push(run.lastSucceededTick);
    await attempt({ tick: NOON - 2 * HOUR }, note);
    await attempt({ tick: NOON - HOUR }, (run) => failing(note(run)));
    await attempt({ tick: NOON }, note);
    await attempt({}, note);
    expect(seen).toEqual([undefined, new Date(NOON - 2 * HOUR), new Date(NOON - 2 * HOUR), new Date(NOON)]);
  });
});

describe("separate jobs", () => {
  test.each([
    ["namespaces", { namespace: "staging" }, { namespace: "prod" }],
    ["names in another letter case", { name: "Sync" }, { name: "sync" }],
    ["keys", { key: "a" }, { key: "b" }],
    ["a key and none", { key: "a" }, {}],
    ["a slash in the name and a key", { name: "a/b" }, { name: "a", key: "b" }],
    ["a slash and its escape", { name: "a/b" }, { name: "a%2Fb" }],
    ["a slash in the namespace", { namespace: "a/job/b", name: "c" }, { namespace: "a", name: "b/job/c" }],
  ])("run one tick side by side, with their own idempotency keys: %s", async (_, one, other) => {
    const { start, at } = world();
    const [a, b] = [one, other].map((options) => start({ ...options, tick: NOON }, SECOND));
    await at(SECOND);
    expect([(await a.result).status, (await b.result).status]).toEqual(["ran", "ran"]);
    expect(a.run.idempotencyKey).not.toBe(b.run.idempotencyKey);
  });
});

describe("a tickless run", () => {
  test("respects the lease, and the next tick still runs", async () => {
    const { start, attempt, at } = world();
    const scheduled = start({ tick: NOON }, MINUTE);
    await at(SECOND);
    expect(await attempt()).toBe("running");
    await scheduled.finish();
    await at(12 * HOUR);
    expect(await attempt()).toBe("ran");
    await at(DAY);
    expect(await attempt({ tick: NOON + DAY })).toBe("ran");
  });

  test("is never a duplicate or exhausted, and has an idempotency key of its own", async () => {
    const { attempt } = world();
    const runs = [];
    for (let n = 0; n < 4; n++) expect(await attempt({}, (run) => failing(runs.push(run)))).toBe("threw");
    expect(runs).toMatchObject(Array(4).fill({ tick: undefined, attempt: 1 }));
    expect(new Set(runs.map((run) => run.idempotencyKey)).size).toBe(4);
  });

  test.each([
    ["attempts", failing, "exhausted"],
    ["success", 0, "duplicate"],
  ])("does not erase a tick's %s by pushing it out of the history", async (_, work, reason) => {
    const { attempt } = world();
    await attempt({ tick: NOON, maxAttempts: 1 }, work);
    for (let n = 0; n < 12; n++) await attempt();
    expect(await attempt({ tick: NOON, maxAttempts: 1 })).toBe(reason);
  });
});

describe("a tick ahead of the store's clock", () => {
  test("runs once with a warning, and does not block the real ticks before it", async () => {
    const { start, attempt } = world();
    const ahead = start({ tick: NOON + DAY });
    expect(await ahead.finish()).toMatchObject({ status: "ran" });
    expect(ahead.events).toContainEqual(expect.objectContaining({ type: "warning", code: "tick-ahead" }));
    expect(await attempt({ tick: NOON + DAY })).toBe("duplicate");
    const real = start({ tick: NOON });
    expect(await real.finish()).toMatchObject({ status: "ran" });
    expect(real.run.lastSucceededTick).toBeUndefined();
  });

  test("has its attempts counted", async () => {
    const { attempt } = world();
    const options = { tick: NOON + DAY, maxAttempts: 2 };
    for (const result of ["threw", "threw", "exhausted"]) expect(await attempt(options, failing)).toBe(result);
  });

  test.each([
    [MINUTE, "superseded"],
    [MINUTE + 1, "ran"],
  ])("by %i ms leaves an earlier tick as %s", async (aheadMs, result) => {
    const { attempt } = world();
    await attempt({ tick: NOON + aheadMs });
    expect(await attempt({ tick: NOON })).toBe(result);
  });
});

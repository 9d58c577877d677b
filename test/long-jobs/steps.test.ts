import { ConfigError, createGuard } from "tickguard";
import { fanOut } from "tickguard/fan-out";
import { testStore } from "tickguard/testing";
import { describe, expect, test, vi } from "vitest";
import { scheduled, today } from "../support/scheduled.ts";

const hourly = { schedule: "0 * * * *" };
const tick = "2026-01-05T12:00:00Z";

function guarded(options = {}) {
  const store = testStore({ now: tick });
  const guard = createGuard({ store });
  return { store, call: (job) => store.advanceUntil(guard.run({ name: "job", tick, ...options }, job)) };
}

const fails = (message = "down") => Promise.reject(new Error(message));

describe("under the scheduler", () => {
  test("when the last of three steps fails twice, the first two run once, and the status names it", async () => {
    const calls = [];
    const world = scheduled({
      ...hourly,
      async run(run) {
        const note = (name, result) =>
          run.step(name, ({ idempotencyKey }) => calls.push([name, idempotencyKey]) && result());
        const { path } = await note("export", () => ({ path: "a.csv" }));
        const pdf = await note("transform", () => `${path}.pdf`);
        await note("mail", () => (run.attempt < 3 ? fails(`No server for ${pdf}`) : undefined));
      },
    });
    await world.wakeUntil("12:01");
    expect(await world.status()).toMatchObject({
      lastError: { name: "Error", message: 'Step "mail": No server for a.csv.pdf' },
      progress: { steps: ["export", "transform"] },
    });
    await world.wakeUntil("12:10");
    expect(calls.map(([name]) => name)).toEqual(["export", "transform", "mail", "mail", "mail"]);
    expect(new Set(calls.map(([, key]) => key)).size).toBe(3);
    expect(await world.status()).toMatchObject({ health: "ok", progress: undefined });
  });

  test("a newer tick waits for one that has done a step, and then does every step itself", async () => {
    const first = vi.fn();
    const world = scheduled({
      ...hourly,
      backoff: "90m",
      async run(run) {
        await run.step("first", first);
        if (+run.tick === today("12:00") && run.attempt === 1) await fails();
      },
    });
    await world.wakeUntil("13:40");
    expect(world.ticks()).toEqual(["12:00", "12:00", "13:00"]);
    expect(new Set(first.mock.calls.map(([{ idempotencyKey }]) => idempotencyKey)).size).toBe(2);
    expect(first).toHaveBeenCalledTimes(2);
  });

  test.each([
    ["too large", "x".repeat(17_000), /16 KB/],
    ["not JSON", new Map([[1, 2]]), /Map/],
  ])("a result that is %s gives the tick up at once and names its step, even if caught", async (_, result, why) => {
    const world = scheduled({ ...hourly, run: (run) => run.step("export", () => result).catch(() => {}) });
    await world.wakeUntil("12:10");
    expect(world.gaveUp()).toEqual(["job 12:00"]);
    expect(world.ticks()).toEqual(["12:00"]);
    const { message } = (await world.status()).lastError;
    expect(message).toMatch(/^Step "export": /);
    expect(message).toMatch(why);
  });
});

describe("under a guard", () => {
  test("a result is the same the first time as on a retry, whatever the job does to it", async () => {
    const { call } = guarded();
    const seen = [];
    const job = async (run) => {
      const result = await run.step("a", () => ({ at: new Date(0), list: [1] }));
      seen.push(structuredClone([result, await run.step("__proto__", () => null), await run.step("c", () => {})]));
      result.list.push(2);
      await run.step("d", () => 1);
      if (run.attempt === 1) await fails();
    };
    await expect(call(job)).rejects.toThrow("down");
    await call(job);
    const expected = [{ at: "1970-01-01T00:00:00.000Z", list: [1] }, null, undefined];
    expect(seen).toEqual([expected, expected]);
  });

  test("the caller gets the step's own error, and the job may try the step again", async () => {
    const error = new TypeError("down");
    const outcome = await guarded().call(async (run) => {
      await expect(run.step("a", () => Promise.reject(error))).rejects.toBe(error);
      return run.step("a", () => 2);
    });
    expect(outcome).toMatchObject({ status: "ran", value: 2 });
  });

  test("when one of two steps side by side fails, the run waits for the other and keeps its result", async () => {
    const { store, call } = guarded();
    const slow = vi.fn(() => store.sleep("1m"));
    const job = (run) => Promise.all([run.step("slow", slow), run.step("quick", () => run.attempt === 1 && fails())]);
    await expect(call(job)).rejects.toThrow("down");
    await call(job);
    expect(slow).toHaveBeenCalledTimes(1);
  });

  test("a step that the job did not wait for can still fail the run", async () => {
    const { store, call } = guarded();
    const job = (run) => void run.step("a", () => store.sleep("1m").then(() => fails())).catch(() => {});
    await expect(call(job)).rejects.toThrow("down");
  });

  test("a step that stopped early for the signal is not saved, and none starts after it", async () => {
    const { store, call } = guarded({ lockAtMostFor: "10m", abortBefore: "5m" });
    const next = vi.fn();
    const loop = async ({ signal }) => {
      while (!signal.aborted) await store.sleep("1m");
    };
    const job = (run) => run.step("a", () => loop(run)).catch(() => run.step("b", next));
    await expect(call(job)).rejects.toThrow(/time is about to end/);
    expect(next).not.toHaveBeenCalled();
    expect(await call((run) => run.step("a", () => "again"))).toMatchObject({ value: "again" });
  });

  test("a step that returns a Response that is not ok has failed, and is tried again", async () => {
    const { call } = guarded();
    await expect(call((run) => run.step("a", () => new Response("", { status: 503 })))).rejects.toThrow(/503/);
    expect(await call((run) => run.step("a", () => 1))).toMatchObject({ value: 1 });
  });

  test("tickless work keeps its steps and their keys when another call resumes it", async () => {
    const { call } = guarded({ tick: undefined });
    const [first, keys] = [vi.fn(), []];
    const job = async (run) => {
      await run.step("a", first);
      await run.step("b", ({ idempotencyKey }) => keys.push(idempotencyKey) === 1 && fails());
    };
    await expect(call(job)).rejects.toThrow("down");
    await call(job);
    expect([first.mock.calls.length, keys[1]]).toEqual([1, keys[0]]);
  });

  const step = (run) => run.step("a", () => 1);
  const spread = (run) => fanOut(run, { next: (after) => (after ? [] : ["x"]), work: () => {} });
  test.each([
    ["save after a step", (run) => step(run).then(() => run.save(1)), /checkpoint to itself/],
    ["a step after save", (run) => run.save(1).then(() => step(run)), /checkpoint to itself/],
    ["continueLater after a step", (run) => step(run).then(() => run.continueLater(1)), /checkpoint to itself/],
    ["fanOut after a step", (run) => step(run).then(() => spread(run)), /checkpoint to itself/],
    ["a step after fanOut", (run) => spread(run).then(() => step(run)), /checkpoint to itself/],
    ["a name that is used twice", (run) => step(run).then(() => step(run)), /Two steps are named "a"/],
    ["a step with no name", (run) => run.step(() => 1), /name of a step/],
    ["a promise in place of a function", (run) => run.step("a", Promise.resolve()), /must be a function/],
  ])("%s is refused", async (_, job, message) => {
    const error = await guarded()
      .call(job)
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toMatch(message);
  });

  test("a step does not overwrite what older code saved", async () => {
    const { call } = guarded();
    await call((run) => run.continueLater({ page: 2 }));
    await expect(call(step)).rejects.toThrow(/checkpoint to itself/);
  });
});

test.each([
  ["at once", (run) => run.skip("Bank holiday")],
  ["after a wait", (run) => Promise.resolve().then(() => run.skip("Bank holiday"))],
])("a skip that a step calls %s is refused, and no retry takes the step for done", async (_, check) => {
  const { call } = guarded();
  const job = (run) => run.step("check", () => check(run));
  for (const _attempt of [1, 2]) await expect(call(job)).rejects.toThrow("run.skip cannot be called during a step");
  const mended = async (run) => (await run.step("check", () => true)) && run.skip("Bank holiday");
  expect(await call(mended)).toMatchObject({ status: "skipped", reason: "by-job" });
});

import { inspect } from "node:util";
import { LeaseLostError, StoreError } from "tickguard";
import { describe, expect, test, vi } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { DAY, failing, MINUTE, never, SECOND, world } from "../support/world.ts";

describe("one fault", () => {
  const requests = ["read", "acquire", "renewal", "release"];
  const faults = ["lost-request", "lost-reply", OUTAGE, { requestMs: 2000 }, { replyMs: 2000 }];
  test.each(requests.flatMap((request) => faults.map((fault) => [request, fault])))(
    "in the %s (%j) leaves one run, recorded once",
    async (request, fault) => {
      const { start, attempt, at, history } = world();
      const work = vi.fn((_run, self) => self.sleep(15 * SECOND));
      const before = Array(requests.indexOf(request)).fill(undefined);
      const job = start({ tick: NOON, maxAttempts: 1, heartbeat: "10s", faults: [...before, fault] }, work);
      expect(await job.finish()).toMatchObject({ status: "ran", lease: "released" });
      await at(MINUTE);
      expect(work).toHaveBeenCalledOnce();
      expect(job.abortedAt).toBeUndefined();
      expect(await history()).toEqual(["succeeded"]);
      expect(await attempt({ tick: NOON })).toBe("duplicate");
    },
  );

  test("does not stop a store that is slower than the heartbeat from renewing", async () => {
    const job = world().start({ heartbeat: 500, faults: [{}, {}], faulty: { requestMs: 520 } }, 10 * SECOND);
    await job.finish();
    expect(job.abortedAt).toBeUndefined();
  });

  test.each(["lost-request", "lost-reply"])("in a renewal (%s) does not cost a short lease", async (fault) => {
    const job = world().start({ heartbeat: 500, faults: [undefined, undefined, fault] }, 10 * SECOND);
    await job.finish();
    expect(job.abortedAt).toBeUndefined();
  });
});

describe("a release whose reply is lost", () => {
  test.each([
    [1, "released"],
    [12, "unconfirmed"],
  ])("and that %i runs follow is %s, never lost", async (runs, lease) => {
    const { start, attempt, at } = world();
    const first = start({ faults: [undefined, undefined, "lost-reply"] });
    await at(0);
    for (let n = 0; n < runs; n++) expect(await attempt()).toBe("ran");
    expect(await first.finish()).toMatchObject({ lease });
  });
});

describe("a write that lands late", () => {
  test("does not bring back a lease that was released", async () => {
    const { start, attempt, at } = world();
    await start({ heartbeat: "10s", faults: [undefined, undefined, { requestMs: 4000 }] }, 10_500).finish();
    await at(15 * SECOND);
    expect(await attempt()).toBe("ran");
  });

  test("does not keep the release from being recorded", async () => {
    const { start, history } = world();
    const job = start({ heartbeat: "10s", faults: [undefined, undefined, { replyMs: 1000 }] }, 10_500);
    expect(await job.finish()).toMatchObject({ lease: "released" });
    expect(await history()).toEqual(["succeeded"]);
  });
});

describe("a store that fails during the run", () => {
  test("for 2 s when a heartbeat is due does not disturb the job", async () => {
    const { start, at } = world();
    const job = start({ heartbeat: 6667 }, MINUTE);
    await at(6 * SECOND);
    job.failFor(2 * SECOND, OUTAGE);
    expect(await job.finish()).toEqual({ status: "ran", value: "done", lease: "released" });
    expect(job.abortedAt).toBeUndefined();
  });

  test.each(["lost-request", "lost-reply", OUTAGE].flatMap((fault) => [0, SECOND].map((widthMs) => [fault, widthMs])))(
    "for good (%j, time %i ms wide) aborts the signal before a rival can start",
    async (fault, widthMs) => {
      const { start, attempt, at, time } = world({ widthMs });
      await at(700);
      const a = start({ heartbeat: "2s", storeTimeout: "1m" }, never);
      await at(5 * SECOND);
      a.failFor(DAY, fault);
      while ((await attempt()) === "running") await time.advance(100);
      expect(a.abortedAt).toBeLessThan(time.now() - NOON - 100);
    },
  );

  test.each(["lost-request", OUTAGE])("(%j) replaces neither the job's value nor its error", async (fault) => {
    const { start, time } = world();
    const ran = start({ key: 1 }, (_run, self) => self.failFor(DAY, fault) ?? 42);
    expect(await ran.finish()).toEqual({ status: "ran", value: 42, lease: "unconfirmed" });
    expect(time.now() - NOON).toBe(5 * SECOND);
    expect(ran.events).toContainEqual(expect.objectContaining({ type: "store-error", operation: "release" }));
    const error = new Error("mine");
    const threw = start({ key: 2 }, (_run, self) => self.failFor(DAY, fault) ?? Promise.reject(error));
    await expect(threw.finish()).rejects.toBe(error);
  });
});

describe("a store that fails before the run", () => {
  test.each([
    ["hangs", { faulty: "lost-request" }, 5 * SECOND],
    ["is down", { faulty: OUTAGE }, 5 * SECOND],
    ["hangs under a shorter storeTimeout", { faulty: "lost-request", storeTimeout: "1s" }, SECOND],
    ["is slow to read and hangs on the write", { faults: [{ replyMs: 900 }], faulty: "lost-request" }, 5 * SECOND],
  ])("and %s gives a StoreError in time", async (_, options, ms) => {
    const { start, time } = world();
    const job = start(options);
    await expect(job.finish()).rejects.toMatchObject({ name: "StoreError", code: "TICKGUARD_STORE" });
    expect(time.now() - NOON).toBe(ms);
    expect(job.run).toBeUndefined();
    expect(job.calls.length).toBeLessThan(15);
    expect(job.events).toMatchObject([{ type: "store-error", operation: "acquire" }]);
  });

  test("has its unanswered requests cancelled", async () => {
    const job = world().start({ faulty: "lost-request" });
    await expect(job.finish()).rejects.toThrow(/storeTimeout/);
    expect(job.calls.map(({ signal }) => signal.aborted)).toEqual([true, true, true, true]);
  });

  test("is not asked again once it has refused", async () => {
    const error = new StoreError("Create the table.", { kind: "refused" });
    const job = world().start({ faulty: { error } });
    await expect(job.finish()).rejects.toBe(error);
    expect(job.calls).toHaveLength(1);
  });

  test("is named as the cause", async () => {
    const error = await world()
      .start({ faulty: OUTAGE })
      .finish()
      .catch((thrown) => thrown);
    expect(error.message).toContain("ECONNREFUSED");
    expect(error.cause.message).toContain("ECONNREFUSED");
  });

  test.each([
    ["a URL with a password", new Error("Cannot reach redis://default:hunter2@127.0.0.1:6379")],
    ["a URL with a very long password", new Error(`Cannot reach postgres://app:hunter2${"x".repeat(3000)}@db`)],
    ["a URL with a very long token", new Error(`Cannot reach https://hunter2${"x".repeat(3000)}@db`)],
    ["a URL whose password ends in a line break", new Error("Cannot reach postgres://app:hunter2\n@db")],
    ["a URL whose password looks like a setting", new Error("Cannot reach redis://default:hunter2;pwd=x@db")],
    ["a header after a bearer token", new Error("Bad headers Authorization: Bearer abc, X-Key: hunter2")],
    ["a quoted command after an open quote", new Error('ERR bad token: "a, command was: ["auth","hunter2"]')],
    ["a second line after a bad port", new Error("Cannot reach http://db:port\nuser a@b.c key hunter2")],
    ["a setting with an @ after a URL", new Error("Cannot open sqlserver://db:1433;password=P@hunter2;encrypt=true")],
    ["a query after a secret's name", new Error("Cannot refresh token: https://files/c?sv=2022&sig=hunter2")],
    ["a connection string", new Error("Cannot open host=db password=hunter2")],
    ["a bearer token", new Error("Bad header: Bearer hunter2")],
    ["a quoted command", new Error('ERR unknown, command was: ["auth","hunter2"]')],
    ["a signed request", new Error("Bad signature.\nx-amz-security-token:hunter2")],
    ["thrown text", "https://user:hunter2@127.0.0.1"],
    ["a URL in a nested cause", new Error("fetch failed", { cause: new Error("https://user:hunter2@127.0.0.1") })],
    ["a field of the error", Object.assign(new Error("WRONGPASS"), { command: { name: "auth", args: ["hunter2"] } })],
    ["one of several errors", new AggregateError([new Error("https://user:hunter2@127.0.0.1")], "All failed")],
    ["a query string", new Error("GET http://127.0.0.1/?_token=hunter2 failed")],
  ])("leaks no secret from %s", async (_, error) => {
    const job = world().start({ faulty: { error } });
    const thrown = await job.finish().catch((reason) => reason);
    expect(thrown).toBeInstanceOf(StoreError);
    expect(inspect([thrown, job.events], { depth: 9 })).not.toContain("hunter2");
  });
});

describe('onStoreError: "run"', () => {
  test("runs the job with no lease and fence 0, and still aborts it in time", async () => {
    const job = world().start({ onStoreError: "run", faulty: "lost-request", lockAtMostFor: "20s" }, MINUTE);
    expect(await job.finish()).toEqual({ status: "ran", value: "done", lease: "none" });
    expect(job.run).toMatchObject({ fence: 0, attempt: 1 });
    expect(job.abortedAt).toBe(23 * SECOND);
    await expect(job.run.assertHeld()).rejects.toThrow(LeaseLostError);
  });

  test("passes on the job's error", async () => {
    expect(await world().attempt({ onStoreError: "run", faulty: OUTAGE }, failing)).toBe("threw");
  });

  test("still skips when the store answers", async () => {
    const { attempt } = world();
    for (const result of ["ran", "duplicate"]) expect(await attempt({ onStoreError: "run", tick: NOON })).toBe(result);
  });

  test("does not take a StoreError from the job for its own", async () => {
    const error = new StoreError("From another guard.");
    const work = vi.fn(() => Promise.reject(error));
    await expect(world().start({ onStoreError: "run" }, work).finish()).rejects.toBe(error);
    expect(work).toHaveBeenCalledOnce();
  });
});

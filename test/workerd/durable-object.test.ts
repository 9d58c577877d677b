import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { type RunningWorker, startWorker } from "../../harness/servers/workerd.ts";
import { storeConformance } from "../../src/testing/conformance.ts";

let worker: RunningWorker;
beforeAll(async () => {
  worker = await startWorker(new URL("fixtures/objects.ts", import.meta.url), {
    bindings: { TEXT: "TICKGUARD" },
    durableObjects: {
      TICKGUARD: { className: "LeaseObject", useSQLite: true },
      WATCHED: { className: "WatchedObject", useSQLite: true },
      KEY_VALUE: { className: "KeyValueObject", useSQLite: false },
      OTHER: { className: "OtherObject", useSQLite: true },
      PLAIN: { className: "PlainObject", useSQLite: true },
    },
  });
});
afterAll(() => worker.stop());

const tick = "2026-01-05T12:00:00Z";
const HOUR = 3_600_000;
const arrange = (faults = {}) => worker.call("arrange", faults);
const run = (job) => worker.call("run", job);
const store = (method, ...args) => worker.call("store", { method, args });
const inspect = (name) => worker.call("inspect", { name });
const calls = async (...methods) => (await worker.call("calls")).filter((method) => methods.includes(method));
const listed = async (prefix) => (await store("list", prefix)).rows.map(({ key }) => key);
const soon = (look) => expect.poll(look, { timeout: 20_000 });

describe.concurrent("conformance", () => {
  for (const { name } of storeConformance) test(name, () => worker.call("conformance", { name }));
});

describe("a watched object", () => {
  let name = "";
  let key = "";
  beforeEach(async () => {
    name = crypto.randomUUID();
    key = `default/job/${name}`;
    await worker.call("watch", { key });
    await arrange();
  });

  /** Writes, and waits until the index has heard of it. */
  async function writeListed(rev, next, faults) {
    await arrange(faults);
    await store("swap", key, rev, { state: "{}", ...next });
    await soon(() => calls("markListed")).toHaveLength(1);
  }

  test("a cold run is a read and two swaps, a skip is one read, and neither calls the index once it is listed", async () => {
    await run({ name });
    await soon(() => calls("markListed")).toHaveLength((await calls("listing")).length);
    expect(await listed(key)).toEqual([key]);

    await arrange();
    expect(await run({ name, tick, isCold: true })).toMatchObject({ lease: "released" });
    expect(await calls("read", "swap", "addToIndex", "markListed")).toEqual(["read", "swap", "swap"]);
    await arrange();
    expect(await run({ name, tick, isCold: true })).toMatchObject({ reason: "duplicate" });
    expect(await worker.call("calls")).toEqual(["read"]);
  });

  test("a later invocation's run is two swaps, though it asks for its store again", async () => {
    // After a slow reply the estimated time is off, which costs that one run a call more.
    await soon(async () => {
      await arrange();
      await run({ name });
      return calls("read", "swap");
    }).toEqual(["swap", "swap"]);
  });

  describe.for(["before", "after"])("that is reset %s a write", (when) => {
    test.for([
      ["the acquire", 1, {}],
      ["a renewal", 2, { heartbeat: "2s", awaitsRenewal: true }],
      ["the release", 2, {}],
    ])("is asked again during %s, and the job runs once", async ([, nth, options]) => {
      await arrange({ reset: { nth, when } });
      expect(await run({ name, tick, ...options })).toEqual({
        status: "ran",
        tick: new Date(tick).toISOString(),
        lease: "released",
        attempts: [1],
      });
      const seen = await calls("start", "swap");
      expect(seen.lastIndexOf("start")).toBeGreaterThan(seen.indexOf("swap"));
      expect((await calls("swap")).length).toBeGreaterThanOrEqual(options.heartbeat ? 4 : 3);
      expect(await run({ name, tick })).toMatchObject({ reason: "duplicate" });
    });
  });

  test("keeps its row when it is evicted", async () => {
    await writeListed(undefined, { rev: "a" });
    await worker.miniflare.unsafeEvictDurableObject("fixture", "WatchedObject", { name: `row:${key}` });
    await arrange();
    expect((await store("read", key)).row).toEqual({ rev: "a", state: "{}" });
    expect(await calls("start")).toHaveLength(1);
  });

  test("stores nothing for a key that is only read", async () => {
    await store("read", key);
    expect(await inspect(`row:${key}`)).toEqual({ keys: [], alarm: null });
  });

  test("is emptied by its alarm, and can be used again", async () => {
    await writeListed(undefined, { rev: "a", deleteAt: Date.now() + 200 });
    await soon(() => inspect(`row:${key}`)).toEqual({ keys: [], alarm: null });
    expect(await listed(key)).toEqual([]);
    await soon(async () => (await inspect("index")).keys).not.toContain(`key:${key}`);
    await writeListed(undefined, { rev: "b" });
    expect(await listed(key)).toEqual([key]);
  });

  test("moves an alarm that finds the row still in use", async () => {
    const deleteAt = Date.now() + HOUR;
    // The second write must come before this alarm.
    await store("swap", key, undefined, { rev: "a", state: "{}", deleteAt: Date.now() + 5000 });
    await store("swap", key, "a", { rev: "b", state: "{}", deleteAt });
    await soon(() => inspect(`row:${key}`)).toEqual({ keys: ["row"], alarm: deleteAt });
  });

  test("sets its alarm again at the next write, if that was dropped", async () => {
    const deleteAt = Date.now() + HOUR;
    await store("swap", key, undefined, { rev: "a", state: "{}", deleteAt });
    await worker.call("dropAlarm", { name: `row:${key}` });
    await store("swap", key, "a", { rev: "b", state: "{}", deleteAt: deleteAt + 1 });
    expect((await inspect(`row:${key}`)).alarm).toBe(deleteAt + 1);
  });

  test("sweeps a large index without holding all of it", async () => {
    expect(await worker.call("sweep", { name, entries: 2500 })).toEqual({ left: 1250, longest: 1000 });
  });

  test("tells the index again that a row stays for good, if it may have heard otherwise", async () => {
    await writeListed(undefined, { rev: "a" });
    await writeListed("a", { rev: "b", deleteAt: Date.now() + HOUR }, { losesMarks: true });
    await arrange();
    await store("swap", key, "b", { rev: "c", state: "{}" });
    await soon(() => calls("indexed")).toHaveLength(1);
  });

  test.for(["fails", "hangs"])("runs its job while the index %s, and is listed later", async (index) => {
    await arrange({ index });
    expect(await run({ name, tick })).toEqual({
      status: "ran",
      tick: new Date(tick).toISOString(),
      lease: "released",
      attempts: [1],
    });
    expect(await calls("swap")).toHaveLength(2);
    await soon(() => calls("addToIndex")).not.toEqual([]);
    expect(await run({ name, tick })).toMatchObject({ reason: "duplicate" });
    expect(await listed(key)).toEqual([]);

    await arrange();
    await run({ name });
    await soon(() => listed(key)).toEqual([key]);
  });
});

test.for([
  ["is missing", "MISSING", "ConfigError"],
  ["is a variable", "TEXT", "ConfigError"],
  ["leads to another class", "OTHER", "StoreError"],
  ["leads to a class without RPC", "PLAIN", "StoreError"],
  ["leads to a class without SQLite", "KEY_VALUE", "StoreError"],
])("a binding that %s gets an error that says how to bind it", async ([, binding, name]) => {
  const { error, attempts } = await run({ name: "job", binding });
  expect(error).toMatchObject({ name, message: expect.stringMatching(/LeaseObject.*SQLite/) });
  expect(error.kind).not.toBe("unavailable");
  expect(attempts).toEqual([]);
});

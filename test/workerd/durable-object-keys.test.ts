import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { type RunningWorker, startWorker } from "../../harness/servers/workerd.ts";
import { shardOf } from "../../src/stores/index-shards.ts";

let worker: RunningWorker;
beforeAll(async () => {
  worker = await startWorker(new URL("fixtures/keys.ts", import.meta.url), {
    durableObjects: {
      TICKGUARD: { className: "MeteredObject", useSQLite: true },
      OLDER: { className: "OlderObject", useSQLite: true },
    },
  });
});
afterAll(() => worker.stop());

let scene = "";
beforeEach(() => {
  scene = crypto.randomUUID();
});

const GROUP = "default/job/report/";
const HOUR = 3_600_000;
async function keys(method, ...args) {
  const { error, ...usage } = await worker.call("keys", { scene, method, args });
  expect(error).toBeUndefined();
  return usage;
}
const shards = () => worker.call("inspect", { scene });
const rowCounts = async () => (await shards()).map(({ rows }) => rows);
const swapsOf = (count, fields, group = GROUP) =>
  Array.from({ length: count }, (_, at) => ({ key: group + at, next: { rev: "a", state: "{}", ...fields } }));

async function pagesOf(method, ...args) {
  const query = args.pop();
  const pages = [await keys(method, ...args, query)];
  while (pages.at(-1).reply.cursor)
    pages.push(await keys(method, ...args, { ...query, cursor: pages.at(-1).reply.cursor }));
  return pages;
}
const keysIn = (pages) => pages.flatMap(({ reply }) => reply.entries.map(({ key }) => key));

test("a key stays in the shard that it was written to", async () => {
  expect([..."0123456789"].map((key) => shardOf(GROUP + key, 4)).join("")).toBe("2312330001");
  await keys("swapMany", swapsOf(1000, { wakeAt: 1 }));
  expect(await rowCounts()).toEqual([236, 242, 235, 287]);
});

test("a batch is one request for each shard that it concerns, and says so", async () => {
  const swaps = swapsOf(250, { wakeAt: 1 }).map((swap) => ({ ...swap, next: { ...swap.next, state: swap.key } }));
  const names = swaps.map(({ key }) => key);
  for (const { reply, ...usage } of [await keys("swapMany", swaps), await keys("readMany", names)]) {
    expect(usage).toMatchObject({ requests: 4, announced: 4 });
    expect(reply.map(({ row }) => row.state)).toEqual(names);
  }
  const neighbours = names.filter((key) => shardOf(key, 4) === 2);
  expect(await keys("readMany", neighbours)).toMatchObject({ requests: 1, announced: 1 });
});

test("the first burst of schedule calls makes the job's row once, and travels in batches", async () => {
  const { requests } = await worker.call("burst", { scene, prefix: "a", count: 200 });
  // A few for the job's row and for each of the four shards, and none for each call.
  expect(requests).toBeLessThan(20);
});

test("first bursts in several invocations at once do not wait for each other", async () => {
  await Promise.all([..."abcd"].map((prefix) => worker.call("burst", { scene, prefix, count: 50 })));
  expect((await rowCounts()).reduce((sum, count) => sum + count)).toBe(200);
});

test("a write bills the row and one index entry, one more with attention, and a lost swap nothing", async () => {
  await keys("firstWakeAts", []);
  const written = async (rev, next) => (await keys("swap", `${GROUP}a`, rev, { state: "{}", ...next })).written;
  expect({
    made: await written(undefined, { rev: "a", wakeAt: 1 }),
    moved: await written("a", { rev: "b", wakeAt: 2 }),
    lost: await written("a", { rev: "x", wakeAt: 3 }),
    failing: await written("b", { rev: "c", wakeAt: 3, attention: true }),
    unindexed: await written("c", { rev: "d" }),
    endedWithAlarm: await written("d", { rev: "e", deleteAt: Date.now() + HOUR }),
    ended: await written("e", { rev: "f", deleteAt: Date.now() + 2 * HOUR }),
  }).toEqual({ made: 2, moved: 2, lost: 0, failing: 3, unindexed: 1, endedWithAlarm: 3, ended: 2 });
});

test("an idle wake-up and health read no more rows among 10,000 keys than among forty", async () => {
  async function usage() {
    const calls = [
      await keys("listDue", GROUP, 5, { limit: 1000 }),
      await keys("firstWakeAts", [GROUP, "default/job/other/"]),
      await keys("listAttention", GROUP, { limit: 1000 }),
    ];
    return calls.map(({ requests, announced, read, written }) => ({ requests, announced, read, written }));
  }
  await keys("swapMany", [...swapsOf(40, { wakeAt: 9 }), ...swapsOf(40, { wakeAt: 1, attention: true }, "z/")]);
  const few = await usage();
  expect(few).toMatchObject(Array(3).fill({ requests: 4, announced: 4, written: 0 }));
  await keys("swapMany", swapsOf(5000, { wakeAt: 9 }));
  await keys("swapMany", swapsOf(10_000, {}));
  expect(await usage()).toEqual(few);
});

test("10,000 rows with one wakeAt are each listed once, and a late page reads only what it gives", async () => {
  await keys("swapMany", swapsOf(10_000, { wakeAt: 1_800_000_000_000, attention: true }));
  for (const pages of [
    await pagesOf("listDue", GROUP, 1_800_000_000_000, { limit: 250 }),
    await pagesOf("listAttention", GROUP, { limit: 250 }),
  ]) {
    expect([keysIn(pages).length, new Set(keysIn(pages)).size]).toEqual([10_000, 10_000]);
    expect(pages[0].reply.entries[0].row).toEqual({ rev: "a", state: "{}" });
    for (const { reply, read } of pages) expect(read).toBeLessThanOrEqual(2 * reply.entries.length + 16);
  }
});

test("a page of large rows lists them all, and carries only a megabyte from each shard", async () => {
  await keys("swapMany", swapsOf(200, { wakeAt: 1, state: "x".repeat(40_000) }));
  const pages = await pagesOf("listDue", GROUP, 1, { limit: 1000 });
  expect(pages[0].reply.entries.filter(({ row }) => row)).toHaveLength(100);
  expect([keysIn(pages).length, new Set(keysIn(pages)).size]).toEqual([200, 200]);
});

test("the alarm deletes every row that has run out, keeps the others, and comes back for the rest", async () => {
  const later = Date.now() + 48 * HOUR;
  await keys("swapMany", [...swapsOf(40, { wakeAt: 1 }), ...swapsOf(40, { deleteAt: later }, "later/")]);
  await keys("swapMany", swapsOf(40, {}, "paused/"));
  const kept = await rowCounts();
  await keys("swapMany", swapsOf(6000, { deleteAt: Date.now() }, "ended/"));
  await expect.poll(shards, { timeout: 20_000 }).toMatchObject(kept.map((rows) => ({ rows, alarm: later })));
  expect(keysIn(await pagesOf("listDue", GROUP, 1, { limit: 100 }))).toHaveLength(40);
});

test("a shard holds a row that stays, so that the alarm of an earlier release does not empty it", async () => {
  await keys("swapMany", swapsOf(40, { deleteAt: Date.now() + HOUR }));
  for (const { row } of await shards()) expect(Object.keys(row)).toEqual(["rev", "state"]);
});

test("a broken shard leaves only its own calls unsettled, and fails a listing", async () => {
  const swaps = swapsOf(40, { wakeAt: 1 });
  const broken = (method, args, names = ["keys:1"]) => worker.call("keys", { scene, method, args, broken: names });
  const { reply } = await broken("swapMany", [swaps]);
  expect(reply.map((each) => each?.row.rev)).toEqual(swaps.map(({ key }) => (shardOf(key, 4) === 1 ? undefined : "a")));
  const failure = { error: { message: "The shard is broken." } };
  expect(await broken("listDue", [GROUP, 1, { limit: 10 }])).toMatchObject(failure);
  expect(await broken("swapMany", [swaps], ["keys:0", "keys:1", "keys:2", "keys:3"])).toMatchObject(failure);
});

test("an object of an earlier release gets an error that says to deploy its Worker", async () => {
  const { error } = await worker.call("keys", { scene, binding: "OLDER", method: "read", args: [`${GROUP}a`] });
  expect(error).toMatchObject({ kind: "refused", message: expect.stringContaining("wrangler deploy") });
});

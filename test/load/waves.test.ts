import { setImmediate } from "node:timers/promises";
import { withBatches } from "tickguard";
import { createScheduler } from "tickguard/scheduler";
import { describe, expect, test } from "vitest";
import { fakeTime, NOON } from "../../harness/fake-time.ts";
import { MAX_BATCH_ROWS } from "../../src/store/batches/split.ts";
import { HOST } from "../../src/store/host.ts";
import { MAX_REMEMBERED_ROWS, recall } from "../../src/store/remembered.ts";
import { memoryStoreOn } from "../../src/stores/memory.ts";
import { times } from "./busy-process.ts";

const RUNS = 1000;

/** Time stands still, and each batch takes one turn of the event loop. */
function nearbyStore() {
  const time = fakeTime();
  const host = { ...time.host(), endOfTurn: setImmediate };
  const seen = { leases: 0, mostLeases: 0 };
  function batching(rows) {
    const read = (key) => rows.read(key);
    async function swap(key, rev, next) {
      const leasesIn = (row) => (row && JSON.parse(row.state).lease ? 1 : 0);
      const before = (await rows.read(key)).row;
      const reply = await rows.swap(key, rev, next);
      seen.leases += leasesIn(reply.row) - leasesIn(before);
      seen.mostLeases = Math.max(seen.mostLeases, seen.leases);
      return reply;
    }
    const inOneTurn = (calls, call) => setImmediate().then(() => Promise.all(calls.map(call)));
    return withBatches({
      ...rows,
      [HOST]: host,
      read,
      swap,
      readMany: (keys) => inOneTurn(keys, read),
      swapMany: (swaps) => inOneTurn(swaps, ({ key, rev, next }) => swap(key, rev, next)),
    });
  }
  const rows = memoryStoreOn(time.now);
  return { seen, store: { ...batching(rows), keys: batching(rows.keys) } };
}

const dueNow = (key) => ({ key, schedule: { at: NOON } });

async function timers(store, run, count = RUNS) {
  const jobs = { job: { schedule: "dynamic", concurrency: RUNS, run } };
  const scheduler = createScheduler({ store, jobs, concurrency: RUNS, log: false });
  await Promise.all(times(count, (key) => scheduler.schedule("job", dueNow(key))));
  return scheduler;
}

function fixedJobs(store, run) {
  const jobs = Object.fromEntries(times(RUNS, (at) => [`job ${at}`, { schedule: "* * * * *", run }]));
  return createScheduler({ store, jobs, concurrency: RUNS, log: false });
}

describe.for([timers, fixedJobs])("with room for all of many $name", (schedulerOf) => {
  test("runs that end at once are recorded while the others wait, so few hold a lease", async () => {
    const { store, seen } = nearbyStore();
    let runs = 0;
    await (await schedulerOf(store, () => runs++)).runDue();
    expect([runs, seen.leases]).toEqual([RUNS, 0]);
    expect(seen.mostLeases).toBeLessThanOrEqual(2 * MAX_BATCH_ROWS);
  });

  test("runs that take long all start, and none waits for another", async () => {
    const { store, seen } = nearbyStore();
    const allStarted = Promise.withResolvers();
    let runs = 0;
    const run = () => (++runs === RUNS ? allStarted.resolve() : allStarted.promise);
    await (await schedulerOf(store, run)).runDue();
    expect([runs, seen.mostLeases, seen.leases]).toEqual([RUNS, RUNS, 0]);
  });
});

test("a wake-up remembers none of the keys' rows that it was listed", async () => {
  const { store } = nearbyStore();
  const scheduler = await timers(store, () => {}, 2 * MAX_REMEMBERED_ROWS);
  const isRemembered = (key) => recall(store[HOST], store.keys, `default/job/job/${key}`, false) !== undefined;
  const before = times(2 * MAX_REMEMBERED_ROWS, isRemembered);
  expect(before).toContain(true);

  await scheduler.runDue();
  expect(times(2 * MAX_REMEMBERED_ROWS, isRemembered)).toEqual(before);
});

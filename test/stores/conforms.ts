import { createGuard } from "tickguard";
import { commitConformance, storeConformance } from "tickguard/testing";
import { describe, expect, test } from "vitest";
import { countRequests } from "../../src/store/counted.ts";

/** Runs so many new jobs at once, and gives the number of requests that this took. */
export async function requestsOfBurst(origin, jobs) {
  const { store, sent } = countRequests(origin);
  const guard = createGuard({ store, namespace: crypto.randomUUID(), storeTimeout: "40s" });
  const outcomes = await Promise.all(Array.from({ length: jobs }, (_, key) => guard.run({ name: "a", key }, () => {})));
  expect(new Set(outcomes.map(({ lease }) => lease))).toEqual(new Set(["released"]));
  return sent();
}

/** The published suite lets a store leave every call unsettled. Ours must not. */
async function expectBatchesToSettle(store, options?) {
  await options?.liftTimeLimits?.();
  const namespace = crypto.randomUUID();
  const keys = ["a", "b", "c"].map((key) => `${namespace}/job/a/${key}`);
  const found = await store.readMany?.(keys);
  if (!Array.isArray(found)) return;
  const swap = (revs, rev) =>
    store.swapMany(keys.map((key, at) => ({ key, rev: revs[at], next: { rev, state: "{}" } })));
  const batches = [found, await swap([], "a"), await swap(["a", "old"], "b"), await store.readMany(keys)];
  expect(batches.map((replies) => replies.map((reply) => reply && (reply.row?.rev ?? "-")).join(""))).toEqual([
    "---",
    "aaa",
    "baa",
    "baa",
  ]);
}

// The cases mostly wait for a clock, so they run side by side.
export function conforms(title, connect, options?) {
  describe.concurrent(title, () => {
    for (const { name, run } of storeConformance) test(name, () => run(connect, options));

    // `liftTimeLimits` changes the whole server, and the other cases are to meet it as it is.
    const alone = { concurrent: false };
    test("a batch that meets no other writer settles every call", alone, async () =>
      expectBatchesToSettle(await connect(), options),
    );

    if (options?.schedules)
      test("a batch of keys' rows settles every call", alone, async () =>
        expectBatchesToSettle((await connect()).keys, options),
      );

    test("names that look like SQL, patterns or paths are jobs of their own, and are listed as text", async () => {
      const store = await connect();
      const namespace = crypto.randomUUID();
      const guard = createGuard({ store, namespace, lockAtLeastFor: "5m", storeTimeout: "30s" });
      const names = ["Report", "report", "r%", "r_port", "r/x", "r:x", "r*", "r?", "[r]", "'; --", '"`\\', "..", "😀"];
      for (const name of names) expect(await guard.run({ name }, () => name)).toMatchObject({ value: name });
      for (const name of names) {
        const key = `${namespace}/job/${encodeURIComponent(name)}`;
        expect(await listKeys(store, key)).toEqual([key]);
      }
    });
  });
}

/** `open` gives `{ store, writes }`. One case at a time, since some databases have room for only one transaction. */
export function commitConforms(title, open, options?) {
  describe(title, () => {
    test("a batch settles every call through this client", async () =>
      expectBatchesToSettle((await open()).store, options));

    for (const { name, run } of commitConformance) {
      test(name, async () => {
        const { store, writes } = await open();
        await run(() => store, writes, options);
      });
    }
  });
}

/** Of every page, since one may be empty, and a row may turn up twice. */
export async function listRows(store, prefix) {
  const rows = new Map();
  for (let page = await store.list(prefix); ; page = await store.list(prefix, page.cursor)) {
    for (const row of page.rows) rows.set(row.key, row);
    if (page.cursor === undefined) return [...rows.values()];
  }
}

export const listKeys = async (store, prefix) => (await listRows(store, prefix)).map(({ key }) => key).sort();

/** Hands out the same few in turn, so that rivals differ and the server is spared hundreds of connections. */
export function inTurn(items) {
  let turn = 0;
  return () => items[turn++ % items.length];
}

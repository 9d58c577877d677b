import { memoryStore } from "tickguard";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { storeConformance } from "../../src/testing/conformance.ts";

const onKeys = (change) => (store) => ({
  read: (key) => store.read(change(key)),
  swap: (key, rev, next) => store.swap(change(key), rev, next),
});
const onWrites = (change) => (store) => ({
  swap: (key, rev, next) => store.swap(key, rev, { ...next, ...change(next) }),
});
const onTime = (change) => (store) => ({
  read: (key) => store.read(key).then(({ row, time }) => ({ row, time: change(time) })),
});
const overwrite = async (store, key, next) => store.swap(key, (await store.read(key)).row?.rev, next);

const checksThenWrites = (store) => ({
  async swap(key, rev, next) {
    const current = await store.read(key);
    if (current.row?.rev !== rev) return current;
    await overwrite(store, key, next);
    return { ...current, row: next };
  },
});

function keepsFirstDeleteAt(store) {
  let first: number | undefined;
  return onWrites(({ deleteAt }) => {
    first ??= deleteAt;
    return { deleteAt: first };
  })(store);
}

/** Sound batches on a store's own methods, with one of them changed. */
const withMany = (change) => (store) => {
  const sound = {
    readMany: (keys) => Promise.all(keys.map((key) => store.read(key))),
    swapMany: (swaps) => Promise.all(swaps.map(({ key, rev, next }) => store.swap(key, rev, next))),
  };
  return { ...sound, ...change(sound, store) };
};
const onBatchWrites = (change) =>
  withMany(({ swapMany }) => ({
    swapMany: (swaps) => swapMany(swaps.map((swap) => ({ ...swap, next: { ...swap.next, ...change(swap) } }))),
  }));
const onEachSwap = (swapOn) =>
  withMany((_, store) => ({
    swapMany: (swaps) => Promise.all(swaps.map(({ key, rev, next }) => swapOn(store)(key, rev, next))),
  }));

const sortsReads = withMany(({ readMany }) => ({ readMany: (keys) => readMany(keys.toSorted()) }));
const leavesOutMissing = withMany(({ readMany }) => ({
  readMany: async (keys) => (await readMany(keys)).filter(({ row }) => row),
}));
const readsOnePage = withMany(({ readMany }) => ({
  readMany: async (keys) =>
    (await readMany(keys)).map((reply, at) => (at < 100 ? reply : { ...reply, row: undefined })),
}));
const tellsNoTime = withMany(({ readMany }) => ({
  readMany: async (keys) => (await readMany(keys)).map(({ row }) => ({ row, time: { earliest: 0, latest: 0 } })),
}));
const allOrNothing = withMany(({ readMany, swapMany }) => ({
  async swapMany(swaps) {
    const current = await readMany(swaps.map(({ key }) => key));
    return swaps.every(({ rev }, at) => current[at].row?.rev === rev) ? swapMany(swaps) : current;
  },
}));
const overwritesAll = onEachSwap((store) => (key, _, next) => overwrite(store, key, next));
const keepsDeleteAts = (store) => {
  const first = new Map();
  return onBatchWrites(({ key, next }) => {
    if (!first.has(key)) first.set(key, next.deleteAt);
    return { deleteAt: first.get(key) };
  })(store);
};

const START = Date.parse("2026-01-05T12:00:00Z");

// On the real clock, a stall could let a row's deleteAt pass before the case has looked.
beforeEach(() => void vi.useFakeTimers({ now: START }));
afterEach(() => void vi.useRealTimers());

test.for([
  ["ignores the revision", "old revision", (store) => ({ swap: (key, _, next) => overwrite(store, key, next) })],
  ["checks and writes in two steps", "race to create", checksThenWrites],
  ["checks and writes in two steps", "race to replace", checksThenWrites],
  ["checks and writes in two steps", "many guards", checksThenWrites],
  ["folds case", "differ in case", onKeys((key) => key.toLowerCase())],
  ["unescapes keys", "look like paths", onKeys(decodeURIComponent)],
  ["cuts keys short", "1,000 characters", onKeys((key) => key.slice(0, 255))],
  ["cuts states short", "64 KB", onWrites(({ state }) => ({ state: state.slice(0, 32_768) }))],
  ["loses emoji", "emoji", onWrites(({ state }) => ({ state: state.replace(/\p{Emoji_Presentation}/gu, "?") }))],
  ["parses states", "looks like JSON", onWrites(({ state }) => ({ state: JSON.stringify(JSON.parse(state)) }))],
  ["rounds deleteAt down", "not deleted before", onWrites(({ deleteAt }) => ({ deleteAt: deleteAt - 900 }))],
  ["keeps an old deleteAt", "later deleteAt", keepsFirstDeleteAt],
  ["keeps an old deleteAt", "without deleteAt", keepsFirstDeleteAt],
  ["counts in seconds", "epoch milliseconds", onTime(({ latest }) => ({ earliest: latest >>> 10, latest }))],
  ["has a frozen clock", "keep pace", onTime(() => ({ earliest: START, latest: START }))],
  ["sorts the keys of a batch", "in the order", sortsReads],
  ["leaves missing rows out of a batch", "in the order", leavesOutMissing],
  ["tells no time in a batch", "in the order", tellsNoTime],
  ["reads a hundred rows at most", "250 rows", readsOnePage],
  ["makes all swaps of a batch or none", "by itself", allOrNothing],
  ["ignores revisions in a batch", "by itself", overwritesAll],
  ["ignores revisions in a batch", "resent batch", overwritesAll],
  ["checks and writes a batch in two steps", "batches that race", onEachSwap((store) => checksThenWrites(store).swap)],
  ["trims the states of a batch", "odd states", onBatchWrites(({ next }) => ({ state: next.state.trim() }))],
  ["keeps an old deleteAt in a batch", "deleteAt of each", keepsDeleteAts],
])("the suite fails a store that %s, in the case about %s", async ([, words, breakStore]) => {
  const sound = memoryStore();
  const broken = { ...sound, ...breakStore(sound) };
  const { run } = storeConformance.find(({ name }) => name.includes(words));
  await Promise.all([expect(run(() => broken)).rejects.toThrow(/^Expected/), vi.runAllTimersAsync()]);
});

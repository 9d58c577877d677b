// The runner's fake timers drive both versions, so that neither depends on a private part of the other.

import { vi } from "vitest";

/** A store on `Date.now()` that shows what it holds. With `widthMs: 1000` it tells its time as DynamoDB does. */
export function openStore(rows = new Map(), widthMs = 0) {
  function timeNow() {
    const earliest = widthMs ? Date.now() - (Date.now() % widthMs) : Date.now();
    return { earliest, latest: earliest + widthMs };
  }
  const read = async (key) => ({ row: rows.get(key), time: timeNow() });
  return {
    rows,
    read,
    swap(key, rev, next) {
      if (rows.get(key)?.rev === rev) rows.set(key, next);
      return read(key);
    },
    async list(prefix) {
      const found = [...rows].filter(([key]) => key.startsWith(prefix));
      return { rows: found.map(([key, row]) => ({ key, ...row })), time: timeNow() };
    },
  };
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Moves the clock from timer to timer until the promise settles. */
export async function finish(promise) {
  let isSettled = false;
  const note = () => {
    isSettled = true;
  };
  promise.then(note, note);
  await vi.advanceTimersByTimeAsync(0);
  while (!isSettled) {
    if (vi.getTimerCount() === 0) throw new Error("The call is pending, and no timer is left that could end it.");
    await vi.advanceTimersToNextTimerAsync();
    // That fires the other timers of the same moment too, but does not wait for what they start.
    await vi.advanceTimersByTimeAsync(0);
  }
  return promise;
}

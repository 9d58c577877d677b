import { memoryStore } from "tickguard";
import { createLocks } from "tickguard/locks";
import { expect, test, vi } from "vitest";

const entry = { token: "t", holder: "h", mode: "write", startedAt: 1, expiresAt: 2 };
const row = { tickguard: 1, fence: 5, lostBelow: 0, permits: 1, holders: [{ ...entry, fence: 5 }], waiters: [entry] };
const holderWith = (fields) => ({ holders: [{ ...row.holders[0], ...fields }] });

async function lockOn(fields, work) {
  const store = memoryStore();
  await store.swap("default/lock/a", undefined, { rev: "r", state: JSON.stringify({ ...row, ...fields }) });
  return createLocks({ store }).tryWithLock("a", work);
}

test("a lock's row with a field that this version does not know opens", async () => {
  expect(await lockOn({ later: true, ...holderWith({ later: true }) }, () => {})).toMatchObject({ status: "ran" });
});

test.each([
  { fence: "5" },
  { fence: 1e300 },
  { lostBelow: null },
  { permits: "1" },
  { permits: 0 },
  { holders: [null] },
  { waiters: {} },
  { waiters: [{ ...entry, startedAt: "noon" }] },
  holderWith({ expiresAt: "2" }),
  holderWith({ expiresAt: 1e300 }),
  holderWith({ startedAt: undefined }),
  holderWith({ fence: "5" }),
  holderWith({ holder: {} }),
])("a lock's row with %j is unreadable", async (fields) => {
  const work = vi.fn();
  await expect(lockOn(fields, work)).rejects.toMatchObject({ name: "StoreError", kind: "unreadable" });
  expect(work).not.toHaveBeenCalled();
});

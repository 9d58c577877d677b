import type { Store } from "tickguard";
import { createLocks } from "tickguard/locks";

const BATCH = 500;

/** Leaves the rows of the locks numbered `from` up to `to`. One is really taken and freed, and the rest are its copies. */
export async function leaveFreedLocks(store: Store, from: number, to: number): Promise<void> {
  await createLocks({ store }).withLock(`order:${from}`, {}, () => {});
  const { row } = await store.read(`default/lock/order%3A${from}`);
  if (!row) throw new Error("A freed lock left no row.");
  for (let start = from + 1; start < to; start += BATCH) {
    const numbers = Array.from({ length: Math.min(BATCH, to - start) }, (_, at) => start + at);
    await Promise.all(numbers.map((number) => store.swap(`default/lock/order%3A${number}`, undefined, row)));
  }
}

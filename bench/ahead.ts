// A store whose clock, and the process's, can be put ahead, so that nobody waits a minute for the next tick.

import { type Batch, type KeyStore, type RowStore, type Store, type StoreTime, withBatches } from "../dist/index.js";
import { MINUTE, SECOND } from "../src/options/duration.ts";
import { HOST, systemHost } from "../src/store/host.ts";

type Batches = Required<RowStore>;

export interface Ahead {
  store: Store;
  now(): number;
  /** Moves both clocks to the first second of the next minute. */
  nextMinute(): void;
}

/** With a negative `startMs`, the clocks begin in the past. */
export function ahead(real: Store, startMs = 0): Ahead {
  let aheadMs = startMs;
  const host = { ...systemHost, now: () => performance.now() + aheadMs, wallNow: () => Date.now() + aheadMs };
  const shift = <T extends { time: StoreTime }>(reply: T): T => ({
    ...reply,
    time: { earliest: reply.time.earliest + aheadMs, latest: reply.time.latest + aheadMs },
  });
  const shiftAll = (batch: Batch | undefined): Batch =>
    Array.isArray(batch) ? batch.map((reply) => reply && shift(reply)) : "unsupported";
  const shifted = <T extends RowStore>(rows: T): T =>
    withBatches({
      ...rows,
      ...{ [HOST]: host },
      read: async (...call: Parameters<RowStore["read"]>) => shift(await rows.read(...call)),
      swap: async (...call: Parameters<RowStore["swap"]>) => shift(await rows.swap(...call)),
      readMany: async (...call: Parameters<Batches["readMany"]>) => shiftAll(await rows.readMany?.(...call)),
      swapMany: async (...call: Parameters<Batches["swapMany"]>) => shiftAll(await rows.swapMany?.(...call)),
    });
  const shiftedKeys = (keys: KeyStore): KeyStore => ({
    ...shifted(keys),
    firstWakeAts: async (...call) => shift(await keys.firstWakeAts(...call)),
    listDue: async (...call) => shift(await keys.listDue(...call)),
    listAttention: async (...call) => shift(await keys.listAttention(...call)),
  });
  return {
    store: { ...shifted(real), keys: real.keys && shiftedKeys(real.keys) },
    now: host.wallNow,
    nextMinute() {
      aheadMs += MINUTE + SECOND - ((Date.now() + aheadMs) % MINUTE);
    },
  };
}

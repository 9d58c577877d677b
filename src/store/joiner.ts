// What the queue knows of batches. The code that makes them comes with the store, so a store that has none bundles none.

import type { Queue } from "./queue-state.ts";
import type { RowStore, Snapshot, Swap } from "./store.ts";
import type { StoreRequest } from "./store-call.ts";
import type { Moment } from "./store-clock.ts";
import type { TimeLimit } from "./time-limit.ts";

/** A read or a swap of one row, which may travel with others. */
export interface RowCall<T> {
  key: string;
  /** A read has none. */
  swap: Swap | undefined;
  limit: TimeLimit;
  /** Sends it in a request of its own. */
  request: StoreRequest<T>;
  /** Makes its result from a batch's reply. `sent` is when that batch went out. */
  fromBatch(snapshot: Snapshot, sent: Moment): T;
}

/** `read` and `swap` are the methods that the store's batches stand in for. */
export interface Joiner extends Pick<RowStore, "read" | "swap"> {
  /** How many operations may run at once. */
  maxInFlight: number;
  send<T>(store: RowStore, queue: Queue, call: RowCall<T>): Promise<T>;
}

export const JOINER: unique symbol = Symbol.for("tickguard.joiner");

/** There is none for a wrapper that has replaced `read` or `swap`, since a batch would go round it. */
export function joinerOf(store: RowStore & { [JOINER]?: Joiner }): Joiner | undefined {
  const joiner = store[JOINER];
  const isIntact = joiner?.read === store.read && joiner.swap === store.swap;
  return isIntact && store.readMany && store.swapMany ? joiner : undefined;
}

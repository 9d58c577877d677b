import { JOINER, type Joiner, type RowCall } from "../joiner.ts";
import { MAX_IN_FLIGHT, type Queue } from "../queue-state.ts";
import { resizeSlots } from "../slots.ts";
import type { Batches, RowStore } from "../store.ts";
import { callStore } from "../store-call.ts";
import { gatherer } from "./gather.ts";
import { type Pending, sendBatch } from "./send.ts";
import { splitIntoBatches } from "./split.ts";

/** Four full batches, so that the server works on one while the process works on another. */
export const MAX_IN_FLIGHT_JOINED = 1000;

/**
 * Calls that come one by one are not joined, and must not pile up in the client. So no operation starts while the
 * most requests are on their way. Those that have waited then start together, and are joined.
 */
function countRequests(queue: Queue, change: number): void {
  queue.requests += change;
  if (queue.refusesBatches) resizeSlots(queue.slots, MAX_IN_FLIGHT);
  else resizeSlots(queue.slots, queue.requests < MAX_IN_FLIGHT ? MAX_IN_FLIGHT_JOINED : 0);
}

async function sendAlone(queue: Queue, { key, swap, limit, request, resolve, reject }: Pending): Promise<void> {
  const { host, traffic } = queue;
  countRequests(queue, 1);
  await callStore(host, limit, request, { traffic, key, isWrite: swap !== undefined }).then(resolve, reject);
  countRequests(queue, -1);
}

async function sendTogether(store: RowStore, queue: Queue, batch: Pending[]): Promise<void> {
  let unsettled = batch;
  // What held a row was most likely a rival's batch, which has ended by the second try.
  for (let tries = 0; tries < 2 && unsettled.length > 1 && !queue.refusesBatches; tries++) {
    countRequests(queue, 1);
    unsettled = await sendBatch(store, queue, unsettled);
    countRequests(queue, -1);
  }
  for (const pending of unsettled) void sendAlone(queue, pending);
}

const gather = /* @__PURE__ */ gatherer<Pending>((store, queue, calls) => {
  for (const batch of splitIntoBatches(calls)) void sendTogether(store, queue, batch);
});

function send<T>(store: RowStore, queue: Queue, call: RowCall<T>): Promise<T> {
  return new Promise<T>((resolve, reject) => gather(store, queue, { ...call, resolve, reject }));
}

/**
 * Lets calls that are ready together reach the store in one request, through its `readMany` and `swapMany`.
 * A wrapper that replaces the `read` or `swap` of the result gets every call, one by one.
 *
 * @example
 * import { memoryStore, withBatches } from "tickguard";
 *
 * const rows = memoryStore();
 * const store = withBatches({
 *   ...rows,
 *   readMany: (keys) => Promise.all(keys.map((key) => rows.read(key))),
 *   swapMany: (swaps) => Promise.all(swaps.map(({ key, rev, next }) => rows.swap(key, rev, next))),
 * });
 */
export function withBatches<T extends RowStore & Batches>(store: T): T {
  const joiner: Joiner = { read: store.read, swap: store.swap, maxInFlight: MAX_IN_FLIGHT_JOINED, send };
  return Object.assign(store, { [JOINER]: joiner });
}

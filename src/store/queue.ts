// Every operation on a store goes through that store's queue, so that a burst costs time and no errors.

import { ConfigError } from "../options/errors.ts";
import { hostOf, invocationsAreIsolated } from "./host.ts";
import { joinerOf, type RowCall } from "./joiner.ts";
import { originOf } from "./origin.ts";
import { MAX_IN_FLIGHT, type Queue } from "./queue-state.ts";
import {
  callFromLobby,
  createSlots,
  noteAnsweredCall,
  noteAnsweredOperation,
  passSlot,
  type Slots,
  takeFreeSlot,
  waitForSlot,
  waitInLobby,
} from "./slots.ts";
import type { RowStore, Snapshot } from "./store.ts";
import { callStore, type StoreRequest } from "./store-call.ts";
import { isNearlyUp, isUp, noAnswer, type TimeLimit, wasUnanswered } from "./time-limit.ts";
import { createTraffic } from "./traffic.ts";

/** Leaves most of a pool to others while one row is blocked. */
export const MAX_IN_FLIGHT_ON_A_ROW = 4;
export const MAX_QUEUED = 150_000;

/** With `fromBatch`, the request is a read of the operation's row or this `swap` of it, and a batch may stand in for it. */
export interface SendOptions<T> extends Partial<Pick<RowCall<T>, "swap" | "fromBatch">> {
  isWrite?: boolean;
}

/** Makes one call, with its resends. */
export type Send = <T>(request: StoreRequest<T>, options?: SendOptions<T>) => Promise<T>;

const queues = new WeakMap<RowStore, Queue>();

function queueOf(view: RowStore): Queue {
  const store = originOf(view);
  let queue = queues.get(store);
  if (!queue) {
    queue = {
      host: hostOf(store),
      traffic: createTraffic(store),
      slots: createSlots(joinerOf(store)?.maxInFlight ?? MAX_IN_FLIGHT),
      rowSlots: new Map(),
      queued: 0,
      beginning: 0,
      departures: 0,
      requests: 0,
      refusesBatches: false,
    };
    queues.set(store, queue);
  }
  return queue;
}

// One for all callers, since there may be millions, and an error takes a kilobyte.
let queueIsFull: ConfigError | undefined;

function refuseIfFull({ queued }: Queue): void {
  if (queued < MAX_QUEUED) return;
  // Not a StoreError, which `onStoreError: "run"` would take for an outage.
  queueIsFull ??= new ConfigError(
    `${MAX_QUEUED} calls are waiting for this store, which is the most that its queue holds. ` +
      "Start them in batches, such as 10000 at a time, and await each batch before the next.",
  );
  throw queueIsFull;
}

const isCrowded = ({ ordinary }: Slots): boolean => (ordinary?.all.size ?? 0) >= MAX_IN_FLIGHT;

async function waitInQueue(queue: Queue, slots: Slots, limit: TimeLimit): Promise<void> {
  // A holder's call is never refused, since that would strand its lease.
  if (!limit.urgent) refuseIfFull(queue);
  const { host, traffic } = queue;
  queue.queued++;
  const hasSlot = !isUp(host, limit) && (await waitForSlot(host, slots, limit));
  queue.queued--;
  // A crowded queue takes one from the lobby for every two that leave. So it shrinks, and other callers starve nobody.
  if (!limit.urgent && (!isCrowded(slots) || ++queue.departures % 2 === 0)) callFromLobby(slots);
  if (!hasSlot) throw noAnswer(host, limit, traffic.lastError, traffic.explainSilence());
}

/** A lock's call comes to the queue a few microtasks after it begins, so a loop of them would never find it crowded. */
function countBeginning(queue: Queue): void {
  if (queue.beginning++ > 0) return;
  queueMicrotask(() => {
    queue.beginning = 0;
    if (!isCrowded(queue.slots)) callFromLobby(queue.slots);
  });
}

const hasRoomToBegin = ({ slots, beginning }: Queue): boolean =>
  !isCrowded(slots) && !slots.lobby?.all.size && beginning < slots.size + MAX_IN_FLIGHT;

/**
 * For an entry point that may be called thousands of times in one loop. A call takes several kilobytes once it has
 * begun, so behind a long queue it waits before it begins, and past the queue's bound this throws.
 * `begin` gets the silence so far, which counts against the call's first operation. A signal ends the wait.
 */
export function beginInTurn<T>(
  store: RowStore,
  { timeoutMs, signal }: Pick<TimeLimit, "timeoutMs" | "signal">,
  begin: (silentMs: number) => Promise<T>,
): Promise<T> {
  if (invocationsAreIsolated()) return begin(0);
  const queue = queueOf(store);
  const { host, slots } = queue;
  if (hasRoomToBegin(queue)) {
    countBeginning(queue);
    return begin(0);
  }
  refuseIfFull(queue);
  queue.queued++;
  const limit = { timeoutMs, signal, silentMs: 0 };
  return waitInLobby(host, slots, limit).then(() => {
    queue.queued--;
    try {
      // With little time left it would be abandoned, and might land as a lease that nobody holds.
      return begin(isNearlyUp(limit) ? timeoutMs : limit.silentMs);
    } finally {
      if (!isCrowded(slots)) callFromLobby(slots);
    }
  });
}

function senderFor(store: RowStore, queue: Queue, key: string, limit: TimeLimit): Send {
  const { host, traffic } = queue;
  const joiner = joinerOf(store);
  return (request, { swap, fromBatch, isWrite = swap !== undefined } = {}) => {
    if (!joiner || !fromBatch || queue.refusesBatches)
      return callStore(host, limit, request, { traffic, key, isWrite });
    return joiner.send(store, queue, { key, swap, limit, request, fromBatch });
  };
}

type Operation<T> = (send: Send) => Promise<T>;

/** It is called with one of the store's slots, and gives that back. */
async function runInSlot<T>(store: RowStore, key: string, limit: TimeLimit, operation: Operation<T>): Promise<T> {
  const queue = queueOf(store);
  const { host, slots, rowSlots } = queue;
  const row = rowSlots.get(key) ?? createSlots(MAX_IN_FLIGHT_ON_A_ROW);
  rowSlots.set(key, row);
  if (!takeFreeSlot(row)) {
    // Other rows go on meanwhile. Whoever passes on the row's slot passes on the store's with it.
    passSlot(slots);
    await waitInQueue(queue, row, limit);
  }

  const both = [slots, row];
  const send = senderFor(store, queue, key, limit);
  let calls = 0;
  try {
    const result = await operation((request, options) => {
      // An operation makes a further call only once the one before was answered.
      if (calls++ > 0) for (const each of both) noteAnsweredCall(each, host.now());
      return send(request, options);
    });
    const now = host.now();
    for (const each of both) noteAnsweredOperation(each, now);
    return result;
  } catch (error) {
    // An operation that its caller ended says nothing of the store.
    if (limit.signal?.aborted) throw error;
    for (const each of both) {
      if (wasUnanswered(error)) each.isFailing = true;
      else noteAnsweredOperation(each, host.now());
    }
    throw error;
  } finally {
    const wasPassedOn = passSlot(row);
    if (!wasPassedOn) passSlot(slots);
    if (row.taken === 0) rowSlots.delete(key);
  }
}

/**
 * Runs an operation on one row when its turn comes. The operation keeps its slot from its first call to its
 * last, so what it decides and stamps has not aged in the queue.
 */
export function inTurn<T>(store: RowStore, key: string, limit: TimeLimit, operation: Operation<T>): Promise<T> {
  const queue = queueOf(store);
  // A slot could be held by an invocation that has vanished. The platform bounds the connections itself.
  if (invocationsAreIsolated()) return operation(senderFor(store, queue, key, limit));
  if (takeFreeSlot(queue.slots)) return runInSlot(store, key, limit, operation);
  return waitInQueue(queue, queue.slots, limit).then(() => runInSlot(store, key, limit, operation));
}

/** Reads one row when its turn comes, in a batch if others are read at the same time. */
export const readInTurn = (store: RowStore, key: string, limit: TimeLimit): Promise<Snapshot> =>
  inTurn(store, key, limit, (send) => send((signal) => store.read(key, { signal }), { fromBatch: (reply) => reply }));

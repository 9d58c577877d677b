// One batch is one call to the store, with one time limit, and is resent whole like any other.

import type { RowCall } from "../joiner.ts";
import type { Queue } from "../queue-state.ts";
import type { Batch, RowStore } from "../store.ts";
import { callStore } from "../store-call.ts";
import { type Moment, momentOn } from "../store-clock.ts";
import { noAnswer, tightestOf, wasUnanswered } from "../time-limit.ts";

/** A call whose caller waits. */
export interface Pending extends RowCall<unknown> {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

interface Answered {
  calls: Pending[];
  replies: Batch;
  sent: Moment;
}

// With a reason, no costly DOMException is made.
const ALL_LEFT = "no caller waits";

async function request(store: RowStore, calls: Pending[], signal: AbortSignal): Promise<Batch> {
  const swaps = calls.flatMap(({ swap }) => swap ?? []);
  const keys = calls.map(({ key }) => key);
  return (await (swaps.length > 0 ? store.swapMany?.(swaps, { signal }) : store.readMany?.(keys, { signal }))) ?? [];
}

/** Takes a call out of `waiting` and fails it once its signal aborts. `signal` aborts when none is left. */
function watchSignals({ host, traffic }: Queue, waiting: Set<Pending>): { signal: AbortSignal; stop(): void } {
  const allLeft = new AbortController();
  const stops: (() => void)[] = [];
  for (const pending of waiting) {
    const { signal } = pending.limit;
    if (!signal) continue;
    const leave = (): void => {
      waiting.delete(pending);
      pending.reject(noAnswer(host, pending.limit, traffic.lastError));
      if (waiting.size === 0) allLeft.abort(ALL_LEFT);
    };
    if (signal.aborted) leave();
    signal.addEventListener("abort", leave);
    stops.push(() => signal.removeEventListener("abort", leave));
  }
  return {
    signal: allLeft.signal,
    stop() {
      for (const stop of stops) stop();
    },
  };
}

/** Settles the calls that the store answers, fails them all if it stays silent, and gives the rest. */
export async function sendBatch(store: RowStore, queue: Queue, batch: Pending[]): Promise<Pending[]> {
  const { host, traffic } = queue;
  const waiting = new Set(batch);
  const signals = watchSignals(queue, waiting);
  const limit = { ...tightestOf(batch.map((each) => each.limit)), signal: signals.signal };
  const silentBeforeMs = limit.silentMs ?? 0;
  let failures = 0;

  async function sendCopy(signal: AbortSignal): Promise<Answered> {
    // A write whose caller has left must not go out again.
    const calls = [...waiting];
    const sent = momentOn(host);
    try {
      return { calls, sent, replies: await request(store, calls, signal) };
    } catch (error) {
      const [first] = waiting;
      if (++failures < 2 || !first || signal.aborted) throw error;
      // In an outage this fails too, and the batch is resent. Otherwise one of its rows may be at fault.
      await store.read(first.key, { signal });
      return { calls, sent, replies: [] };
    }
  }

  try {
    // The key is no row's, so that the batch is not taken for a call on a row that is blocked.
    const context = { traffic, key: `batch ${traffic.calls}`, isWrite: batch[0]?.swap !== undefined };
    const { calls, replies, sent } = await callStore(host, limit, sendCopy, context);
    if (replies === "unsupported") {
      queue.refusesBatches = true;
    } else {
      calls.forEach((pending, at) => {
        const reply = replies[at];
        if (reply && waiting.delete(pending)) pending.resolve(pending.fromBatch(reply, sent));
      });
    }
  } catch (error) {
    // A refusal may be about one row, so each call has to get its own.
    if (wasUnanswered(error)) {
      for (const pending of waiting) pending.reject(error);
      waiting.clear();
    }
  }
  signals.stop();
  const silentMs = (limit.silentMs ?? 0) - silentBeforeMs;
  for (const each of batch) each.limit.silentMs = (each.limit.silentMs ?? 0) + silentMs;
  return [...waiting];
}

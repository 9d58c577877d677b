// Collects the calls to a store that are ready together. No timer is involved, so a lone call loses no time.

import { invocationsAreIsolated } from "../host.ts";
import type { Queue } from "../queue-state.ts";
import type { RowStore } from "../store.ts";
import { MAX_BATCH_ROWS } from "./split.ts";

interface Gathering<Call> {
  calls: Call[];
  /** Rises with each microtask for which it stays open. */
  beat: number;
}

// Callers that were woken together take different numbers of awaits to reach their next call.
const QUIET_MICROTASKS = 64;

/** Gives the function that adds a call. `send` gets the calls of one store, once no more are coming. */
export function gatherer<Call>(send: (store: RowStore, queue: Queue, calls: Call[]) => void) {
  const open = new WeakMap<RowStore, Gathering<Call>>();

  async function start(store: RowStore, queue: Queue, first: Call): Promise<void> {
    const gathering = { calls: [first], beat: 0 };
    open.set(store, gathering);
    // Each timer and each socket has microtasks of its own. On a store that is busy anyway, theirs are joined too.
    if (queue.requests > 0 && !invocationsAreIsolated()) await queue.host.endOfTurn?.();
    for (let quiet = 0; quiet < QUIET_MICROTASKS; quiet++) {
      const { length } = gathering.calls;
      await undefined;
      gathering.beat++;
      if (gathering.calls.length !== length) quiet = 0;
    }
    if (open.get(store) === gathering) open.delete(store);
    send(store, queue, gathering.calls);
  }

  /** A full batch goes at once, so that the server works on it while the process makes the next. */
  function join(store: RowStore, queue: Queue, call: Call, { calls }: Gathering<Call>): void {
    if (calls.push(call) >= MAX_BATCH_ROWS) send(store, queue, calls.splice(0));
  }

  /**
   * On Workers, microtasks all run before another invocation gets a turn, so a gathering has the calls of one.
   * But one that is killed takes its microtasks with it. So a call joins only what it has seen to be alive.
   */
  async function addIfAlive(store: RowStore, queue: Queue, call: Call, gathering: Gathering<Call>): Promise<void> {
    const { beat } = gathering;
    await undefined;
    if (open.get(store) !== gathering) add(store, queue, call);
    else if (gathering.beat > beat) join(store, queue, call, gathering);
    else void start(store, queue, call);
  }

  function add(store: RowStore, queue: Queue, call: Call): void {
    const gathering = open.get(store);
    if (!gathering) void start(store, queue, call);
    else if (invocationsAreIsolated()) void addIfAlive(store, queue, call, gathering);
    else join(store, queue, call, gathering);
  }

  return add;
}

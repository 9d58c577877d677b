import { createGuard, type Store } from "tickguard";
import { fakeStore } from "../../harness/fake-store.ts";
import { fakeTime } from "../../harness/fake-time.ts";

export const times = <T>(count: number, make: (at: number) => T): T[] =>
  Array.from({ length: count }, (_, at) => make(at));

/** One process on fake time, whose client has a pool. Each request keeps a connection for `callMs`. */
export function busyProcess({ connections = Infinity, callMs = 0 } = {}) {
  const time = fakeTime();
  const { rows, process } = fakeStore(time);
  const self = process();
  const sent: { method: string; key: string }[] = [];
  const waiting: (() => void)[] = [];
  let isBlocked = (_key: string): boolean => false;
  let unanswered = 0;
  let peak = 0;

  async function pooled<T>(method: string, key: string, request: () => Promise<T>): Promise<T> {
    sent.push({ method, key });
    peak = Math.max(peak, ++unanswered);
    if (unanswered > connections) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      if (method === "swap" && isBlocked(key)) await new Promise(() => {});
      if (callMs > 0) await time.sleep(callMs);
      return await request();
    } finally {
      unanswered--;
      waiting.shift()?.();
    }
  }

  const store: Store = {
    ...self.store,
    read: (key, options) => pooled("read", key, () => self.store.read(key, options)),
    swap: (key, ...rest) => pooled("swap", key, () => self.store.swap(key, ...rest)),
  };
  return {
    time,
    rows,
    self,
    store,
    sent,
    guard: createGuard({ store }),
    /** The most requests that were unanswered at once. */
    peak: () => peak,
    connectionsTaken: () => unanswered - waiting.length,
    /** Writes to these rows wait for ever, as behind another transaction. */
    block(keys: typeof isBlocked) {
      isBlocked = keys;
    },
    /** What each call threw, and how long from now. */
    failures(calls: Promise<unknown>[]) {
      const from = time.now();
      return Promise.all(calls.map((call) => call.catch((error) => ({ error, afterMs: time.now() - from }))));
    },
  };
}

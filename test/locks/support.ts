import { createLocks } from "tickguard/locks";
import { expect, onTestFinished } from "vitest";
import { fakeStore } from "../../harness/fake-store.ts";
import { fakeTime, NOON } from "../../harness/fake-time.ts";
import { HOST } from "../../src/store/host.ts";
import { seededRandom } from "../simulation/world/random.ts";

export const KEY = "default/lock/a";

/** One clock and one or more stores. The test fails if a process that did not crash is left with a timer. */
export function lockWorld({ stores = 1, widthMs = 0, aheadMs = [] } = {}) {
  const time = fakeTime();
  const backends = Array.from({ length: stores }, (_, at) =>
    fakeStore({ ...time, now: () => time.now() + (aheadMs[at] ?? 0) }, { widthMs }),
  );
  // A waiter's jitter comes from an id, so those are the same in every run.
  const random = seededRandom(1);
  const randomId = () => times(12, () => random.between(0, 35).toString(36)).join("");
  const alive = new Set();
  onTestFinished(() => expect([...alive].map((each) => each.timers()).filter(Boolean), "timers left").toEqual([]));

  /** A process, with a link to each store. */
  function process(options = {}) {
    const links = backends.map((backend) => backend.process());
    const [first] = links;
    first.store[HOST].randomId = randomId;
    for (const link of links) link.store[HOST] = first.store[HOST];
    const events = [];
    const where = stores > 1 ? { stores: links.map((link) => link.store) } : { store: first.store };
    const locks = createLocks({ ...where, onEvent: (event) => events.push(event), ...options });
    alive.add(first);
    return {
      ...first,
      ...locks,
      locks,
      links,
      events,
      methods: () => first.calls.map(({ method }) => method),
      types: () => events.map(({ type }) => type),
      /** Holds a lock for that long, and gives when it started and its fence. */
      holdFor: (ms, lockOptions = {}, name = "a") =>
        locks.withLock(name, lockOptions, async ({ fence }) => {
          const at = time.now() - NOON;
          await first.sleep(ms);
          return { at, fence };
        }),
      crash() {
        alive.delete(first);
        first.crash();
      },
    };
  }

  const state = async (key = KEY, at = 0) => JSON.parse((await backends[at].rows.read(key)).row?.state ?? "null");
  return {
    time,
    process,
    state,
    backends,
    rows: backends[0].rows,
    now: () => time.now() - NOON,
    finish: time.finish,
    all: (promises) => time.finish(Promise.all(promises)),
    /** The error that the promise rejects with. */
    failure: (promise) =>
      time.finish(
        promise.then(
          () => expect.unreachable("It did not reject."),
          (error) => error,
        ),
      ),
  };
}

export const rising = (numbers) => numbers.every((each, at) => !at || each > numbers[at - 1]);

export const times = (length, make) => Array.from({ length }, (_, index) => make(index));

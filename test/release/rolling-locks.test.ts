import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { expectAllOf } from "./compare.ts";
import { finish } from "./fake-timers.ts";
import { HISTORIES, handOvers, never, openHistory, workFor } from "./history.ts";
import { current, released } from "./versions.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const DURATION_MS = 100_000;
const STEP_MS = 10_000;
const CALLS = 30;

const KINDS = {
  plain: { optionsOf: () => ({}) },
  fair: { optionsOf: () => ({ fair: true }) },
  semaphore: { optionsOf: (random) => ({ permits: 2, fair: random.chance(0.5) }) },
  "read/write": { optionsOf: (random) => ({ mode: random.pick(["read", "read", "write"]) }) },
  majority: { optionsOf: () => ({}), storeCount: 3 },
};

async function play(seed, { optionsOf, storeCount }, met) {
  const history = openHistory(seed, { durationMs: DURATION_MS, storeCount });
  const { random, plan, breach } = history;
  const holders = [];
  const releasedFences = new Set();

  function locksOf({ code, stores, name }) {
    const where = stores.length > 1 ? { stores } : { store: stores[0] };
    return code.createLocks({ ...where, holder: name, heartbeat: "3s", lockAtMostFor: "20s", onEvent() {} });
  }

  async function take(process) {
    const options = { ...optionsOf(random), waitFor: random.pick([0, "3s", "15s"]) };
    const { mode = "write", permits = 1 } = options;
    const outcome = await locksOf(process).tryWithLock("order:42", options, async ({ fence, signal }) => {
      if (process.isDead) return never();
      if (releasedFences.has(fence)) return undefined;
      const others = holders.filter((each) => !each.isDone && !each.process.isDead && !releasedFences.has(each.fence));
      const hasRoom = mode === "read" ? others.every((each) => each.mode === "read") : others.length < permits;
      if (!hasRoom) breach("The lock has a holder too many");
      // Those who share the lock may hear of their grants in any order.
      const earlier = holders.filter((each) => permits === 1 && (mode === "write" || each.mode === "write"));
      if (earlier.some((each) => each.fence >= fence)) breach("The fence did not rise");

      met.note("a lock taken next", holders.at(-1)?.process.version, process.version);
      const holder = { process, fence, mode, isDone: false };
      holders.push(holder);
      try {
        await workFor(random.pick([10, 1000, 4000, 12_000]), signal);
        if (random.chance(0.1)) process.isDead = true;
      } finally {
        holder.isDone = true;
      }
    });
    for (const { holder } of outcome.holders ?? []) met.note("a busy lock", holder.split("-")[0], process.version);
  }

  async function release(process) {
    const admin = process.code.createAdmin({ store: process.stores[0] });
    const holder = random.pick((await admin.lockStatus("order:42")).holders);
    if (!holder) return;
    releasedFences.add(holder.fence);
    await admin.releaseLock("order:42", { fence: holder.fence });
  }

  for (let call = 0; call < CALLS; call++) plan(random.between(0, DURATION_MS), take);
  if (!storeCount) for (const _ of [1, 2]) plan(random.between(0, DURATION_MS), release);

  for (let elapsedMs = 0; elapsedMs < DURATION_MS + 60_000; elapsedMs += STEP_MS) {
    await vi.advanceTimersByTimeAsync(STEP_MS);
    for (const store of history.stores) {
      const statusIn = (code) => code.createAdmin({ store }).lockStatus("order:42");
      const [before, after] = await Promise.all([statusIn(released), statusIn(current)]);
      expect(before.state, `seed ${seed}`).not.toBe("unknown");
      expectAllOf(before, after, `seed ${seed}`);
    }
  }
  history.expectNoBreach();

  for (const version of ["current", "released"]) {
    const outcome = await finish(locksOf(history.processOf(version)).tryWithLock("order:42", () => {}));
    expect(outcome.status, `seed ${seed}: ${version} finds the lock free at the end`).toBe("ran");
    await vi.advanceTimersByTimeAsync(STEP_MS);
  }
}

test.each(Object.keys(KINDS))(
  "through a rolling deploy and a rollback, a %s lock has no holder too many, and both versions read its row",
  async (kind) => {
    const met = handOvers();
    for (let seed = 1; seed <= HISTORIES / 10; seed++) await play(seed, KINDS[kind], met);
    expect(met.rarerThan(10, ["a lock taken next", "a busy lock"])).toEqual([]);
  },
  600_000,
);

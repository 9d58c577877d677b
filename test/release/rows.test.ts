import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { expectAllOf, facts } from "./compare.ts";
import { finish, openStore } from "./fake-timers.ts";
import recorded from "./recorded/rows.json" with { type: "json" };
import { current, released } from "./versions.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const at = (time) => new Date(`2026-01-05T${time}Z`);

/** Sets the clock to the time of the recording, and gives stores that hold its rows. */
function restore({ now, key, states }) {
  vi.setSystemTime(now);
  return states.map((state) => openStore(new Map([[key, { rev: "recorded", state }]])));
}

const refusal = (error) => ({ rejected: error.name, reason: error.reason });

/** What the release makes of the row now and later, and all of the row that no status shows. */
async function readBack(store, key, statusOf) {
  const { state, deleteAt } = store.rows.get(key);
  const now = facts(await statusOf(released.createAdmin({ store })));
  vi.setSystemTime(at("04:30"));
  const later = facts(await statusOf(released.createAdmin({ store })));
  const { tickguard, watermark, succeeded, failedRequest, progress, resumedAt, lostBelow } = JSON.parse(state);
  const unknownFields = state.match(/from ?the ?future(":\{.*?\})?/gi)?.sort();
  const hidden = { tickguard, watermark, succeeded, failedRequest, progress, resumedAt, lostBelow, unknownFields };
  return { now, later, deleteAt, ...hidden };
}

/** Makes one call in each version, each on its own copy of the rows. */
async function expectAsInRelease(rows, statusOf, call) {
  async function play(version) {
    const stores = restore(rows);
    const answer = await finish(call(version, stores).catch(refusal));
    await vi.advanceTimersByTimeAsync(0);
    const left = [];
    for (const store of stores) {
      vi.setSystemTime(rows.now);
      left.push(await readBack(store, rows.key, statusOf));
    }
    return { answer, left };
  }
  expectAllOf(await play(released), await play(current));
}

// The tick that is delivered, and the skip reason or the run that it must get.
const NEXT_DELIVERY = {
  "paused before its first run": ["00:00", "paused"],
  "in its first run": ["01:00", "running"],
  "running on a renewed lease": ["00:00", "duplicate"],
  "with an expired lease": ["01:00", { tick: at("01:00"), attempt: 2 }],
  succeeded: ["01:00", "duplicate"],
  failed: ["01:00", { attempt: 2, lastSucceededTick: at("00:00") }],
  exhausted: ["01:00", "exhausted"],
  "taken over": ["01:00", "duplicate"],
  "released by an operator": ["01:00", { attempt: 2 }],
  "with a failed tick passed over": ["00:00", "superseded"],
  "running with a checkpoint": ["01:00", "running"],
  "dead with a checkpoint": ["01:20", { tick: at("01:00"), attempt: 2, checkpoint: { cursor: 7 } }],
  "failed with a checkpoint": ["01:00", { attempt: 2, checkpoint: { cursor: 7 } }],
  "exhausted with a checkpoint": ["01:01", { tick: at("01:01"), attempt: 1, checkpoint: undefined }],
  "between legs": ["01:01", { tick: at("01:00"), attempt: 1, checkpoint: { cursor: 7 } }],
  "out of legs": ["01:00", "exhausted"],
  "tickless and succeeded": [undefined, { tick: undefined, attempt: 1 }],
  "tickless and failed": [undefined, { tick: undefined, attempt: 1 }],
  "tickless and running": [undefined, "running"],
  "tickless between legs": [undefined, { attempt: 1, checkpoint: { cursor: 7 } }],
  "tickless and failed with a checkpoint": [undefined, { attempt: 2, checkpoint: { cursor: 7 } }],
  "reopened at the watermark": ["01:00", { attempt: 4 }],
  "reopened below the watermark": ["00:00", { tick: at("00:00"), attempt: 2 }],
  "reopened behind a checkpoint": ["00:00", "superseded"],
  "between the legs of a reopened tick": ["00:00", { tick: at("00:00"), attempt: 2, checkpoint: { cursor: 7 } }],
  paused: ["01:01", "paused"],
  "paused in a run": ["01:00", "paused"],
  resumed: ["01:00", { attempt: 1, lastSucceededTick: at("00:00") }],
  "held by lockAtLeastFor": ["01:01", "too-soon"],
  "held by idleAtLeastFor": ["01:01", "too-soon"],
  "after a test event ahead of the clock": ["00:01", { tick: at("00:01"), lastSucceededTick: at("00:00") }],
  "on a cron": ["01:00", "duplicate"],
  "on a Quartz cron in a time zone": ["01:00", "duplicate"],
  "on an EventBridge cron": ["01:00", "duplicate"],
  "at a fixed rate": ["01:00", "duplicate"],
  "with a fixed delay": [undefined, { attempt: 1 }],
  overdue: ["01:00", { attempt: 1 }],
  "under a Cron Trigger": ["01:00", "duplicate"],
  "failed in a Lambda request": [undefined, { attempt: 1 }],
  "partly caught up": ["00:30", { lastSucceededTick: at("00:20") }],
  "with a full list of runs": ["00:05", "superseded"],
  "with unknown fields": ["01:00", "duplicate"],
};

const WORKS = {
  succeeds: () => {},
  fails: () => Promise.reject(new Error("declined")),
  continues: (run) => run.continueLater({ cursor: 8 }),
};

const CHANGES = {
  pause: (admin) => admin.pause("billing"),
  resume: (admin) => admin.resume("billing"),
  release: async (admin) => admin.release("billing", { fence: (await admin.status("billing")).fence, clearHold: true }),
  "retry of 00:00": (admin) => admin.retry("billing", { tick: at("00:00") }),
  "retry of 01:00": (admin) => admin.retry("billing", { tick: at("01:00") }),
};

describe.each(Object.entries(recorded.jobs))("the release's row of a job that is %s", (name, rows) => {
  const statusOf = (admin) => admin.status("billing");

  async function deliver(version, store, time, work) {
    let seen: unknown;
    const options = { name: "billing", tick: time && at(time), maxLegs: name === "out of legs" ? 2 : undefined };
    const outcome = await version
      .createGuard({ store, holder: "worker-2" })
      .run(options, (run) => {
        const { tick, attempt, fence, lastSucceededTick, checkpoint } = run;
        seen = { tick, attempt, fence, lastSucceededTick, checkpoint, idempotencyKey: tick && run.idempotencyKey };
        return work(run);
      })
      .catch(refusal);
    return { outcome: facts(outcome), seen };
  }

  test("shows all that the release shows, alone and in the list", async () => {
    const [store] = restore(rows);
    const expected = facts(await statusOf(released.createAdmin({ store })));
    expect(expected.health).not.toBe("unknown");
    const admin = current.createAdmin({ store });
    expectAllOf(expected, await finish(statusOf(admin)));
    expectAllOf([expected], await finish(Array.fromAsync(admin.list())));
  });

  test("gives the next delivery its due", async () => {
    const [time, expected] = NEXT_DELIVERY[name];
    const { outcome, seen } = await finish(deliver(current, restore(rows)[0], time, WORKS.succeeds));
    if (typeof expected === "string") expect([outcome.reason, seen]).toEqual([expected, undefined]);
    else expect({ outcome, seen }).toMatchObject({ outcome: { status: "ran", lease: "released" }, seen: expected });
  });

  const times = ["00:00", "01:00", "01:01", undefined];
  const deliveries = times.flatMap((time) => Object.keys(WORKS).map((work) => [time ?? "no tick", work, time]));
  test.each(deliveries)("ends as in the release after a call for %s that %s", (_, work, time) =>
    expectAsInRelease(rows, statusOf, (version, [store]) => deliver(version, store, time, WORKS[work])),
  );

  test.each(Object.keys(CHANGES))("ends as in the release after an operator's %s", (change) =>
    expectAsInRelease(rows, statusOf, (version, [store]) =>
      CHANGES[change](version.createAdmin({ store })).then(facts),
    ),
  );
});

// What the next caller asks for, and what it must get.
const NEXT_CALLER = {
  held: [{}, "busy"],
  freed: [{}, "ran"],
  expired: [{}, "ran"],
  "released by an operator": [{}, "ran"],
  "fair, with waiters": [{ fair: true }, "busy"],
  "a semaphore with a permit left": [{ permits: 3 }, "ran"],
  "a full semaphore": [{ permits: 2 }, "busy"],
  "shared by readers": [{ mode: "read" }, "ran"],
  "read while a writer waits": [{ mode: "read" }, "busy"],
  "with unknown fields": [{ mode: "read" }, "ran"],
  "held on a majority": [{}, "busy"],
  "freed on a majority": [{}, "ran"],
};

describe.each(Object.entries(recorded.locks))("the release's row of a lock that is %s", (name, rows) => {
  const statusOf = (admin) => admin.lockStatus("order:42");
  const [options, status] = NEXT_CALLER[name];

  function take(version, stores, moreOptions = {}) {
    const where = stores.length > 1 ? { stores } : { store: stores[0] };
    const locks = version.createLocks({ ...where, holder: "newcomer" });
    return locks.tryWithLock("order:42", { ...options, ...moreOptions }, (lock) => lock.fence);
  }

  test("shows all that the release shows", async () => {
    for (const store of restore(rows)) {
      const expected = await statusOf(released.createAdmin({ store }));
      expect(expected.state).not.toBe("unknown");
      expectAllOf(expected, await finish(statusOf(current.createAdmin({ store }))));
    }
  });

  test(`tells the next caller "${status}", and leaves the row as the release does`, async () => {
    expect(await finish(take(current, restore(rows)))).toMatchObject({ status });
    await expectAsInRelease(rows, statusOf, (version, stores) => take(version, stores).then(facts));
  });

  test("goes to a caller that waits, with a higher fence, and not before there is room", async () => {
    const { fence, holders } = JSON.parse(rows.states[0]);
    const outcome = await finish(take(current, restore(rows), { waitFor: "2m" }));
    expect(outcome.value).toBeGreaterThan(fence);
    const heldUntil = Math.min(...holders.map(({ expiresAt }) => expiresAt));
    if (status === "busy" && options.mode !== "read") expect(Date.now()).toBeGreaterThanOrEqual(heldUntil);
  });

  test("ends as in the release after an operator's release", () =>
    expectAsInRelease(rows, statusOf, async (version, [store]) => {
      const admin = version.createAdmin({ store });
      return admin.releaseLock("order:42", { fence: (await statusOf(admin)).fence });
    }));
});

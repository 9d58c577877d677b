import { createGuard, StoreError } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { createScheduler } from "tickguard/scheduler";
import { testStore } from "tickguard/testing";
import { describe, expect, test } from "vitest";
import { fakeStore, OUTAGE } from "../../harness/fake-store.ts";
import { fakeTime } from "../../harness/fake-time.ts";
import { anyJobFormat } from "../../src/engine/formats/any.ts";
import { MAX_REMEMBERED_ROWS, remember } from "../../src/store/remembered.ts";
import { momentOn, readClock } from "../../src/store/store-clock.ts";
import { HOUR, MINUTE, ROW_KEY, SECOND } from "../support/world.ts";

const COLD = ["read", "swap", "swap"];
const WARM = ["swap", "swap"];

/** Long-lived processes on one store, whose clock can be stepped. */
function fleet({ widthMs = 0 } = {}) {
  const time = fakeTime();
  const storeClock = { aheadMs: 0 };
  const { rows, process } = fakeStore({ ...time, now: () => time.now() + storeClock.aheadMs }, { widthMs });

  function instance(options = {}) {
    const self = process();
    const guard = createGuard({ store: self.store, ...options });
    /** Delivers the present as a tick, and gives the outcome with the requests that it took. */
    async function deliver(jobOptions = {}, job = () => {}) {
      self.calls.length = 0;
      const outcome = await time.finish(guard.run({ name: "job", tick: time.now(), ...jobOptions }, job));
      return { ...outcome, requests: self.calls.map(({ method }) => method) };
    }
    return { ...self, deliver };
  }

  /** An instance that ran the job a minute ago. */
  async function warm(options = {}) {
    const self = instance(options);
    await self.deliver();
    await time.advance(MINUTE);
    return self;
  }

  const ledger = async () => anyJobFormat.decode((await rows.read(ROW_KEY)).row?.state, ROW_KEY);
  return { time, rows, storeClock, instance, warm, ledger };
}

describe.each([0, SECOND])("on a store whose clock is %i ms wide", (widthMs) => {
  test("a first run takes three requests, a later one two, and a skip one read", async () => {
    const { instance, time } = fleet({ widthMs });
    const { deliver } = instance();
    expect(await deliver()).toMatchObject({ status: "ran", requests: COLD });
    await time.advance(HOUR + 700);
    expect(await deliver()).toMatchObject({ status: "ran", requests: WARM });
    expect(await deliver()).toMatchObject({ reason: "duplicate", requests: ["read"] });
  });

  test.each([6 * HOUR, -6 * HOUR])("a stamp that a step of %i ms made wrong is replaced first", async (stepMs) => {
    const { warm, storeClock, ledger, time } = fleet({ widthMs });
    const { deliver } = await warm();
    storeClock.aheadMs = stepMs;
    let leaseMs = NaN;
    const outcome = await deliver({ tick: undefined }, async () => {
      leaseMs = (await ledger()).lease.expiresAt - (time.now() + stepMs);
    });
    expect(outcome).toMatchObject({ status: "ran", requests: ["swap", "swap", "swap"] });
    expect(leaseMs).toBe(15 * MINUTE + widthMs);
  });
});

describe("a row that has changed since", () => {
  test("by another instance's run gives a skip in one request", async () => {
    const { warm, instance } = fleet();
    const { deliver } = await warm();
    await instance().deliver();
    expect(await deliver()).toMatchObject({ reason: "duplicate", requests: ["swap"] });
  });

  test("by a pause is heeded, and so is the resume", async () => {
    const { warm, instance } = fleet();
    const { deliver } = await warm();
    const admin = createAdmin({ store: instance().store });
    await admin.pause("job");
    expect(await deliver()).toMatchObject({ reason: "paused" });
    await admin.resume("job");
    expect(await deliver()).toMatchObject({ status: "ran" });
  });

  test("by a retry is read, where the remembered row would have refused", async () => {
    const { instance, time } = fleet();
    const { deliver } = instance({ maxAttempts: 1 });
    await expect(deliver({}, () => Promise.reject(new Error("It failed.")))).rejects.toThrow("It failed.");
    await createAdmin({ store: instance().store }).retry("job", { tick: time.now() });
    expect(await deliver()).toMatchObject({ status: "ran", requests: COLD });
  });

  test("by being cleaned up is made again, with a higher fence", async () => {
    const { warm, ledger, time } = fleet();
    const { deliver } = await warm({ retainFor: "2m" });
    const { fence } = await ledger();
    await time.advance(HOUR);
    expect(await deliver()).toMatchObject({ status: "ran", requests: ["swap", "swap", "swap"] });
    expect((await ledger()).fence).toBeGreaterThan(fence);
  });

  test("or that was rolled back and never stored, does no harm", async () => {
    const { warm, ledger, rows, instance } = fleet();
    const self = await warm();
    const { row, time } = await rows.read(ROW_KEY);
    const clock = readClock(self, time, momentOn(self));
    remember(
      self.store,
      ROW_KEY,
      { row: { ...row, rev: "rolled-back" }, clock },
      { wrote: true, isFirst: false, wasListed: false },
    );
    await instance().deliver();
    const before = await ledger();
    expect(await self.deliver()).toMatchObject({ reason: "duplicate", requests: ["swap"] });
    expect(await ledger()).toEqual(before);
  });
});

test("three instances that get every tick and take turns to win waste at most one write each", async () => {
  const { instance, time } = fleet();
  const instances = [instance(), instance(), instance()];
  const requests = [];
  for (let tick = 0; tick < 60; tick++) {
    const first = Math.floor(tick / 3) % 3 === 0 ? tick % 3 : Math.floor(tick / 4) % 3;
    for (let turn = 0; turn < 3; turn++) requests.push(...(await instances[(first + turn) % 3].deliver()).requests);
    await time.advance(MINUTE);
  }
  expect(requests.filter((method) => method === "swap").length).toBeLessThanOrEqual(2 * 60 + 3);
});

test("an instance whose rival has gone guesses again after nine runs", async () => {
  const { warm, instance, time } = fleet();
  const { deliver } = await warm();
  await instance().deliver();
  const counts = [];
  for (let run = 0; run < 11; run++) {
    await time.advance(MINUTE);
    counts.push((await deliver()).requests.length);
  }
  expect(counts).toEqual([3, 3, 3, 3, 3, 3, 3, 3, 3, 2, 2]);
});

describe("the row is read first", () => {
  test("when only the store can tell that a hold has passed", async () => {
    const { warm } = fleet();
    const { deliver } = await warm({ lockAtLeastFor: "30s" });
    expect(await deliver()).toMatchObject({ status: "ran", requests: COLD });
  });

  test("when the write would be dated by the store's last time", async () => {
    const { warm, ledger, time } = fleet();
    const { deliver } = await warm({ schedule: "* * * * *" });
    expect(await deliver({ schedule: "*/1 * * * 0-6,0" })).toMatchObject({ status: "ran", requests: COLD });
    expect((await ledger()).scheduledSince).toBe(time.now());
  });

  test("after more than two hours", async () => {
    const { warm, time } = fleet();
    const { deliver } = await warm();
    await time.advance(2 * HOUR);
    expect(await deliver()).toMatchObject({ requests: COLD });
  });

  test("after the machine was suspended", async () => {
    const { warm, time } = fleet();
    const { deliver, freeze } = await warm();
    const thaw = freeze({ clockStops: true });
    await time.advance(MINUTE);
    thaw();
    expect(await deliver()).toMatchObject({ requests: COLD });
  });

  test("after it was suspended during the last run, for less time than the store's clock shows", async () => {
    const { instance, time } = fleet({ widthMs: SECOND });
    const { deliver, freeze } = instance();
    await time.advance(900);
    await deliver({}, async () => {
      const thaw = freeze({ clockStops: true });
      await time.sleep(300);
      thaw();
    });
    await time.advance(MINUTE);
    expect(await deliver()).toMatchObject({ status: "ran", requests: COLD });
  });

  test("after the store has failed", async () => {
    const { warm } = fleet();
    const { deliver, failFor } = await warm();
    failFor(5 * SECOND, OUTAGE);
    await expect(deliver({ name: "other" })).rejects.toThrow(StoreError);
    expect(await deliver()).toMatchObject({ requests: COLD });
  });

  test("after too many other jobs", async () => {
    const { warm } = fleet();
    const self = await warm();
    const guard = createGuard({ store: self.store });
    for (let key = 0; key < MAX_REMEMBERED_ROWS; key++) await guard.run({ name: "other", key }, () => {});
    expect(await self.deliver()).toMatchObject({ requests: COLD });
  });

  test('under onStoreError: "run"', async () => {
    const { deliver } = await fleet().warm({ onStoreError: "run" });
    expect(await deliver()).toMatchObject({ requests: COLD });
  });

  test("by a wake-up, which writes nothing if nothing is due", async () => {
    const { instance, time } = fleet();
    const self = instance();
    const scheduler = createScheduler({
      store: self.store,
      log: false,
      jobs: { job: { schedule: "@hourly", run() {} } },
    });
    await time.finish(scheduler.runDue());
    self.calls.length = 0;
    await time.finish(scheduler.runDue());
    expect(self.calls.map(({ method }) => method)).toEqual(["read"]);
  });

  test("on the test store, so that faults fall on the same requests in every run", async () => {
    const store = testStore();
    const guard = createGuard({ store });
    await guard.run({ name: "job" }, () => {});
    store.failNext("ok", "ok");
    store.failFor("1m");
    expect(await store.advanceUntil(guard.run({ name: "job" }, () => {}))).toMatchObject({ lease: "unconfirmed" });
  });
});

test("a scheduler heeds a row that a person has edited in the database, though its revision is the same", async () => {
  const { instance, time, rows } = fleet();
  const jobs = { job: { schedule: "* * * * *", run() {} } };
  const scheduler = createScheduler({ store: instance().store, log: false, jobs });
  await time.finish(scheduler.runDue());
  const { row } = await rows.read(ROW_KEY);
  const state = JSON.stringify({ ...JSON.parse(row.state), pausedAt: time.now() });
  await rows.swap(ROW_KEY, row.rev, { rev: row.rev, state });
  await time.advance(MINUTE);
  expect((await time.finish(scheduler.runDue())).runs).toEqual([]);
});

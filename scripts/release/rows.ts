// Has the release's code take a job or a lock into each state, on fake time.

import type { JobOptions, Row, Run, Schedule } from "../../src/index.ts";
import type { LockOptions } from "../../src/locks/index.ts";
import type { TestStore } from "../../src/testing/index.ts";
import * as released from "../../test/release/recorded/code.mjs";

/** The row in each store, and the time at which it was read. */
export interface RecordedRows {
  now: string;
  key: string;
  states: string[];
}

const JOB_KEY = "default/job/billing";
const LOCK_KEY = "default/lock/order%3A42";

/** A time on the day of the recording, such as "01:00". */
const at = (time: string): Date => new Date(`2026-01-05T${time}Z`);

const succeed = (): void => {};
const fail = (): Promise<never> => Promise.reject(new Error("declined"));
const hang = (): Promise<never> => new Promise(() => {});
const saveThen = (end: () => unknown) => (run: Run) => run.save({ cursor: 7 }).then(end);
const continueLater = (run: Run) => run.continueLater({ cursor: 7 });

/** Adds what a later version might: a field in the row and in each lease, and a value in each run. */
async function addUnknownFields(store: TestStore, key: string): Promise<void> {
  const row = (await store.read(key)).row as Row;
  const state = { ...JSON.parse(row.state), fromTheFuture: { list: [1, "two"] } };
  for (const run of state.runs ?? []) run.push("from the future");
  for (const holder of state.holders ?? []) holder.fromTheFuture = true;
  await store.swap(key, row.rev, { rev: "future", state: JSON.stringify(state) });
}

function jobScene(store: TestStore) {
  const guard = released.createGuard({ store, holder: "worker-1" });
  const admin = released.createAdmin({ store });
  const moveTo = (time: string) => store.advance(Math.max(0, at(time).getTime() - store.now().getTime()));

  /** Gives the call a second, in which it ends unless the job hangs. */
  async function start(call: Promise<unknown>): Promise<void> {
    call.catch(() => {});
    await store.advance("1s");
  }

  const call = (work: (run: Run) => unknown, options: Partial<JobOptions> = {}) =>
    start(guard.run({ name: "billing", ...options }, (run) => store.sleep("250ms").then(() => work(run))));

  async function deliver(time: string, work: (run: Run) => unknown, options: Partial<JobOptions> = {}, times = 1) {
    await moveTo(time);
    for (let count = 0; count < times; count++) await call(work, { tick: at(time), ...options });
  }

  return { store, admin, moveTo, start, call, deliver };
}

type JobState = (scene: ReturnType<typeof jobScene>) => Promise<unknown>;

const onSchedule =
  (schedule: Schedule): JobState =>
  ({ deliver }) =>
    deliver("01:00", succeed, { schedule });

const JOB_STATES: Record<string, JobState> = {
  "paused before its first run": ({ admin }) => admin.pause("billing"),
  "in its first run": ({ deliver }) => deliver("01:00", hang),
  "running on a renewed lease": async ({ deliver, moveTo }) => {
    await deliver("00:00", succeed);
    await deliver("01:00", hang, { heartbeat: "10s" });
    await moveTo("01:02");
  },
  "with an expired lease": async ({ deliver, moveTo }) => {
    await deliver("01:00", hang);
    await moveTo("01:20");
  },
  succeeded: ({ deliver }) => deliver("01:00", succeed),
  failed: async ({ deliver }) => {
    await deliver("00:00", succeed);
    await deliver("01:00", fail);
  },
  exhausted: ({ deliver }) => deliver("01:00", fail, {}, 3),
  "taken over": async ({ deliver, moveTo }) => {
    await deliver("01:00", hang);
    await moveTo("01:20");
    await deliver("01:00", succeed);
  },
  "released by an operator": async ({ deliver, admin }) => {
    await deliver("01:00", hang);
    await admin.release("billing", { fence: Number((await admin.status("billing"))?.fence) });
  },
  "with a failed tick passed over": async ({ deliver }) => {
    await deliver("00:00", fail);
    await deliver("01:00", succeed);
  },
  "running with a checkpoint": ({ deliver }) => deliver("01:00", saveThen(hang)),
  "dead with a checkpoint": async ({ deliver, moveTo }) => {
    await deliver("01:00", saveThen(hang));
    await moveTo("01:20");
  },
  "failed with a checkpoint": ({ deliver }) => deliver("01:00", saveThen(fail)),
  "exhausted with a checkpoint": ({ deliver }) => deliver("01:00", saveThen(fail), {}, 3),
  "between legs": ({ deliver }) => deliver("01:00", continueLater, {}, 2),
  "out of legs": ({ deliver }) => deliver("01:00", continueLater, { maxLegs: 2 }, 2),
  "tickless and succeeded": ({ call }) => call(succeed),
  "tickless and failed": ({ call }) => call(fail),
  "tickless and running": ({ call }) => call(hang),
  "tickless between legs": ({ call }) => call(continueLater),
  "tickless and failed with a checkpoint": ({ call }) => call(saveThen(fail)),
  "reopened at the watermark": async ({ deliver, admin }) => {
    await deliver("01:00", fail, {}, 3);
    await admin.retry("billing", { tick: at("01:00") });
  },
  "reopened below the watermark": async ({ deliver, admin }) => {
    await deliver("00:00", fail);
    await deliver("01:00", succeed);
    await admin.retry("billing", { tick: at("00:00") });
  },
  "reopened behind a checkpoint": async ({ deliver, admin }) => {
    await deliver("00:00", fail);
    await deliver("01:00", continueLater);
    await admin.retry("billing", { tick: at("00:00") });
  },
  "between the legs of a reopened tick": async ({ deliver, admin }) => {
    await deliver("00:00", fail);
    await deliver("01:00", succeed);
    await admin.retry("billing", { tick: at("00:00") });
    await deliver("00:00", continueLater);
  },
  paused: async ({ deliver, admin }) => {
    await deliver("01:00", succeed);
    await admin.pause("billing");
  },
  "paused in a run": async ({ deliver, admin }) => {
    await deliver("01:00", hang);
    await admin.pause("billing");
  },
  resumed: async ({ deliver, admin, moveTo }) => {
    await deliver("00:00", succeed, { schedule: "0 * * * *" });
    await admin.pause("billing");
    await moveTo("01:30");
    await admin.resume("billing");
  },
  "held by lockAtLeastFor": ({ deliver }) => deliver("01:00", succeed, { lockAtLeastFor: "10m" }),
  "held by idleAtLeastFor": ({ deliver }) => deliver("01:00", succeed, { idleAtLeastFor: "10m" }),
  "after a test event ahead of the clock": async ({ deliver, call }) => {
    await deliver("00:00", succeed);
    await call(succeed, { tick: at("23:00") });
  },
  "on a cron": onSchedule("0 * * * *"),
  "on a Quartz cron in a time zone": onSchedule({
    cron: "0 0 2 ? * 2-6",
    dialect: "quartz",
    timeZone: "Europe/Berlin",
  }),
  "on an EventBridge cron": onSchedule({ cron: "0 * * * ? *", dialect: "eventbridge" }),
  "at a fixed rate": onSchedule({ fixedRate: "1h" }),
  "with a fixed delay": ({ call }) => call(succeed, { schedule: { fixedDelay: "1h" } }),
  overdue: async ({ deliver, moveTo }) => {
    await deliver("00:00", succeed, { schedule: "0 * * * *" });
    await moveTo("01:30");
  },
  "under a Cron Trigger": async ({ store, moveTo, start }) => {
    await moveTo("01:00");
    const controller = { cron: "0 * * * *", scheduledTime: at("01:00").getTime(), noRetry() {} };
    const handler = released.guardScheduled({ name: "billing", store: () => store, log: false }, succeed);
    await start(handler(controller, {}, released.executionContext()));
  },
  "failed in a Lambda request": async ({ store, start }) => {
    const handler = released.guardLambda({ name: "billing", store, log: false }, fail);
    await start(handler({}, released.lambdaContext({ store, requestId: "request-1" })));
  },
  "partly caught up": async ({ deliver, store }) => {
    const options = { schedule: "*/10 * * * *", missedTicks: released.catchUp({ limit: 2 }) };
    await deliver("00:00", succeed, options);
    await deliver("01:00", succeed, options);
    await store.advance("1s");
  },
  "with a full list of runs": async ({ deliver }) => {
    for (let minute = 0; minute < 60; minute += 5) {
      await deliver(`00:${String(minute).padStart(2, "0")}`, minute % 15 === 0 ? fail : succeed);
    }
    await deliver("01:00", succeed);
  },
  "with unknown fields": async ({ deliver, store }) => {
    await deliver("01:00", succeed);
    await addUnknownFields(store, JOB_KEY);
  },
};

function lockScene(store: TestStore) {
  /** Each holder is a process of its own. The call gets a second, and may go on waiting. */
  async function take(holder: string, options: LockOptions = {}, work: () => unknown = hang): Promise<void> {
    const locks = released.createLocks({ store: { ...store }, holder, onEvent() {} });
    locks.withLock("order:42", options, work).catch(() => {});
    await store.advance("1s");
  }
  return { store, take, admin: released.createAdmin({ store }) };
}

const LOCK_STATES: Record<string, (scene: ReturnType<typeof lockScene>) => Promise<unknown>> = {
  held: ({ take }) => take("first"),
  freed: ({ take }) => take("first", {}, succeed),
  expired: async ({ take, store }) => {
    await take("first", { heartbeat: false, lockAtMostFor: "10s" });
    await store.advance("1m");
  },
  "released by an operator": async ({ take, admin }) => {
    await take("first");
    await admin.releaseLock("order:42", { fence: (await admin.lockStatus("order:42")).fence });
  },
  "fair, with waiters": async ({ take }) => {
    for (const holder of ["first", "second", "third"]) await take(holder, { fair: true, waitFor: "1m" });
  },
  "a semaphore with a permit left": async ({ take }) => {
    for (const holder of ["first", "second"]) await take(holder, { permits: 3 });
  },
  "a full semaphore": async ({ take }) => {
    for (const holder of ["first", "second"]) await take(holder, { permits: 2 });
  },
  "shared by readers": async ({ take }) => {
    for (const holder of ["first", "second"]) await take(holder, { mode: "read" });
  },
  "read while a writer waits": async ({ take }) => {
    await take("first", { mode: "read" });
    await take("second", { waitFor: "1m" });
  },
  "with unknown fields": async ({ take, store }) => {
    await take("first", { mode: "read" });
    await addUnknownFields(store, LOCK_KEY);
  },
};

const newStore = (time = "00:00"): TestStore => released.testStore({ now: at(time) });

async function readRows(key: string, ...stores: [TestStore, ...TestStore[]]): Promise<RecordedRows> {
  const states = await Promise.all(stores.map(async (store) => ((await store.read(key)).row as Row).state));
  return { now: stores[0].now().toISOString(), key, states };
}

export async function recordRows(): Promise<Record<"jobs" | "locks", Record<string, RecordedRows>>> {
  const jobs: Record<string, RecordedRows> = {};
  for (const [name, reach] of Object.entries(JOB_STATES)) {
    const store = newStore();
    await reach(jobScene(store));
    jobs[name] = await readRows(JOB_KEY, store);
  }

  const locks: Record<string, RecordedRows> = {};
  for (const [name, reach] of Object.entries(LOCK_STATES)) {
    const store = newStore();
    await reach(lockScene(store));
    locks[name] = await readRows(LOCK_KEY, store);
  }

  // One clock is ahead, so that the fence which all three keep is not their own.
  const stores = [newStore(), newStore("00:00:02"), newStore()] as const;
  const lock = await released.createLocks({ stores, holder: "first" }).acquire("order:42");
  await stores[0].advance(0);
  locks["held on a majority"] = await readRows(LOCK_KEY, ...stores);
  await lock.release();
  await stores[0].advance(0);
  locks["freed on a majority"] = await readRows(LOCK_KEY, ...stores);
  return { jobs, locks };
}

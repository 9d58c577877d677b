// What `run.commit` and `run.save` do in an open transaction, through each client.

import { ConfigError, LeaseLostError } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { createScheduler } from "tickguard/scheduler";
import { expect, onTestFinished, test } from "vitest";
import { patientGuard, tick } from "./over-tcp.ts";

const CAN_COMMIT = "PostgreSQL, MySQL, SQLite, D1, DynamoDB and MongoDB";
const ROLL_BACK = new Error("Roll back.");

/** A row with no unique key, so that a second write shows. */
export const writesOf = ({ transaction, run }) => ({
  add: (mark, work, isolation?) =>
    transaction(async (tx) => {
      await run(`insert into invoices values ('${mark}')`, tx);
      await work(tx);
    }, isolation),
  count: async (mark) => (await run(`select mark from invoices where mark = '${mark}'`)).length,
});

/** One job, whose name is also the mark of its rows. */
export function billing(client, options = {}) {
  const name = crypto.randomUUID();
  const store = client.store();
  const writes = client.writes ?? writesOf(client);
  return {
    name,
    admin: createAdmin({ store }),
    deliver: (job, ownOptions = {}) =>
      patientGuard(store, { ...options, ...ownOptions })
        .run({ name, tick }, job)
        .catch((error) => error),
    add: (work, isolation?) => writes.add(name, work, isolation),
    count: () => writes.count(name),
  };
}

/** Gives the job's options, and a function that waits for the next renewal. */
export function heartbeats() {
  let renewed = Promise.withResolvers();
  const onEvent = ({ type }) => type === "renewed" && renewed.resolve();
  function nextRenewal() {
    renewed = Promise.withResolvers();
    return renewed.promise;
  }
  // The renewal comes after a third of the lease, which leaves a slow machine four seconds.
  return { options: { heartbeat: "2s", onEvent }, nextRenewal };
}

/** For a real clock: a daily cron and its latest tick, ten minutes ago, so that no other comes during a test. */
export function dailySchedule() {
  const latestTick = new Date(Date.now() - 10 * 60_000);
  latestTick.setUTCSeconds(0, 0);
  return { schedule: `${latestTick.getUTCMinutes()} ${latestTick.getUTCHours()} * * *`, latestTick };
}

export function expectCannotCommit(error, problem) {
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.message).toContain(problem);
  expect(error.message).toContain(CAN_COMMIT);
}

export function commitsInTransactions(client) {
  test.for(["commit", "save"])("a run that was replaced cannot %s, and its rows go too", async (method) => {
    const { name, admin, deliver, add, count } = billing(client());
    const error = await deliver(async (run) => {
      await admin.release(name, { fence: run.fence });
      expect(await deliver((retry) => add(retry.commit))).toMatchObject({ lease: "released" });
      await add((tx) => (method === "commit" ? run.commit(tx) : run.save(1, tx)));
    });
    expect(error).toBeInstanceOf(LeaseLostError);
    expect(await count()).toBe(1);
  });

  test("a transaction that is retried after run.commit leaves one row", async () => {
    const { deliver, add, count } = billing(client());
    const outcome = await deliver(async (run) => {
      await expect(add((tx) => run.commit(tx).then(() => Promise.reject(ROLL_BACK)))).rejects.toBe(ROLL_BACK);
      await add(run.commit);
    });
    expect(outcome).toMatchObject({ status: "ran", lease: "released" });
    expect([await count(), (await deliver(() => {})).reason]).toEqual([1, "duplicate"]);
  });

  test("a checkpoint is rolled back with its page", async () => {
    const { deliver, add, count } = billing(client());
    await deliver(async (run) => {
      await add((tx) => run.save("kept", tx));
      await add((tx) => run.save("undone", tx).then(() => Promise.reject(ROLL_BACK)));
    });
    expect([await count(), (await deliver((run) => run.checkpoint)).value]).toEqual([1, "kept"]);
  });

  test("the pool in place of a transaction is refused, and the tick has not succeeded", async () => {
    const { deliver } = billing(client());
    expectCannotCommit(await deliver((run) => run.commit(client().outside)), "run.commit and run.save take");
    expect(await deliver((run) => run.attempt)).toMatchObject({ value: 2 });
  });
}

export function commitsUnderTheScheduler(client) {
  test("under the scheduler a tick that rolls back is retried, and leaves one row", async () => {
    const opened = client();
    const { name, add, count } = billing(opened);
    async function run({ attempt, commit }) {
      await add(async (tx) => {
        await commit(tx);
        if (attempt === 1) throw ROLL_BACK;
      });
    }
    const { schedule, latestTick } = dailySchedule();
    const jobs = { [name]: { schedule, backoff: () => 0, run } };
    const scheduler = createScheduler({ store: opened.store(), storeTimeout: "40s", log: false, jobs });
    // A job that was a guard's keeps its open tick, which spares this test the wait for a new one.
    await patientGuard(opened.store()).run({ name, tick: latestTick }, (first) => first.continueLater(0));
    const results = [];
    // The time of a retry is stamped from an estimate of the store's clock, so even a backoff of 0 can take a moment.
    const wakeUp = async () => results.push(...(await scheduler.runDue()).runs);
    await expect.poll(wakeUp, { timeout: 120_000 }).toBeGreaterThanOrEqual(2);
    await wakeUp();
    expect([results.map(({ result }) => result), await count()]).toEqual([["failed", "succeeded"], 1]);
  });
}

/** `open(connections, database)` gives a client. `databases` are two others: with our table, and without. */
export function commitsOnAServer(client, open, databases) {
  async function opened(...args) {
    const other = await open(...args);
    onTestFinished(other.close);
    return other;
  }

  test("a pool of one connection is enough", async () => {
    const { deliver, add, count } = billing(await opened(1), { heartbeat: "10s" });
    const outcome = await deliver(async (run) => {
      await add((tx) => run.save(1, tx));
      await add(run.commit);
    });
    expect([outcome.lease, await count()]).toEqual(["released", 2]);
  });

  test("a transaction on another database is refused, whatever that holds", async () => {
    const { name, admin, deliver } = billing(client());
    const [withTable, bare] = await Promise.all(databases.map((database) => opened(1, database)));
    const commitOn = (other) => deliver((run) => other.transaction(run.commit));
    const errors = [await commitOn(bare), await commitOn(withTable)];
    await patientGuard(withTable.store()).run({ name }, () => {});
    const before = (await withTable.store().read(`default/job/${name}`)).row;
    errors.push(await commitOn(withTable));

    for (const error of errors) expectCannotCommit(error, "not in the database of this transaction");
    expect((await withTable.store().read(`default/job/${name}`)).row).toEqual(before);
    expect((await admin.status(name)).runs.map(({ result }) => result)).toEqual(["failed", "failed", "failed"]);
  });

  commitsUnderTheScheduler(client);

  test("a heartbeat inside the transaction gives one row, or a clear error and none, at each isolation level", async () => {
    const wide = await opened(8);
    async function atLevel(isolation) {
      const { options, nextRenewal } = heartbeats();
      const { deliver, add, count } = billing(wide, options);
      const outcome = await deliver((run) => add((tx) => nextRenewal().then(() => run.commit(tx)), isolation));
      if (outcome instanceof Error) {
        expect(isolation).not.toBe("read committed");
        expect(outcome.message).toContain("set heartbeat: false");
        expect(await count()).toBe(0);
        const retry = await deliver((run) => add(run.commit, isolation), { heartbeat: false });
        expect(retry).toMatchObject({ lease: "released" });
      }
      expect([await count(), (await deliver(() => {})).reason]).toEqual([1, "duplicate"]);
    }
    await Promise.all(["read committed", "repeatable read", "serializable"].map(atLevel));
  });
}

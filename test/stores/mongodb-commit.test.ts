import { MongoClient } from "mongodb";
import { mongoDbStore } from "tickguard/mongodb";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findMongoDb, startMongoDb } from "../../harness/servers/mongodb.ts";
import type { Server } from "../../harness/servers/server.ts";
import { terminal } from "../cli/terminal.ts";
import { billing, commitsInTransactions, commitsUnderTheScheduler, expectCannotCommit, heartbeats } from "./commits.ts";
import { commitConforms } from "./conforms.ts";
import { liftTimeLimits } from "./mongodb-time-limits.ts";

const row = (rev) => ({ rev, state: "{}" });

describe.skipIf(!(await findMongoDb()))("committing on MongoDB", () => {
  let server: Server;
  beforeAll(async () => {
    server = await startMongoDb();
    const client = new MongoClient(server.url);
    // Two transactions that both make a collection conflict.
    await client.db().createCollection("invoices");
    await client.close();
    await terminal()(`init --schedules --store ${server.url}&collection=leases`);
  });
  afterAll(() => server?.stop());

  function open(options = {}, url = server.url) {
    const client = new MongoClient(url, options);
    onTestFinished(() => client.close());
    const invoices = client.db().collection("invoices");
    const transaction = (work) => client.withSession((session) => session.withTransaction(work));
    const writes = {
      add: (mark, work) =>
        transaction(async (session) => {
          await invoices.insertOne({ mark }, { session });
          return work(session);
        }),
      count: (mark) => invoices.countDocuments({ mark }),
    };
    const name = crypto.randomUUID();
    return { client, store: mongoDbStore(client.db().collection("leases")), transaction, writes, name };
  }

  function asClient(...args) {
    const { client, store, writes } = open(...args);
    return { store: () => store, writes, outside: client };
  }

  commitConforms("conformance", open, { schedules: true, liftTimeLimits: () => liftTimeLimits(server) });
  commitsInTransactions(asClient);
  commitsUnderTheScheduler(asClient);

  test("a pool of one connection is enough", async () => {
    const { deliver, add, count } = billing(asClient({ maxPoolSize: 1 }), { heartbeat: "10s" });
    const outcome = await deliver(async (run) => {
      await add((session) => run.save(1, session));
      await add(run.commit);
    });
    expect([outcome.lease, await count()]).toEqual(["released", 2]);
  });

  test("after a heartbeat inside the transaction, the driver's retry leaves one row", async () => {
    const { options, nextRenewal } = heartbeats();
    const { deliver, add, count } = billing(asClient(), options);
    let tries = 0;
    const outcome = await deliver((run) =>
      add(async (session) => {
        if (++tries === 1) await nextRenewal();
        await run.commit(session);
      }),
    );
    expect([outcome.lease, await count(), (await deliver(() => {})).reason]).toEqual(["released", 1, "duplicate"]);
    expect(tries).toBeGreaterThan(1);
  });

  test("with no retry, that heartbeat gives an error that names it, and the tick has not succeeded", async () => {
    const { options, nextRenewal } = heartbeats();
    const client = asClient();
    const { name, deliver, count } = billing(client, options);
    const error = await deliver((run) =>
      client.outside.withSession(async (session) => {
        session.startTransaction();
        await client.outside.db().collection("invoices").insertOne({ mark: name }, { session });
        await nextRenewal();
        await run.commit(session);
        await session.commitTransaction();
      }),
    );
    expect(error).toMatchObject({ codeName: "WriteConflict", message: expect.stringContaining("heartbeat: false") });
    expect([await count(), (await deliver((run) => run.attempt)).value]).toEqual([0, 2]);
  });

  test("writes to another database of the same deployment commit with the tick", async () => {
    const client = asClient();
    const { name, deliver } = billing(client);
    const orders = client.outside.db("other").collection("orders");
    const outcome = await deliver((run) =>
      client.outside.withSession((session) =>
        session.withTransaction(async () => {
          await orders.insertOne({ name }, { session });
          await run.commit(session);
        }),
      ),
    );
    expect([outcome.lease, await orders.countDocuments({ name })]).toEqual(["released", 1]);
  });

  test.for(["before", "after"])(
    "a swap from the revision %s a rival's write never rests on the snapshot",
    async (at) => {
      const { store, writes, name } = open();
      await store.swap(name, undefined, row("before"));
      const replies = [];
      let tries = 0;
      await writes.add(name, async (session) => {
        if (++tries === 1) await store.swap(name, "before", row("after"));
        replies.push((await store.swapIn(session, name, row(at), row("next"))).row.rev);
      });
      const latest = at === "after" ? "next" : "after";
      expect({ tries, replies }).toEqual({ tries: 2, replies: [latest] });
      expect((await store.read(name)).row).toEqual(row(latest));
    },
  );

  test("a session that is in no transaction, or is another client's, is refused, and nothing is recorded", async () => {
    const client = asClient();
    const { deliver } = billing(client, { maxAttempts: 4 });
    const inNone = (run) => client.outside.withSession(run.commit);
    const tooLate = (run) =>
      client.outside.withSession((session) => session.withTransaction(async () => {}).then(() => run.commit(session)));
    for (const job of [inNone, tooLate]) expectCannotCommit(await deliver(job), "a session that is in a transaction");
    expectCannotCommit(await deliver((run) => open().transaction(run.commit)), "another MongoClient");
    expect(await deliver((run) => run.attempt)).toMatchObject({ value: 4 });
  });

  test("a transaction that is older than the row is refused", async () => {
    const { store, writes, name } = open();
    const adding = writes.add(name, async (session) => {
      await store.swap(name, undefined, row("first"));
      await store.swapIn(session, name, row("first"), row("next"));
    });
    await expect(adding).rejects.toThrow("Start it inside the job");
    expect(await writes.count(name)).toBe(0);
  });
});

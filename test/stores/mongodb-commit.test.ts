import { MongoClient } from "mongodb";
import { ConfigError } from "tickguard";
import { mongoDbStore } from "tickguard/mongodb";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findMongoDb, startMongoDb } from "../../harness/servers/mongodb.ts";
import type { Server } from "../../harness/servers/server.ts";
import { commitConforms } from "./conforms.ts";

const row = (rev) => ({ rev, state: "{}" });

describe.skipIf(!(await findMongoDb()))("committing on MongoDB", () => {
  let server: Server;
  beforeAll(async () => {
    server = await startMongoDb();
    const client = new MongoClient(server.url);
    // Two transactions that both make a collection conflict.
    await client.db().createCollection("invoices");
    await client.close();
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

  commitConforms("conformance", open);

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

  test("the client, and a session that is in no transaction or is another client's, are refused", async () => {
    const { client, store, transaction, name } = open();
    await store.swap(name, undefined, row("first"));
    const refusal = async (session) => {
      const error = await store.swapIn(session, name, row("first"), row("next")).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(ConfigError);
      expect(error.message).toContain("PostgreSQL, MySQL");
      return error.message;
    };
    for (const given of [
      client,
      client.startSession(),
      await transaction(async (session) => [session]).then(([s]) => s),
    ])
      expect(await refusal(given)).toContain("a session that is in a transaction");
    expect(await open().transaction(refusal)).toContain("another MongoClient");
    expect((await store.read(name)).row).toEqual(row("first"));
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

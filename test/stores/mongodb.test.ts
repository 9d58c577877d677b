import { inspect } from "node:util";
import { MongoClient, MongoServerError } from "mongodb";
import { ConfigError } from "tickguard";
import { mongoDbStore } from "tickguard/mongodb";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findMongoDb, startMongoDb } from "../../harness/servers/mongodb.ts";
import type { Server } from "../../harness/servers/server.ts";
import { explain } from "../../src/stores/mongodb/explain.ts";
import { operates, resultsOf, terminal } from "../cli/terminal.ts";
import { listKeys, requestsOfBurst } from "./conforms.ts";
import { expectIndexRanges, fill } from "./many-keys.ts";
import { liftTimeLimits } from "./mongodb-time-limits.ts";
import { behavesOverTcp, failureOf, patientGuard, tick } from "./over-tcp.ts";

function connect(url, options = {}) {
  // Polled this seldom, the server's state adds no trips to those that are counted.
  const client = new MongoClient(url, { serverMonitoringMode: "poll", heartbeatFrequencyMS: 600_000, ...options });
  return { client, store: mongoDbStore(client.db().collection("leases")), close: () => client.close() };
}

const row = (rev, deleteAt?: number) => ({ rev, state: "{}", deleteAt });

test("anything but a collection is refused at once", () => {
  const client = new MongoClient("mongodb://127.0.0.1:1/shop");
  for (const given of [undefined, "leases", client, client.db(), Promise.resolve(client.db().collection("leases"))])
    expect(() => mongoDbStore(given)).toThrow(ConfigError);
});

// One server for the store and the CLI, since it is slow to start.
describe.skipIf(!(await findMongoDb()))("MongoDB", () => {
  let server: Server;
  beforeAll(async () => {
    server = await startMongoDb({ needsLogin: true });
    await terminal()(`init --schedules --store ${server.url}&collection=leases`);
  });
  afterAll(() => server?.stop());

  function open(options = {}, url = server.url) {
    const { client, close } = connect(url, options);
    onTestFinished(close);
    return client;
  }
  const urlAs = (login) => server.url.replace(/\/\/.*@/, `//${login}@`);

  async function urlOfUserWho(actions, collection) {
    const [admin, name] = [open().db("admin"), crypto.randomUUID()];
    const privileges = [{ resource: { db: "shop", collection }, actions }];
    await admin.command({ createRole: name, privileges, roles: [] });
    await admin.command({ createUser: name, pwd: "hunter2", roles: [name] });
    return urlAs(`${name}:hunter2`);
  }

  behavesOverTcp(() => server, connect, { schedules: true, liftTimeLimits: () => liftTimeLimits(server) });

  test("it reads from the primary and writes to a majority, whatever the client's settings", async () => {
    const client = open({ w: 0, readPreference: "secondary", readConcernLevel: "available", monitorCommands: true });
    const sent = [];
    client.on("commandStarted", ({ command }) => sent.push(command));
    await patientGuard(mongoDbStore(client.db().collection("leases"))).run({ name: "settings" }, () => {});
    const write = { writeConcern: { w: "majority" } };
    expect(sent).toMatchObject([{ readConcern: { level: "majority" } }, write, write]);
    // The driver's word for "this one node", on a direct connection.
    expect(sent[0].$readPreference).toEqual({ mode: "primaryPreferred" });
  });

  const initSchedules = (collection) => terminal()(`init --schedules --store ${server.url}&collection=${collection}`);
  const NOT_SET_UP = { kind: "refused", message: expect.stringContaining("tickguard init --schedules") };

  test("keys are refused until init has made their collection, and then finished ones expire", async () => {
    const db = open().db();
    const { keys } = mongoDbStore(db.collection("late"));
    await expect(keys.swap("a/b", undefined, row("r"))).rejects.toMatchObject(NOT_SET_UP);
    expect(await db.listCollections({ name: "late_schedules" }).toArray()).toEqual([]);
    await db.createCollection("late_schedules");
    await expect(keys.firstWakeAts(["a/"])).rejects.toMatchObject(NOT_SET_UP);

    expect((await initSchedules("late")).out.match(/was made/g)).toHaveLength(3);
    expect((await initSchedules("late")).out.match(/exists/g)).toHaveLength(3);
    await keys.swap("a/b", undefined, row("r", 1));
    await expect.poll(async () => (await keys.read("a/b")).row, { timeout: 30_000 }).toBeUndefined();
  });

  test("a user who may not list indexes learns at a wake-up that they are missing", async () => {
    const url = await urlOfUserWho(["find", "insert", "update"], "narrow_schedules");
    const { keys } = mongoDbStore(open({}, url).db().collection("narrow"));
    await keys.swap("a/b", undefined, { ...row("r"), wakeAt: 1 });
    await expect(keys.listDue("a/", 1, { limit: 1 })).rejects.toMatchObject(NOT_SET_UP);
    await initSchedules("narrow");
    expect((await keys.firstWakeAts(["b/", "a/"])).wakeAts).toEqual([undefined, 1]);
  });

  test("a full page of large states fits into a reply", async () => {
    await initSchedules("large");
    const { keys } = mongoDbStore(open().db().collection("large"));
    const next = { rev: "r", state: "😀".repeat(9000), wakeAt: 1 };
    for (let at = 0; at < 500; at++) await keys.swap(`a/${at}`, undefined, next);
    expect((await keys.listDue("a/", 1, { limit: 1000 })).entries).toHaveLength(500);
  });

  test("the schedules are read in index ranges", async () => {
    await initSchedules("many");
    const client = open({ monitorCommands: true });
    let sent: Record<string, unknown>;
    client.on("commandStarted", ({ command }) => (sent = command));
    const { keys } = mongoDbStore(client.db().collection("many"));
    await fill(keys);
    await expectIndexRanges(keys, async (call) => {
      await call();
      const { aggregate, pipeline, hint } = sent;
      const explain = { aggregate, pipeline, hint, cursor: {} };
      const plan = JSON.stringify(await client.db().command({ explain, verbosity: "executionStats" }));
      const names = plan.match(/(?<="indexName":")[^"]+/g);
      return {
        indexes: names.map((name) => name.replace("WakeAt", "wake").replace("Attention", "attn")),
        rows: Math.max(...plan.match(/(?<="total(Keys|Docs)Examined":)\d+/g).map(Number)),
      };
    });
  });

  test("text that starts with $ is stored as text", async () => {
    const store = mongoDbStore(open().db().collection("leases"));
    await store.swap("$key", undefined, row("first"));
    expect((await store.swap("$key", "$tickguardRev", row("second"))).row.rev).toBe("first");
    const next = { rev: "$_id", state: "$$NOW" };
    expect((await store.swap("$key", "first", next)).row).toEqual(next);
  });

  test("after init, rows that are due expire, and the user's documents in the collection stay", async () => {
    const shared = open().db().collection("shared");
    const store = mongoDbStore(shared);
    const theirs = [{ _id: "order" }, { _id: "tickguard:default/job/refused", deleteAt: new Date(1) }];
    await shared.insertMany(theirs);
    await store.swap("due", undefined, row("r", 1));
    await store.swap("later", undefined, row("r", Date.now() + 600_000));
    await store.swap("paused", undefined, row("r", 1));
    await store.swap("paused", "r", row("s"));
    await terminal()(`init --store ${server.url}&collection=shared`);
    await expect.poll(() => listKeys(store, ""), { timeout: 30_000 }).toEqual(["later", "paused"]);

    expect(await failureOf(store)).toMatchObject({ kind: "unreadable" });
    for (const rev of [undefined, "stale"])
      await expect(store.swap("default/job/refused", rev, row("r"))).rejects.toMatchObject({ kind: "unreadable" });
    expect(await shared.find({ tickguardRev: null }).sort({ _id: 1 }).toArray()).toEqual(theirs);
  });

  test.for([
    ["collation", (db, name) => db.createCollection(name, { collation: { locale: "en", strength: 2 } })],
    ["validator", (db, name) => db.createCollection(name, { validator: { total: { $type: "number" } } })],
    ["unique index", (db, name) => db.collection(name).createIndex({ email: 1 }, { unique: true })],
    ["view", (db, name) => db.createCollection(name, { viewOn: "nothing" })],
  ])("a collection whose %s is in the way is refused by that name", async ([fault, make]) => {
    const [db, name] = [open().db(), crypto.randomUUID()];
    await make(db, name);
    const store = mongoDbStore(db.collection(name));
    await Promise.allSettled([patientGuard(store).run({ name: "REFUSED", tick }, () => {})]);
    expect(await failureOf(store)).toMatchObject({ kind: "refused", message: expect.stringContaining(fault) });
  });

  test("a document that is not ours, or a name that a collation confuses, fails no other job of its batch", async () => {
    const db = open().db();
    const collection = await db.createCollection(crypto.randomUUID(), { collation: { locale: "en", strength: 2 } });
    await collection.insertOne({ _id: "tickguard:default/job/theirs" });
    const guard = patientGuard(mongoDbStore(collection));
    const run = (name) =>
      guard
        .run({ name }, () => {})
        .then(
          ({ lease }) => lease,
          ({ kind }) => kind,
        );
    await run("same");
    const outcomes = await Promise.all(["a", "theirs", "SAME", "b"].map(run));
    expect(outcomes).toEqual(["released", "unreadable", "refused", "released"]);
  });

  test("a wrong password and a missing right are named, and the rights that the advice names are enough", async () => {
    const storeAt = (url) => mongoDbStore(open({}, url).db().collection("rights"));
    const error = await failureOf(storeAt(urlAs("root:hunter2")));
    expect(error).toMatchObject({ kind: "refused", message: expect.stringContaining("the password") });
    expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
    expect(await failureOf(storeAt(await urlOfUserWho(["find"], "rights")))).toMatchObject({
      kind: "refused",
      message: expect.stringContaining("find, insert and update"),
    });

    const url = await urlOfUserWho(["find", "insert", "update"], "rights");
    expect(await patientGuard(storeAt(url)).run({ name: "a" }, () => {})).toMatchObject({ lease: "released" });
    await liftTimeLimits(server);
    expect(await requestsOfBurst(storeAt(url), 20)).toBeLessThan(10);
    const cli = terminal({ TICKGUARD_STORE: `${url}&collection=rights` });
    const found = { race: "passed", listing: "passed", ttl: "unchecked", "clean-up": "warning" };
    expect(resultsOf(await cli("doctor --json"))).toMatchObject(found);
    expect(await cli("init")).toMatchObject({ code: 1, err: expect.stringContaining("may list and create indexes") });
  });

  test("every command works, and doctor finds a missing TTL index", async () => {
    const cli = terminal({ TICKGUARD_STORE: urlAs("root"), TICKGUARD_STORE_PASSWORD: "test-password" });
    expect(resultsOf(await cli("doctor --json")).ttl).toBe("warning");
    await operates(cli, mongoDbStore(open().db().collection("tickguard_leases")));
  });

  test("the CLI names what is wrong with an address, and shows no password", async () => {
    for (const [url, code, words] of [
      [urlAs("root:hunter2"), 1, "refused the credentials"],
      [urlAs("root:hunter2").replace("/shop", "/"), 2, "needs a database"],
      [`${urlAs("root:hunter2")}&colection=a`, 2, "refused the address"],
    ]) {
      for (const command of ["status", "init"]) {
        const result = await terminal()(`${command} --store ${url}`);
        expect(result).toMatchObject({ code, err: expect.stringContaining(words) });
        expect(result.err).not.toContain("hunter2");
      }
    }
  });
});

// Only Atlas gives this code, so these are the replies that its users report.
describe("Atlas's code 8000", () => {
  const atlasError = (errmsg) => new MongoServerError({ ok: 0, code: 8000, codeName: "AtlasError", errmsg });

  test.each([
    ["bad auth : Authentication failed.", /refused the credentials/],
    ["user is not allowed to do action [find] on [shop.leases]", /denied access to "leases"/],
  ])("is a refusal for %s", (said, advice) => {
    expect(explain(atlasError(said), "leases")).toMatchObject({
      kind: "refused",
      message: expect.stringMatching(advice),
    });
  });

  test("may pass if it says anything else", () => {
    const error = atlasError("Error determining if update will go over space quota");
    expect(explain(error, "leases")).toBe(error);
  });
});

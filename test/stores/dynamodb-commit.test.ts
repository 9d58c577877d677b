import { ScanCommand, TransactWriteItemsCommand } from "@aws-sdk/client-dynamodb";
import { ConfigError, LeaseLostError } from "tickguard";
import { dynamoDbStore, schedulesTableDefinition } from "tickguard/dynamodb";
import { createScheduler } from "tickguard/scheduler";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startFaultProxy } from "../../harness/proxies/fault-proxy.ts";
import { type DynamoDbServer, findMoto, startMoto } from "../../harness/servers/dynamodb.ts";
import { billing, dailySchedule } from "./commits.ts";
import { commitConforms } from "./conforms.ts";
import { patientGuard } from "./over-tcp.ts";
import { SHARED_TABLE, sharedTableDefinition } from "./shared-table.ts";

const row = (rev) => ({ rev, state: "{}" });

const put = (mark, more = {}) => ({
  Put: { TableName: "invoices", Item: { pk: { S: crypto.randomUUID() }, mark: { S: mark } }, ...more },
});

const isTransaction = ({ headers }) => headers["x-amz-target"].endsWith("TransactWriteItems");

describe.skipIf(!(await findMoto()))("committing on DynamoDB", () => {
  let server: DynamoDbServer;
  beforeAll(async () => {
    server = await startMoto();
    for (const table of ["leases", "invoices", sharedTableDefinition]) await server.createTable(table);
    await server.createTable(schedulesTableDefinition("leases-schedules"));
  });
  afterAll(() => server?.stop());

  async function count(mark) {
    const filter = { FilterExpression: "mark = :mark", ExpressionAttributeValues: { ":mark": { S: mark } } };
    return (await server.client().send(new ScanCommand({ TableName: "invoices", ...filter }))).Count;
  }

  const invoices = { add: (mark, work) => work([put(mark)]), count };

  async function open(config = {}) {
    const proxy = await startFaultProxy(server.url);
    onTestFinished(proxy.stop);
    const store = dynamoDbStore(server.client({ endpoint: proxy.url, ...config }), { table: "leases" });
    return { proxy, store, name: crypto.randomUUID() };
  }

  async function withRow() {
    const { proxy, store, name } = await open();
    await store.swap(name, undefined, row("first"));
    proxy.requests.length = 0;
    return { proxy, store, name, swapIn: (writes) => store.swapIn(writes, name, row("first"), row("next")) };
  }

  for (const [title, options] of [
    ["its own table", { table: "leases" }],
    ["a table with a sort key", SHARED_TABLE],
  ]) {
    commitConforms(
      `conformance on ${title}`,
      () => ({
        store: dynamoDbStore(server.client(), options),
        writes: invoices,
      }),
      { schedules: options.table === "leases" },
    );
  }

  test.for([
    ["a list of TransactItems", { TransactItems: [put("a")] }],
    ["a list of TransactItems", new TransactWriteItemsCommand({ TransactItems: [put("a")] })],
    ["a list of TransactItems", put("a")],
    ["a list of TransactItems", [put("a").Put]],
    ["a list of TransactItems", [{ PutRequest: put("a").Put }]],
    ["a list of TransactItems", [put("a"), undefined]],
    ["marshall", [put("a", { Item: { pk: "plain" } })]],
    ["marshall", [{ Delete: { TableName: "invoices", Key: { pk: 1 } } }]],
    ["marshall", [put("a", { ExpressionAttributeValues: { ":address": { city: "Oslo" } } })]],
    ["room for 99", Array.from({ length: 100 }, () => put("a"))],
  ])("wrong writes are refused before anything is sent, naming %s", async ([words, writes]) => {
    const { proxy, swapIn } = await withRow();
    const error = await swapIn(writes).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toContain(words);
    expect(proxy.requests).toEqual([]);
  });

  test.for([0, 99])("%i writes go out with the swap as one request, and the list stays as it was", async (length) => {
    const { proxy, name, swapIn } = await withRow();
    const writes = Object.freeze(Array.from({ length }, () => put(name)));
    expect((await swapIn(writes)).row).toEqual(row("next"));
    expect(proxy.requests).toHaveLength(1);
    expect(await count(name)).toBe(length);
  });

  test("a failed condition of the job's is the client's own error, at the job's own index", async () => {
    const { store, name, swapIn } = await withRow();
    await expect(swapIn([put(name), put(name, { ConditionExpression: "attribute_exists(pk)" })])).rejects.toMatchObject(
      {
        name: "TransactionCanceledException",
        CancellationReasons: [{ Code: "None" }, { Code: "ConditionalCheckFailed" }, { Code: "None" }],
      },
    );
    expect((await store.read(name)).row).toEqual(row("first"));
    expect(await count(name)).toBe(0);
  });

  test("the client's resend after a lost reply has the same token, and counts as written", async () => {
    const { proxy, name, swapIn } = await withRow();
    proxy.injectOnce("drop-reply");
    expect((await swapIn([put(name)])).row).toEqual(row("next"));
    const tokens = proxy.requests.filter(isTransaction).map(({ body }) => JSON.parse(body).ClientRequestToken);
    expect(tokens).toEqual([expect.any(String), tokens[0]]);
  });

  async function job(config = {}) {
    const { proxy, store } = await open(config);
    return { proxy, ...billing({ store: () => store, writes: invoices }) };
  }

  test("under the scheduler a failed condition is retried, and a throw after the commit is not", async () => {
    const { store, name } = await open();
    async function run({ attempt, commit }) {
      await commit([put(name, attempt === 1 && { ConditionExpression: "attribute_exists(pk)" })]);
      throw new Error("After the commit.");
    }
    const { schedule, latestTick } = dailySchedule();
    const jobs = { [name]: { schedule, backoff: () => 0, run } };
    const scheduler = createScheduler({ store, storeTimeout: "40s", log: false, jobs });
    await patientGuard(store).run({ name, tick: latestTick }, (first) => first.continueLater(0));
    const results = [];
    // The store's clock is a second wide, so even a backoff of 0 can take that long.
    const wakeUp = async () => results.push(...(await scheduler.runDue()).runs);
    await expect.poll(wakeUp, { timeout: 30_000, interval: 250 }).toBeGreaterThan(1);
    expect([results.map(({ result }) => result), await count(name)]).toEqual([["failed", "succeeded"], 1]);
  });

  test.for(["commit", "save"])("a run that was replaced cannot %s, and its writes are not made", async (method) => {
    const { name, admin, deliver, add, count } = await job();
    const error = await deliver(async (run) => {
      await admin.release(name, { fence: run.fence });
      expect(await deliver((retry) => add(retry.commit))).toMatchObject({ lease: "released" });
      await add((writes) => (method === "commit" ? run.commit(writes) : run.save(1, writes)));
    });
    expect(error).toBeInstanceOf(LeaseLostError);
    expect(await count()).toBe(1);
  });

  test("an operator's change during the run costs a second request, and the writes are made once", async () => {
    const { proxy, name, admin, deliver, add, count } = await job();
    const outcome = await deliver((run) => admin.pause(name).then(() => add(run.commit)));
    expect([outcome.lease, await count()]).toEqual(["released", 1]);
    expect(proxy.requests.filter(isTransaction)).toHaveLength(2);
  });

  // With one attempt the client gives up, and only the row tells what happened.
  test.for([
    ["drop-reply", 1, "duplicate"],
    ["drop-reply", 3, "duplicate"],
    ["drop-request", 1, "ran"],
    ["drop-request", 3, "duplicate"],
  ])("after %s with %i attempts there is one item, and the repeat is %s", async ([fault, maxAttempts, repeat]) => {
    const { proxy, deliver, add, count } = await job({ maxAttempts });
    proxy.injectOnce(fault, { matches: isTransaction });
    const first = await deliver((run) => add(run.commit));
    expect(first instanceof Error).toBe(maxAttempts === 1);
    const second = await deliver((run) => add(run.commit));
    expect([second.reason ?? second.status, await count()]).toEqual([repeat, 1]);
  });

  test("a commit that arrives after its run has failed writes nothing", async () => {
    // The last commit must be answered within this too, and moto copies its tables for each transaction.
    const requestHandler = { requestTimeout: 5000, throwOnRequestTimeout: true };
    const { proxy, deliver, add, count } = await job({ maxAttempts: 1, requestHandler });
    proxy.injectOnce("hold-request", { matches: isTransaction });
    expect(await deliver((run) => add(run.commit))).toMatchObject({ name: "TimeoutError" });
    await proxy.release();
    expect(await count()).toBe(0);
    expect([(await deliver((run) => add(run.commit))).lease, await count()]).toEqual(["released", 1]);
  });

  // moto never reports these, so the proxy gives the replies that AWS documents.
  const cancelled = (...codes) => ({
    status: 400,
    body: JSON.stringify({
      __type: "#TransactionCanceledException",
      CancellationReasons: codes.map((Code) => ({ Code })),
    }),
    headers: { date: new Date().toUTCString() },
  });

  test.for([
    ["None", "TransactionConflict"],
    ["TransactionConflict", "None"],
    ["ThrottlingError", "None"],
    ["None", "ProvisionedThroughputExceeded"],
  ])("a commit that is cancelled with %s and %s is sent again", async (codes) => {
    const { proxy, deliver, add, count } = await job();
    proxy.injectOnce(cancelled(...codes), { matches: isTransaction });
    expect([(await deliver((run) => add(run.commit))).lease, await count()]).toEqual(["released", 1]);
    expect(proxy.requests.filter(isTransaction)).toHaveLength(2);
  });

  test("a commit whose own condition failed is not sent again, though it met another write too", async () => {
    const { proxy, deliver, add } = await job();
    proxy.injectOnce(cancelled("ConditionalCheckFailed", "TransactionConflict"), { matches: isTransaction });
    expect(await deliver((run) => add(run.commit))).toMatchObject({ name: "TransactionCanceledException" });
    expect(proxy.requests.filter(isTransaction)).toHaveLength(1);
  });

  test("a commit that keeps meeting other writes ends with the client's error, and the tick is retried", async () => {
    const { proxy, deliver, add } = await job();
    const isBusy = (request) => isTransaction(request) && proxy.requests.filter(isTransaction).length < 30;
    proxy.inject((request) => (isBusy(request) ? cancelled("None", "TransactionConflict") : undefined));
    expect(await deliver((run) => add(run.commit))).toMatchObject({ name: "TransactionCanceledException" });
    expect(proxy.requests.filter(isTransaction)).toHaveLength(7);
    expect(await deliver((run) => run.attempt)).toMatchObject({ value: 2 });
  });

  test("a swap that meets another run's commit is sent again", async () => {
    const { proxy, deliver } = await job({ maxAttempts: 1 });
    const isPut = ({ headers }) => headers["x-amz-target"].endsWith("PutItem");
    proxy.injectOnce({ status: 400, body: '{"__type":"#TransactionConflictException"}' }, { matches: isPut });
    expect(await deliver(() => {})).toMatchObject({ lease: "released" });
    expect(proxy.requests.filter(isPut)).toHaveLength(3);
  });
});

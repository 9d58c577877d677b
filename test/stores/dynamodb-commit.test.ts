import { ScanCommand, TransactWriteItemsCommand } from "@aws-sdk/client-dynamodb";
import { ConfigError } from "tickguard";
import { dynamoDbStore } from "tickguard/dynamodb";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startFaultProxy } from "../../harness/proxies/fault-proxy.ts";
import { type DynamoDbServer, findMoto, startMoto } from "../../harness/servers/dynamodb.ts";
import { commitConforms } from "./conforms.ts";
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
  });
  afterAll(() => server?.stop());

  async function count(mark) {
    const filter = { FilterExpression: "mark = :mark", ExpressionAttributeValues: { ":mark": { S: mark } } };
    return (await server.client().send(new ScanCommand({ TableName: "invoices", ...filter }))).Count;
  }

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
    commitConforms(`conformance on ${title}`, () => ({
      store: dynamoDbStore(server.client(), options),
      writes: { add: (mark, work) => work([put(mark)]), count },
    }));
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
});

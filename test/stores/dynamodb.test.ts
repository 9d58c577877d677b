import { inspect } from "node:util";
import { type DynamoDBClient, GetItemCommand, PutItemCommand, ScanCommand } from "@aws-sdk/client-dynamodb";
import { ConfigError, createGuard } from "tickguard";
import { dynamoDbStore, timeToLiveDefinition } from "tickguard/dynamodb";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startFaultProxy } from "../../harness/proxies/fault-proxy.ts";
import { DUMMY_CREDENTIALS, type DynamoDbServer, startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { SHARED_TABLE, sharedTableDefinition } from "./shared-table.ts";

let server: DynamoDbServer;
let client: DynamoDBClient;
beforeAll(async () => {
  server = await startDynamoDb();
  client = server.client();
  await Promise.all(["leases", sharedTableDefinition].map(server.createTable));
});
afterAll(() => server.stop());

async function behindProxy(options, config) {
  const proxy = await startFaultProxy(server.url, options);
  onTestFinished(proxy.stop);
  return { proxy, store: dynamoDbStore(server.client({ endpoint: proxy.url, ...config }), { table: "leases" }) };
}

async function failureOf(store, options) {
  const job = vi.fn();
  const error = await createGuard({ store, storeTimeout: "30s" })
    .run({ name: "job", ...options }, job)
    .catch((thrown) => thrown);
  expect(job).not.toHaveBeenCalled();
  return error;
}

const itemAt = async (pk) => (await client.send(new GetItemCommand({ TableName: "leases", Key: { pk } }))).Item;

test("a missing table gets an error that says how to create it, and then the same guard works", async () => {
  const guard = createGuard({ store: dynamoDbStore(client, { table: "later" }) });
  await expect(guard.run({ name: "job" }, () => {})).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringContaining('tableDefinition("later")'),
  });
  await server.createTable("later");
  expect(await guard.run({ name: "job" }, () => {})).toMatchObject({ lease: "released" });
});

test("in a shared table it uses that table's keys and TTL, and touches no other item", async () => {
  const theirs = [
    { PK: { S: "USER#1" }, SK: { S: "PROFILE" }, expiresAt: { N: "4102444800" } },
    { PK: { S: "default/job/billing" }, SK: { S: "tickguard" } },
    { PK: { S: "tickguard:default/job/billing" }, SK: { S: "NOTE" } },
  ];
  for (const Item of theirs) await client.send(new PutItemCommand({ TableName: "app", Item }));
  const store = dynamoDbStore(client, SHARED_TABLE);
  await createGuard({ store, retainFor: "1d" }).run({ name: "billing" }, () => {});

  const { Items } = await client.send(new ScanCommand({ TableName: "app" }));
  expect(Items).toHaveLength(4);
  expect(Items).toEqual(expect.arrayContaining(theirs));
  const ours = Items.find((item) => item.tickguardRev);
  expect(Object.keys(ours).sort()).toEqual(["PK", "SK", "expiresAt", "tickguardRev", "tickguardState"]);
  expect(Math.abs(ours.expiresAt.N - (Date.now() / 1000 + 86_400))).toBeLessThan(60);
  expect((await store.list("")).rows.map(({ key }) => key)).toEqual(["default/job/billing"]);
});

test("the TTL is in seconds, rounded up, and goes when a write has no deleteAt", async () => {
  const store = dynamoDbStore(client, { table: "leases" });
  const { AttributeName } = timeToLiveDefinition("leases").TimeToLiveSpecification;
  await store.swap("ttl", undefined, { rev: "a", state: "{}", deleteAt: 4_102_444_800_001 });
  expect((await itemAt({ S: "tickguard:ttl" }))[AttributeName]).toEqual({ N: "4102444801" });
  await store.swap("ttl", "a", { rev: "b", state: "{}" });
  expect(await itemAt({ S: "tickguard:ttl" })).not.toHaveProperty(AttributeName);
});

test("a job sends only consistent GetItems and PutItems", async () => {
  const { proxy, store } = await behindProxy();
  await createGuard({ store }).run({ name: "policy" }, (run) => run.assertHeld());
  const sent = proxy.requests.map(({ headers, body }) => [headers["x-amz-target"], JSON.parse(body).ConsistentRead]);
  expect(new Set(sent.map(String))).toEqual(new Set(["DynamoDB_20120810.GetItem,true", "DynamoDB_20120810.PutItem,"]));
});

test("the time comes from the Date header, also when a condition fails", async () => {
  const date = "Mon, 05 Jan 2026 12:00:00 GMT";
  const { store } = await behindProxy({ addOldItem: true, rewrite: (reply) => ({ ...reply, headers: { date } }) });
  const time = { earliest: Date.parse(date), latest: Date.parse(date) + 1000 };
  for (const rev of ["a", "b"]) {
    expect(await store.swap("clock", undefined, { rev, state: "{}" })).toEqual({
      row: { rev: "a", state: "{}" },
      time,
    });
  }
});

test("a reply with no Date header is refused", async () => {
  const { store } = await behindProxy({ rewrite: (reply) => ({ ...reply, headers: {} }) });
  expect(await failureOf(store)).toMatchObject({ kind: "refused", message: expect.stringContaining("Date header") });
});

test("keys that do not match the table get an error that names the options", async () => {
  expect(await failureOf(dynamoDbStore(client, { table: "app" }))).toMatchObject({
    kind: "refused",
    message: expect.stringMatching(/partitionKey.*sortKey/),
  });
});

test.for([
  ["has other attributes", { owner: { S: "them" } }],
  ["has a state that is not ours", { tickguardRev: { S: "1" }, tickguardState: { S: '{"owner":"them"}' } }],
])("an item at our key that %s is never overwritten", async ([name, attributes]) => {
  const key = `default/job/${encodeURIComponent(name)}`;
  const Item = { pk: { S: `tickguard:${key}` }, ...attributes };
  await client.send(new PutItemCommand({ TableName: "leases", Item }));
  for (const addOldItem of [true, false]) {
    const { store } = await behindProxy({ addOldItem });
    expect(await failureOf(store, { name, onStoreError: "run" })).toMatchObject({ kind: "unreadable" });
    // As when the item appears between the read and the write.
    await Promise.allSettled([undefined, "stale"].map((rev) => store.swap(key, rev, { rev: "a", state: "{}" })));
  }
  expect(await itemAt(Item.pk)).toEqual(Item);
});

// dynalite checks no signature, so the proxy answers as DynamoDB does.
test.for([
  ["UnrecognizedClientException", "The security token included in the request is invalid.", /credentials/],
  ["ExpiredTokenException", "The security token included in the request is expired", /credentials/],
  [
    "InvalidSignatureException",
    "Signature does not match.\n\nCanonical String:\nx-amz-security-token:TOKEN",
    /credentials/,
  ],
  [
    "AccessDeniedException",
    "User is not authorized to perform: dynamodb:GetItem",
    /dynamodb:GetItem.*dynamodb:PutItem/,
  ],
])("%s gets an error that says what to mend, and holds no secret", async ([type, message, advice]) => {
  const credentials = { accessKeyId: "dummy", secretAccessKey: "hush-key", sessionToken: "hush-session" };
  const { proxy, store } = await behindProxy({}, { credentials });
  proxy.inject(({ headers }) => ({
    status: 400,
    body: JSON.stringify({
      __type: `com.amazon.coral.service#${type}`,
      message: message.replace("TOKEN", headers["x-amz-security-token"]),
    }),
  }));
  const error = await failureOf(store);
  expect(error).toMatchObject({ kind: "refused", message: expect.stringMatching(advice), cause: { name: type } });
  expect(inspect(error, { depth: null })).not.toContain("hush");
  expect(proxy.requests).toHaveLength(1);
});

test("credentials that are empty get an error that says what to mend", async () => {
  const { store } = await behindProxy({}, { credentials: { accessKeyId: undefined, secretAccessKey: undefined } });
  expect(await failureOf(store)).toMatchObject({ kind: "refused", message: expect.stringContaining("credentials") });
});

// The SDK's default chain gives the first message whatever went wrong in its links.
test.for([
  [1, "Could not load credentials from any providers", { lease: "released" }],
  [4, "TimeoutError from instance metadata service", { lease: "released" }],
  [Infinity, "Could not load credentials from any providers", { kind: "refused" }],
])("credentials that fail %d times with '%s' give %o", async ([failures, message, result]) => {
  let failuresLeft = failures;
  async function credentials() {
    if (failuresLeft-- > 0) throw Object.assign(new Error(message), { name: "CredentialsProviderError" });
    return { ...DUMMY_CREDENTIALS };
  }
  const store = dynamoDbStore(server.client({ credentials }), { table: "leases" });
  const run = createGuard({ store, storeTimeout: "30s" }).run({ name: crypto.randomUUID() }, () => {});
  expect(await run.catch((error) => error)).toMatchObject(result);
});

test("throttling is retried", async () => {
  const { proxy, store } = await behindProxy({}, { maxAttempts: 1 });
  proxy.injectOnce({ status: 400, body: '{"__type":"#ProvisionedThroughputExceededException"}' }, { nth: 2 });
  expect(await createGuard({ store }).run({ name: "throttled" }, () => {})).toMatchObject({ lease: "released" });
});

test.for([
  [/client/, () => dynamoDbStore({ table: "leases" })],
  [/table/, () => dynamoDbStore(client, { table: undefined })],
  [/tableName/, () => dynamoDbStore(client, { tableName: "leases" })],
  [/differ/, () => dynamoDbStore(client, { table: "leases", sortKey: "pk" })],
])("a wrong argument is refused at once, naming %s", ([words, make]) => {
  expect(make).toThrow(ConfigError);
  expect(make).toThrow(words);
});

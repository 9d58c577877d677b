import { Redis } from "ioredis";
import { createGuard } from "tickguard";
import { dynamoDbStore } from "tickguard/dynamodb";
import { redisStore } from "tickguard/redis";
import { expect, onTestFinished, test, vi } from "vitest";
import { leaveFreedLocks } from "../../harness/freed-locks.ts";
import { startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import { answer, site } from "./site.ts";

async function expectHealthyInTwoCalls(store, freedLocks: number) {
  await createGuard({ store }).run({ name: "billing" }, () => {});
  await leaveFreedLocks(store, 0, freedLocks);
  const list = vi.fn(store.list);
  const { get } = site({ store: { ...store, list }, storeTimeout: "30s" });
  for (const path of ["/health", "/health?name=billing"]) {
    list.mockClear();
    expect(await answer(get(path))).toMatchObject({ status: 200, complete: true, jobs: 1 });
    expect(list).toHaveBeenCalledTimes(2);
  }
}

test.skipIf(!(await findRedis()))("on Redis, one job beside 6,000 freed locks is healthy", async () => {
  const server = await startRedis();
  const client = new Redis(server.url);
  onTestFinished(async () => {
    client.disconnect();
    await server.stop();
  });
  await expectHealthyInTwoCalls(redisStore(client), 6000);
});

test("on DynamoDB, a listing passes over freed locks in long steps", async () => {
  const dynamoDb = await startDynamoDb();
  onTestFinished(dynamoDb.stop);
  await dynamoDb.createTable("leases");
  await expectHealthyInTwoCalls(dynamoDbStore(dynamoDb.client(), { table: "leases" }), 250);
});

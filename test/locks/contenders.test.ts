import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import pg from "pg";
import { createTableSql } from "tickguard/drizzle/pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import { rising, times } from "./support.ts";

async function dynamoDb() {
  const server = await startDynamoDb();
  await server.createTable("leases");
  return server;
}

async function postgres() {
  const server = await startPostgres();
  const client = new pg.Client(server.url);
  await client.connect();
  await client.query(createTableSql()).finally(() => client.end());
  return server;
}

const hasRedis = await findRedis();
const setUps = [
  { title: "Redis", isThere: hasRedis, starts: [startRedis] },
  { title: "DynamoDB", isThere: true, starts: [dynamoDb] },
  { title: "Postgres", isThere: await findPostgres(), starts: [postgres] },
  { title: "a majority of three Redis servers", isThere: hasRedis, starts: times(3, () => startRedis) },
];

for (const { title, isThere, starts } of setUps) {
  describe.skipIf(!isThere)(`100 contenders in 4 processes on ${title}`, { timeout: 120_000 }, () => {
    const servers = [];
    let children = [];
    const replies = async () =>
      (await Promise.all(children.map((child) => once(child, "message")))).flatMap(([reply]) => reply);
    const ask = (order) => {
      for (const child of children) child.send(order);
      return replies();
    };

    beforeAll(async () => {
      for (const start of starts) servers.push(await start());
      const urls = JSON.stringify(servers.map(({ url }) => url));
      children = times(4, () => fork(join(import.meta.dirname, "fixtures/contenders.ts"), [urls], { execArgv: [] }));
      await replies();
    });
    afterAll(async () => {
      await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
      await Promise.all(servers.map((server) => server.stop()));
    });

    async function expectNoLostUpdate(name, fair) {
      const runs = await ask({ type: "count", name, fair });
      runs.sort((a, b) => a.count - b.count);
      expect(runs.map((run) => run.count ?? run)).toEqual(times(100, (index) => index + 1));
      expect(rising(runs.map(({ fence }) => fence))).toBe(true);
    }

    test("have one winner when they do not wait", async () => {
      const results = await ask({ type: "race", name: "race" });
      expect(results.filter((result) => result !== "busy")).toEqual(["won"]);
      expect(results).toHaveLength(100);
    });

    test("lose no update", () => expectNoLostUpdate("plain", false));

    if (starts.length === 1) test("lose no update under a fair lock", () => expectNoLostUpdate("fair", true));
    else
      test("lose no update with one server down", async () => {
        await servers.pop().stop();
        await expectNoLostUpdate("degraded", false);
      });
  });
}

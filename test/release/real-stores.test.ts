import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { drizzle as overLibsql } from "drizzle-orm/libsql";
import { drizzle as overMysql } from "drizzle-orm/mysql2";
import { drizzle as overPg } from "drizzle-orm/node-postgres";
import { Redis } from "ioredis";
import { createPool } from "mysql2/promise";
import { Pool } from "pg";
import * as drizzleMysql from "tickguard/drizzle/mysql";
import * as drizzlePg from "tickguard/drizzle/pg";
import * as drizzleSqlite from "tickguard/drizzle/sqlite";
import { dynamoDbStore } from "tickguard/dynamodb";
import { redisStore } from "tickguard/redis";
import { expect, onTestFinished, test } from "vitest";
import { startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { findMySql, startMySql } from "../../harness/servers/mysql.ts";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import { current, released } from "./versions.ts";

async function serve(start) {
  const server = await start();
  onTestFinished(() => server.stop());
  return server;
}

// Each gives the release's store and today's, on a table that the release made.
const STORES = {
  async Redis() {
    const client = new Redis((await serve(startRedis)).url);
    onTestFinished(() => client.disconnect());
    return [released.redisStore(client), redisStore(client)];
  },
  async DynamoDB() {
    const server = await serve(startDynamoDb);
    await server.createTable("leases");
    return [released.dynamoDbStore, dynamoDbStore].map((open) => open(server.client(), { table: "leases" }));
  },
  async PostgreSQL() {
    const pool = new Pool({ connectionString: (await serve(startPostgres)).url }).on("error", () => {});
    onTestFinished(() => pool.end());
    await pool.query(released.drizzlePg.createTableSql());
    return [released.drizzlePg, drizzlePg].map(({ drizzleStore }) => drizzleStore(overPg(pool)));
  },
  async MySQL() {
    const pool = createPool((await serve(startMySql)).url);
    onTestFinished(() => pool.end());
    await pool.query(released.drizzleMysql.createTableSql());
    return [released.drizzleMysql, drizzleMysql].map(({ drizzleStore }) => drizzleStore(overMysql(pool)));
  },
  async SQLite() {
    const folder = await mkdtemp(join(tmpdir(), "tickguard-release-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const client = createClient({ url: `file:${join(folder, "leases.db")}` });
    onTestFinished(() => client.close());
    await client.executeMultiple(released.drizzleSqlite.createTableSql());
    return [released.drizzleSqlite, drizzleSqlite].map(({ drizzleStore }) => drizzleStore(overLibsql(client)));
  },
};

const isMissing = { Redis: !(await findRedis()), PostgreSQL: !(await findPostgres()), MySQL: !(await findMySql()) };

for (const [name, open] of Object.entries(STORES)) {
  test.skipIf(isMissing[name])(
    `the release and today's code share a job and a lock on ${name}`,
    { timeout: 120_000 },
    async () => {
      const stores = await open();
      const [before, after] = [released, current].map((code, index) => {
        const options = { store: stores[index], storeTimeout: "30s" };
        const guard = code.createGuard(options);
        const deliver = (tick, job) => guard.run({ name: "billing", key: "tenant/42", tick }, job);
        return { deliver, admin: code.createAdmin(options), locks: code.createLocks(options) };
      });
      let tick = Date.now() - 3_600_000;

      for (const [one, other] of [
        [before, after],
        [after, before],
      ]) {
        tick += 60_000;
        await one.deliver(tick, async (run) => {
          expect(await other.deliver(tick, () => {})).toMatchObject({ reason: "running" });
          return run.continueLater({ cursor: "é😀" });
        });
        expect(await other.deliver(tick, (run) => run.checkpoint)).toMatchObject({ value: { cursor: "é😀" } });
        expect(await one.deliver(tick, () => {})).toMatchObject({ reason: "duplicate" });
        expect(await Array.fromAsync(one.admin.list())).toMatchObject([
          { name: "billing", key: "tenant/42", health: "ok" },
        ]);

        const fence = await one.locks.withLock("order:42", async (lock) => {
          expect(await other.locks.tryWithLock("order:42", () => {})).toMatchObject({ status: "busy" });
          return lock.fence;
        });
        expect(await other.locks.withLock("order:42", (lock) => lock.fence)).toBeGreaterThan(fence);
      }

      for (let race = 0; race < 5; race++) {
        tick += 60_000;
        const outcomes = await Promise.all(
          [before, after, after, before].map(({ deliver }) => deliver(tick, () => {})),
        );
        expect(outcomes.filter(({ status }) => status === "ran")).toHaveLength(1);
      }
    },
  );
}

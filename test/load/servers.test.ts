import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Client, createClient } from "@libsql/client";
import { drizzle as overLibSql } from "drizzle-orm/libsql";
import { drizzle as overPg } from "drizzle-orm/node-postgres";
import { Redis } from "ioredis";
import pg from "pg";
import { createGuard, type Store, StoreError } from "tickguard";
import * as postgres from "tickguard/drizzle/pg";
import * as sqlite from "tickguard/drizzle/sqlite";
import { createLocks } from "tickguard/locks";
import { redisStore } from "tickguard/redis";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import type { Server } from "../../harness/servers/server.ts";
import { times } from "./busy-process.ts";

const tick = "2026-01-05T12:00:00Z";
const nothing = () => {};

async function expectBurstToRun(store, keys) {
  let unanswered = 0;
  let peak = 0;
  const read = (...args) => {
    peak = Math.max(peak, ++unanswered);
    return store.read(...args).finally(() => unanswered--);
  };
  const guard = createGuard({ store: { ...store, read } });
  const burst = () => Promise.all(times(keys, (key) => guard.run({ name: "bill", key, tick }, nothing)));
  expect(new Set((await burst()).map(({ lease }) => lease))).toEqual(new Set(["released"]));
  expect(new Set((await burst()).map(({ reason }) => reason))).toEqual(new Set(["duplicate"]));
  expect(peak).toBeLessThanOrEqual(64 + 3);
}

describe.skipIf(!(await findPostgres()))("on PostgreSQL with a pool of 10", () => {
  let server: Server;
  let pool: pg.Pool;
  let store: Store;
  beforeAll(async () => {
    server = await startPostgres();
    pool = new pg.Pool({ connectionString: server.url, max: 10 }).on("error", nothing);
    await pool.query(postgres.createTableSql());
    store = postgres.drizzleStore(overPg({ client: pool }));
  });
  afterAll(async () => {
    await pool?.end();
    await server?.stop();
  });

  test("one tick for 2,000 keys at once runs them all", () => expectBurstToRun(store, 2000));

  test("a row that another transaction holds leaves connections for the application and for other jobs", async () => {
    await createGuard({ store }).run({ name: "held" }, nothing);
    const rival = new pg.Client(server.url);
    await rival.connect();
    onTestFinished(() => rival.end());
    await rival.query("begin; select from tickguard_leases where id = 'default/job/held' for update");

    const guard = createGuard({ store, storeTimeout: "1s" });
    for (let round = 0; round < 2; round++) {
      const errors = await Promise.all(times(3, () => guard.run({ name: "held" }, nothing).catch((error) => error)));
      expect(errors).toEqual(times(3, () => expect.any(StoreError)));
      expect(pool.totalCount - pool.idleCount).toBeLessThan(10);
    }
    expect((await pool.query("select 1 as one")).rows).toEqual([{ one: 1 }]);
    expect(await createGuard({ store }).run({ name: "other" }, nothing)).toMatchObject({ lease: "released" });
  });
});

test.skipIf(!(await findRedis()))("on Redis, one tick for 10,000 keys at once runs them all", async () => {
  const server = await startRedis();
  const redis = new Redis(server.url);
  onTestFinished(async () => {
    redis.disconnect();
    await server.stop();
  });
  await expectBurstToRun(redisStore(redis), 10_000);
});

describe("on a libSQL file, whose calls give the timers no turn", () => {
  let folder: string;
  let client: Client;
  let store: Store;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "tickguard-stall-"));
    client = createClient({ url: `file:${join(folder, "jobs.db")}` });
    await client.executeMultiple(`pragma synchronous = off; ${sqlite.createTableSql()}`);
    store = sqlite.drizzleStore(overLibSql({ client }));
  });
  afterAll(async () => {
    client.close();
    await rm(folder, { recursive: true });
  });

  test("a loop of saves has its signal abort at the deadline", async () => {
    const options = { name: "saves", lockAtMostFor: "1m", abortBefore: 59_500 };
    let savesTooLate = 0;
    const calledAt = Date.now();
    const call = createGuard({ store }).run(options, async ({ save, signal, deadline }) => {
      // The deadline rests on a reading of the store's clock, so it is early by up to the time that the claim took.
      const lateAt = deadline.getTime() + (Date.now() - calledAt) + 5;
      for (let page = 0; !signal.aborted && savesTooLate < 100; page++) {
        if (Date.now() > lateAt) savesTooLate++;
        await save(page);
      }
    });
    await expect(call).rejects.toThrow("its time is about to end");
    expect(savesTooLate).toBeLessThanOrEqual(1);
  });

  test("a loop of assertHeld lets the heartbeat renew a lock", async () => {
    let isRenewed = false;
    const onEvent = ({ type }) => {
      isRenewed ||= type === "lock-renewed";
    };
    await createLocks({ store, onEvent }).withLock("checks", { heartbeat: "1s" }, async ({ assertHeld }) => {
      while (!isRenewed) await assertHeld();
    });
    expect(isRenewed).toBe(true);
  });
});

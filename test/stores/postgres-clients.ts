import { CompiledQuery, Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import postgres from "postgres";
import { ConfigError } from "tickguard";
import { createTableSql, postgresStore } from "tickguard/postgres";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import {
  behavesAsClientOfServer,
  DRIZZLE_VERSIONS,
  INVOICES_SQL,
  OTHER_DATABASES,
  onDrizzle,
  urlOf,
} from "./clients.ts";
import { billing, expectCannotCommit } from "./commits.ts";
import { behavesOverTcp, failureOf } from "./over-tcp.ts";
import { expectRefusal } from "./sql.ts";

const newPool = (connectionString, max) => new pg.Pool({ connectionString, max }).on("error", () => {});

function overPg(url, max) {
  const pool = newPool(url, max);
  return {
    store: (options?) => postgresStore(pool, options),
    async transaction(work, isolation = "read committed") {
      const client = await pool.connect();
      try {
        await client.query(`begin isolation level ${isolation}`);
        await work(client);
        await client.query("commit");
      } catch (error) {
        await client.query("rollback");
        throw error;
      } finally {
        client.release();
      }
    },
    run: async (text, on = pool) => (await on.query(text)).rows,
    outside: pool,
    close: () => pool.end(),
  };
}

function overPostgresJs(url, max) {
  const sql = postgres(url, { max, onnotice() {}, backoff: 0.05, transform: postgres.camel });
  return {
    store: (options?) => postgresStore(sql, options),
    transaction: (work, isolation = "read committed") => sql.begin(`isolation level ${isolation}`, work),
    run: (text, on = sql) => on.unsafe(text),
    outside: sql,
    close: () => sql.end({ timeout: 0 }),
  };
}

const overDrizzle = (version) => async (url, max) => {
  const { drizzle, drizzleStore, sql } = await onDrizzle(version, "pg", "node-postgres");
  const client = newPool(url, max);
  const db = drizzle({ client });
  return {
    store: (options?) => drizzleStore(db, options),
    transaction: (work, isolationLevel) => db.transaction(work, isolationLevel && { isolationLevel }),
    run: async (text, on = db) => (await on.execute(sql.raw(text))).rows,
    outside: db,
    close: () => client.end(),
  };
};

/** For an ORM that reaches the store as `{ query }`. Each `queryOn` below is the line that the docs give. */
const overOrm = (db, queryOn, transaction, close) => ({
  store: (options?) => postgresStore(queryOn(db), options),
  transaction: (work, isolation = "read committed") => transaction((tx) => work(queryOn(tx)), isolation),
  async run(text, on = queryOn(db)) {
    const reply = await on.query(text, []);
    return reply.rows ?? reply;
  },
  outside: queryOn(db),
  close,
});

function overKysely(url, max) {
  const db = new Kysely({ dialect: new PostgresDialect({ pool: newPool(url, max) }) });
  const queryOn = (on) => ({ query: (text, params) => on.executeQuery(CompiledQuery.raw(text, params)) });
  return overOrm(
    db,
    queryOn,
    (work, isolation) => db.transaction().setIsolationLevel(isolation).execute(work),
    () => db.destroy(),
  );
}

async function overTypeOrm(url, poolSize) {
  const { DataSource } = await import("typeorm");
  const db = await new DataSource({ type: "postgres", url, poolSize }).initialize();
  return overOrm(
    db,
    (on) => on,
    (work, isolation) => db.transaction(isolation.toUpperCase(), work),
    () => db.destroy(),
  );
}

const PRISMA_LEVELS = { "repeatable read": "RepeatableRead", serializable: "Serializable" };

async function overPrisma(url, max) {
  const prisma = (await import("./prisma.ts")).openPrisma(url, max);
  const queryOn = (on) => ({ query: (text, params) => on.$queryRawUnsafe(text, ...params) });
  return overOrm(
    prisma,
    queryOn,
    (work, isolation) =>
      prisma.$transaction(work, { isolationLevel: PRISMA_LEVELS[isolation], maxWait: 60_000, timeout: 60_000 }),
    () => prisma.$disconnect(),
  );
}

const CLIENTS = {
  pg: overPg,
  postgres: overPostgresJs,
  Drizzle: overDrizzle("drizzle-orm"),
  ...Object.fromEntries(Object.entries(DRIZZLE_VERSIONS).map(([name, version]) => [name, overDrizzle(version)])),
  Kysely: overKysely,
  TypeORM: overTypeOrm,
  Prisma: overPrisma,
};

export function behavesOnEachPostgresClient(server) {
  beforeAll(async () => {
    const { run, close } = overPg(server().url, 1);
    await run(INVOICES_SQL);
    for (const database of OTHER_DATABASES) await run(`create database ${database}`);
    await close();
    const other = overPg(urlOf(server(), OTHER_DATABASES[0]), 1);
    await other.run(createTableSql()).finally(other.close);
  });

  for (const [name, open] of Object.entries(CLIENTS)) behavesAsClientOfServer(name, server, open);

  describe.for([
    ["pg", overPg],
    ["postgres", overPostgresJs],
  ])("with no ORM, through %s", ([, open]) => {
    behavesOverTcp(
      server,
      (url) => {
        const { store, close } = open(url, 1);
        return { store: store(), close };
      },
      { schedules: true },
    );
  });

  function poolForTest() {
    const pool = newPool(server().url, 1);
    onTestFinished(() => pool.end());
    return pool;
  }

  test("a client that is inside a transaction tells the time of each statement", async () => {
    const client = await poolForTest().connect();
    onTestFinished(() => client.release(true));
    await client.query("begin; select pg_sleep(0.05)");
    const [{ now }] = (await client.query("select clock_timestamp() as now")).rows;
    const store = postgresStore(client);
    const replies = [await store.read("a"), await store.swap("a", undefined, { rev: "r", state: "{}" })];
    for (const { time } of replies) expect(time.earliest).toBeGreaterThanOrEqual(+now - 1);
  });

  test("a client that prepares every statement can commit first in a transaction, and not outside one", async () => {
    const opened = overPg(server().url, 2);
    onTestFinished(opened.close);
    // As Prisma's own engine and the drivers over HTTP do, with or without parameters.
    const preparing = (on) => ({ query: (text, values) => on.query({ text, values, queryMode: "extended" }) });
    const { deliver } = billing(opened);
    expectCannotCommit(await deliver((run) => run.commit(preparing(opened.outside))), "a transaction that is open");
    const outcome = await deliver((run) => opened.transaction((tx) => run.commit(preparing(tx))));
    expect([outcome.lease, (await deliver(() => {})).reason]).toEqual(["released", "duplicate"]);
  });

  test("a client that gives rows as arrays is refused, and no row is blamed", async () => {
    const pool = poolForTest();
    const store = postgresStore({ query: (text, values) => pool.query({ text, values, rowMode: "array" }) });
    expectRefusal(await failureOf(store), "tickguard/postgres does not support this client");
  });

  test("postgresStore refuses at once anything but a client, options and a plain table name", () => {
    for (const client of [undefined, {}, "postgres://localhost/shop"])
      expect(() => postgresStore(client)).toThrow("postgresStore needs a pool");
    for (const options of ["jobs", { tableName: "jobs" }, { table: 'a"; --' }])
      expect(() => postgresStore(poolForTest(), options)).toThrow(ConfigError);
    expect(() => createTableSql("a.b")).toThrow(ConfigError);
  });

  test("a Drizzle table in a schema is reached there", async () => {
    const [{ pgSchema, text }, { drizzle }, { drizzleStore }] = await Promise.all([
      import("drizzle-orm/pg-core"),
      import("drizzle-orm/node-postgres"),
      import("tickguard/drizzle/pg"),
    ]);
    const client = poolForTest();
    await client.query('create schema "o""ps"; create table "o""ps".jobs (like tickguard_leases including all)');
    const store = drizzleStore(drizzle({ client }), { table: pgSchema('o"ps').table("jobs", { id: text("id") }) });
    await store.swap("k", undefined, { rev: "r", state: "{}" });
    expect((await client.query('select id from "o""ps".jobs')).rows).toEqual([{ id: "k" }]);
  });
}

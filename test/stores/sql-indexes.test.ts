import { createClient } from "@libsql/client";
import { generateDrizzleJson, generateMigration } from "drizzle-kit/api";
import { createPool } from "mysql2/promise";
import pg from "pg";
import { schedulesTable } from "tickguard/drizzle/pg";
import * as mysql from "tickguard/mysql";
import * as postgres from "tickguard/postgres";
import * as sqlite from "tickguard/sqlite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { findMySql, startMySql } from "../../harness/servers/mysql.ts";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";
import type { Server } from "../../harness/servers/server.ts";
import { urlOf } from "./clients.ts";
import { expectIndexRanges, fill, NOON } from "./many-keys.ts";
import { expectRefusal } from "./sql.ts";

describe.skipIf(!(await findPostgres()))("on PostgreSQL with an en_US collation", () => {
  let server: Server;
  let pool: pg.Pool;
  beforeAll(async () => {
    server = await startPostgres();
    const admin = new pg.Client(server.url);
    await admin.connect();
    await admin.query("create database english template template0 locale_provider icu icu_locale 'en-US'");
    await admin.end();
    // A connection that is still closing hears the server stop.
    pool = new pg.Pool({ connectionString: urlOf(server, "english") }).on("error", () => {});
  });
  afterAll(async () => {
    await pool?.end();
    await server?.stop();
  });

  const stepsOf = (plan) => [plan, ...(plan.Plans ?? []).flatMap(stepsOf)];

  test.for([
    ["createTableSql", (table) => [postgres.createTableSql({ table, schedules: true })]],
    [
      "drizzle-kit",
      (table) => generateMigration(generateDrizzleJson({}), generateDrizzleJson({ table: schedulesTable(table) })),
    ],
  ])("a table by %s is read in index ranges, with no statistics, old ones or new ones", async ([table, make]) => {
    for (const statement of await make(table)) await pool.query(statement);
    const quoted = `"${table}_schedules"`;
    await pool.query(`alter table ${quoted} set (autovacuum_enabled = off)`);
    const query = vi.fn((text, values) => pool.query(text, values));
    const { keys } = postgres.postgresStore({ query }, { table });
    async function planOf(call) {
      await call();
      const [text, values] = query.mock.lastCall;
      const { rows } = await pool.query(`explain (analyze, format json) ${text}`, values);
      const steps = stepsOf(rows[0]["QUERY PLAN"][0].Plan);
      const rowsRead = (step) => (step["Actual Rows"] + (step["Rows Removed by Filter"] ?? 0)) * step["Actual Loops"];
      return { indexes: steps.map((step) => step["Index Name"]), rows: Math.max(...steps.map(rowsRead)) };
    }

    await fill(keys);
    await expectIndexRanges(keys, planOf);
    // The statistics are taken while every row is due tomorrow, and none needs attention.
    await pool.query(`update ${quoted} set wake_at = wake_at + 86400000, attention = null; analyze ${quoted}`);
    await pool.query(`delete from ${quoted}`);
    await fill(keys);
    await expectIndexRanges(keys, planOf);
    await pool.query(`vacuum analyze ${quoted}`);
    await expectIndexRanges(keys, planOf);
  });
});

describe.skipIf(!(await findMySql()))("on MySQL", () => {
  test("the schedules are read in index ranges", async () => {
    const server = await startMySql();
    onTestFinished(() => server.stop());
    const pool = createPool({ uri: server.url, connectionLimit: 1 });
    onTestFinished(() => pool.end());
    await pool.query(mysql.createTableSql({ schedules: true }));
    // Otherwise the engine would pass over entries without counting them.
    await pool.query("set optimizer_switch = 'index_condition_pushdown=off'");
    const query = vi.spyOn(pool, "query");
    const { keys } = mysql.mysqlStore(pool);
    await fill(keys);
    await expectIndexRanges(keys, async (call) => {
      await pool.query("flush status");
      await call();
      const [text, values] = query.mock.lastCall;
      const [counters] = await pool.query("show session status like 'Handler_read_next'");
      const [steps] = await pool.query(`explain format=traditional ${text}`, values);
      return { indexes: steps.map(({ key }) => key), rows: Number(counters[0].Value) };
    });
  });
});

describe("on SQLite", () => {
  function open() {
    const client = createClient({ url: ":memory:" });
    onTestFinished(() => client.close());
    return { client, keys: sqlite.sqliteStore(client).keys };
  }

  test("each call searches an index by every bound that it has, and sorts no more than its page", async () => {
    const { client, keys } = open();
    await client.executeMultiple(sqlite.createTableSql({ schedules: true }));
    await fill(keys);
    const execute = vi.spyOn(client, "execute");
    const calls = [
      [() => keys.firstWakeAts(["a/"]), "wake (job=? AND wake_at>?)"],
      [() => keys.listDue("a/", NOON, { limit: 9 }), "wake (job=? AND (wake_at,id)>(?,?) AND wake_at<?)"],
      [() => keys.listAttention("a/", { limit: 9 }), "attn (job=? AND id>?)"],
    ];
    for (const [call, range] of calls) {
      await call();
      const [{ sql, args }] = execute.mock.lastCall;
      const { rows } = await client.execute({ sql: `explain query plan ${sql}`, args });
      const reads = rows.flatMap(({ detail }) => (detail.includes("_schedules") ? detail.split("_schedules_")[1] : []));
      expect(reads.sort()).toEqual(["due (delete_at>?)", range].sort());
      expect(rows.filter(({ parent, detail }) => parent !== 0 && detail.includes("B-TREE"))).toEqual([]);
    }
  });

  test("a script of which only the first statement ran is found out", async () => {
    const { client, keys } = open();
    await client.execute(sqlite.createTableSql({ schedules: true }));
    expectRefusal(await keys.listDue("a/", NOON, { limit: 1 }).catch((error) => error), "Run every statement");
  });
});

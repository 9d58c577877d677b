import { drizzle } from "drizzle-orm/node-postgres";
import pg from "pg";
import { drizzleStore } from "tickguard/drizzle/pg";
import { createLocks } from "tickguard/locks";
import { createTableSql, postgresStore } from "tickguard/postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";
import type { Server } from "../../harness/servers/server.ts";
import { listKeys } from "./conforms.ts";
import { sharesItsPool } from "./shared-pool.ts";

describe.skipIf(!(await findPostgres()))("PostgreSQL", () => {
  let server: Server;
  let admin: pg.Pool;
  const newPool = (max, application_name = "admin") =>
    new pg.Pool({ connectionString: server.url, max, application_name }).on("error", () => {});
  beforeAll(async () => {
    server = await startPostgres();
    admin = newPool(4);
    await admin.query(createTableSql());
  });
  afterAll(async () => {
    await admin?.end();
    await server?.stop();
  });

  function open(size) {
    const name = crypto.randomUUID();
    const pool = newPool(size, name);
    return {
      store: postgresStore(pool),
      async take() {
        const transaction = await pool.connect();
        await transaction.query("begin");
        return { transaction, commit: () => transaction.query("commit").finally(transaction.release) };
      },
      inUse: () => pool.totalCount - pool.idleCount,
      breakAll: () =>
        admin.query("select pg_terminate_backend(pid) from pg_stat_activity where application_name = $1", [name]),
      close: () => pool.end(),
    };
  }
  describe("on a pool that the jobs use too", () => sharesItsPool(open));

  test("through Drizzle a connection is kept too, and a pool can end while a lock is still held", async () => {
    const client = newPool(2);
    const locks = createLocks({ store: drizzleStore(drizzle({ client })) });
    const handle = await locks.acquire("forgotten", { heartbeat: "1s" });
    await expect.poll(() => client.totalCount - client.idleCount).toBe(1);
    await client.end();
    await handle.release();
  });

  test("batches that make and replace the same rows in opposite orders never deadlock", async () => {
    const store = postgresStore(admin);
    for (let round = 0; round < 20; round++) {
      const swapsOn = (kind, rev) =>
        Array.from({ length: 100 }, (_, at) => ({ key: `${round}/${kind}/${at}`, rev, next: { rev: "r", state: "" } }));
      await store.swapMany(swapsOn("old"));
      const swaps = [...swapsOn("old", "r"), ...swapsOn("new")].map((swap) => ({
        ...swap,
        next: { rev: "s", state: "" },
      }));
      await Promise.all([swaps, swaps.toReversed(), swaps, swaps.toReversed()].map((each) => store.swapMany(each)));
      const replies = await store.readMany(swaps.map(({ key }) => key));
      expect(new Set(replies.map(({ row }) => row?.rev))).toEqual(new Set(["s"]));
    }
  });

  describe("a listing", () => {
    const NAMES = [
      "a",
      "A",
      "aa",
      "c",
      "ch",
      "CH",
      "h",
      "i",
      "v",
      "w",
      "y",
      "z",
      "zz",
      "Z",
      "1",
      "9",
      "19",
      "-",
      "_",
      "~",
      "%C3%A9",
    ];

    async function tableWith(locale) {
      const table = `t${crypto.randomUUID()}`;
      await admin.query(`create collation "${table}" (provider = icu, locale = '${locale}')`);
      await admin.query(createTableSql(table).replace("id text", `id text collate "${table}"`));
      return table;
    }

    test.for(["en-US", "en-US-u-ka-shifted", "cs", "da", "et", "lt", "en-u-kn-true"])(
      "misses no key under the collation %s",
      async (locale) => {
        const store = postgresStore(admin, { table: await tableWith(locale) });
        const keys = NAMES.flatMap((name) => NAMES.flatMap((key) => [`n/job/${name}/${key}`, `n/job/${name}${key}`]));
        const distinct = [...new Set(keys)].sort();
        await store.swapMany(distinct.map((key) => ({ key, rev: undefined, next: { rev: "r", state: "" } })));
        for (const prefix of ["", "n/job/", ...NAMES.flatMap((name) => [`n/job/${name}`, `n/job/${name}/`])])
          expect(await listKeys(store, prefix), prefix).toEqual(distinct.filter((key) => key.startsWith(prefix)));
      },
    );

    test.for(["en-US", "en-US-u-ka-shifted"])(
      "of 20 jobs beside 50,000 rows reads a few pages, under %s",
      async (locale) => {
        const table = await tableWith(locale);
        await admin.query(`insert into "${table}" select 'default/' || kind || '/' || n, 'r', '' from
        (values ('history', 25000), ('job', 20), ('lock', 25000)) kinds(kind, count), generate_series(1, count) n;
        analyze "${table}"`);
        let pages = 0;
        async function query(text, values) {
          const { rows } = await admin.query(`explain (analyze, buffers, format json) ${text}`, values);
          const { Plan } = rows[0]["QUERY PLAN"][0];
          pages += Plan["Shared Hit Blocks"] + Plan["Shared Read Blocks"];
          return admin.query(text, values);
        }
        expect(await listKeys(postgresStore({ query }, { table }), "default/job/")).toHaveLength(20);
        expect(pages).toBeLessThan(40);
      },
    );
  });
});

import { join } from "node:path";
import { createClient } from "@libsql/client";
import { drizzle as overProxy } from "drizzle-orm/sqlite-proxy";
import { drizzleStore } from "tickguard/drizzle/sqlite";
import { createTableSql, sqliteStore } from "tickguard/sqlite";
import { afterAll, beforeAll, expect, test } from "vitest";
import { behavesAsClient, DRIZZLE_VERSIONS, INVOICES_SQL, onDrizzle } from "./clients.ts";
import { conforms } from "./conforms.ts";
import { failureOf } from "./over-tcp.ts";
import { expectRefusal } from "./sql.ts";

function overLibSql(url) {
  const client = createClient({ url });
  return {
    store: (options?) => sqliteStore(client, options),
    async transaction(work) {
      const tx = await client.transaction("write");
      try {
        await work(tx);
        await tx.commit();
      } finally {
        tx.close();
      }
    },
    run: async (text, on = client) => (await on.execute(text)).rows,
    outside: client,
    close: () => client.close(),
  };
}

const overDrizzle = (version) => async (url) => {
  const { drizzle, drizzleStore, sql } = await onDrizzle(version, "sqlite", "libsql");
  const client = createClient({ url });
  const db = drizzle({ client });
  return {
    store: (options?) => drizzleStore(db, options),
    transaction: (work) => db.transaction(work),
    run: (text, on = db) => on.all(sql.raw(text)),
    outside: db,
    close: () => client.close(),
  };
};

const CLIENTS = {
  libSQL: overLibSql,
  Drizzle: overDrizzle("drizzle-orm"),
  ...Object.fromEntries(Object.entries(DRIZZLE_VERSIONS).map(([name, version]) => [name, overDrizzle(version)])),
};

export function behavesOnEachSqliteClient(folder) {
  const url = `file:${join(folder, "clients.db")}`;
  const client = createClient({ url });
  beforeAll(() =>
    client.executeMultiple(`pragma journal_mode = wal; pragma synchronous = off; ${createTableSql()} ${INVOICES_SQL}`),
  );
  afterAll(() => client.close());

  for (const [name, open] of Object.entries(CLIENTS)) behavesAsClient(`with ${name}`, () => open(url));

  conforms("with no ORM", () => sqliteStore(client));

  test("sqliteStore refuses what is not libSQL's client", () => {
    for (const other of [undefined, {}, url]) expect(() => sqliteStore(other)).toThrow("createClient()");
  });

  test("a driver that gives rows as arrays is refused by name, and no row is blamed", async () => {
    const db = overProxy(async (sql, args) => ({
      rows: (await client.execute({ sql, args })).rows.map((row) => Array.from(row)),
    }));
    expectRefusal(await failureOf(drizzleStore(db)), "does not support Drizzle's SqliteRemoteDatabase");
  });
}

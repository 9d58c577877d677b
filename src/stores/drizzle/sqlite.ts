import { type SQL, sql } from "drizzle-orm";
import { BaseSQLiteDatabase, index, integer, type SQLiteTable, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Store } from "../../lease/store.ts";
import { libSqlFileWriter } from "./libsql-file.ts";
import { swapReturning } from "./returning.ts";
import { checkDatabase, idInRange, type Result, sqlStore } from "./store.ts";
import { type DrizzleStoreOptions, dueIndex, parseTableName } from "./table.ts";

export type { DrizzleStoreOptions };

/** The table under a name of your own, for your Drizzle schema. */
export function leasesTable(name?: string): SQLiteTable {
  const table = parseTableName(name);
  return sqliteTable(
    table,
    {
      id: text("id").primaryKey(),
      rev: text("rev").notNull(),
      state: text("state").notNull(),
      deleteAt: integer("delete_at"),
    },
    ({ deleteAt }) => [index(dueIndex(table)).on(deleteAt)],
  );
}

/** Export it from your Drizzle schema, and `drizzle-kit generate` writes the migration. */
export const leases: SQLiteTable = /* @__PURE__ */ leasesTable();

/** One statement that creates the table, unless it exists. It is one line, as D1's `exec` needs. */
export function createTableSql(name?: string): string {
  // The constraint serves as the index, which would be a second statement.
  const columns = "id text PRIMARY KEY NOT NULL, rev text NOT NULL, state text NOT NULL, delete_at integer";
  return `CREATE TABLE IF NOT EXISTS "${parseTableName(name)}" (${columns}, UNIQUE (delete_at, id));`;
}

/**
 * Keeps rows in one table of a D1, libSQL or other SQLite database.
 *
 * @example
 * import { drizzle } from "drizzle-orm/d1";
 * import { drizzleStore } from "tickguard/drizzle/sqlite";
 *
 * const store = (env: { DB: D1Database }) => drizzleStore(drizzle(env.DB));
 */
export function drizzleStore(db: { all(query: SQL): unknown }, options?: DrizzleStoreOptions): Store {
  checkDatabase(db, BaseSQLiteDatabase, "SQLite, D1 or libSQL");
  // The Unix epoch is Julian day 2440587.5. unixepoch('subsec') would need SQLite 3.42.
  const now = sql`round((julianday('now') - 2440587.5) * 86400000)`;
  const query = async (statement: SQL): Promise<Result[]> => (await db.all(statement)) as Result[];
  const write = libSqlFileWriter(db) ?? query;
  return sqlStore(
    {
      entry: "sqlite",
      faults: {
        "no-table": /no such table/,
        "wrong-table": /no such column|has no column|ON CONFLICT clause does not match/,
        credentials: /^UNAUTHORIZED |HTTP status 40[13]/,
        denied: /SQLITE_AUTH/,
        "read-only": /SQLITE_READONLY/,
      },
      clock: sql`select ${now} as clock`,
      query,
      text: String,
      idStartsWith: (prefix) => idInRange(prefix, String),
      swap: async (change) => (await write(swapReturning(change, now, String)))[0],
      // Some drivers refuse to give all rows of a statement that returns none.
      deleteDue: (table, time, limit) =>
        write(sql`delete from ${table} where id in (
        select id from ${table} where delete_at <= ${time} order by delete_at limit ${limit}) returning 1`),
    },
    options,
  );
}

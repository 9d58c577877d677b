import { type SQL, sql } from "drizzle-orm";
import { bigint, index, PgDatabase, type PgTable, pgTable, text } from "drizzle-orm/pg-core";
import type { Store } from "../../lease/store.ts";
import { swapReturning } from "./returning.ts";
import { checkDatabase, type Result, sqlStore } from "./store.ts";
import { type DrizzleStoreOptions, dueIndex, parseTableName } from "./table.ts";

export type { DrizzleStoreOptions };

/** The table under a name of your own, for your Drizzle schema. */
export function leasesTable(name?: string): PgTable {
  const table = parseTableName(name);
  return pgTable(
    table,
    {
      id: text("id").primaryKey(),
      rev: text("rev").notNull(),
      state: text("state").notNull(),
      deleteAt: bigint("delete_at", { mode: "number" }),
    },
    ({ deleteAt }) => [index(dueIndex(table)).on(deleteAt)],
  );
}

/** Export it from your Drizzle schema, and `drizzle-kit generate` writes the migration. */
export const leases: PgTable = /* @__PURE__ */ leasesTable();

/** One statement that creates the table, unless it exists. */
export function createTableSql(name?: string): string {
  // The constraint serves as the index, which would be a second statement.
  const table = parseTableName(name);
  return `CREATE TABLE IF NOT EXISTS "${table}" (
  id text PRIMARY KEY,
  rev text NOT NULL,
  state text NOT NULL,
  delete_at bigint,
  UNIQUE (delete_at, id)
);`;
}

// An E string reads the same whatever standard_conforming_strings is set to.
const literal = (value: string): SQL => sql.raw(`E'${value.replace(/['\\]/g, "$&$&")}'`);

/**
 * Keeps rows in one table of a PostgreSQL database.
 *
 * @example
 * import { drizzle } from "drizzle-orm/node-postgres";
 * import { drizzleStore } from "tickguard/drizzle/pg";
 *
 * const store = drizzleStore(drizzle("postgres://localhost/shop"));
 */
export function drizzleStore(db: { execute(query: SQL): PromiseLike<unknown> }, options?: DrizzleStoreOptions): Store {
  checkDatabase(db, PgDatabase, "PostgreSQL");
  // Hyperdrive does not cache a query that names now().
  const now = sql`floor(extract(epoch from now()) * 1000)::bigint`;
  // postgres.js spends a round trip on describing each statement that has parameters, so it gets none.
  const isInline = "$client" in db && "unsafe" in Object(db.$client);
  const asText = isInline ? literal : String;
  async function query(statement: SQL): Promise<Result[]> {
    const result = (await db.execute(isInline ? statement.inlineParams() : statement)) as Result[] | { rows: Result[] };
    return Array.isArray(result) ? result : result.rows;
  }
  return sqlStore(
    {
      entry: "pg",
      faults: {
        "no-table": /^42P01 /,
        "wrong-table": /^(42703|42P10) /,
        credentials: /^(28P01|28000|3D000) |client password must be/,
        denied: /^42501 /,
        "read-only": /^25006 /,
      },
      // Where the default isolation is above READ COMMITTED.
      clash: /^40001 /,
      clock: sql`select ${now} as clock`,
      query,
      text: asText,
      // Not a range, since the database's collation may sort by language.
      idStartsWith: (prefix) => sql`starts_with(id, ${asText(prefix)})`,
      swap: async (change) => (await query(swapReturning(change, now, asText)))[0],
      // FOR UPDATE checks the latest version of each row, and keeps it so.
      deleteDue: (table, time, limit) =>
        query(sql`delete from ${table} where id = any(array(
        select id from ${table} where delete_at <= ${time} order by delete_at limit ${limit} for update skip locked))`),
    },
    options,
  );
}

import { Buffer } from "node:buffer";
import { type SQL, sql } from "drizzle-orm";
import {
  bigint,
  customType,
  index,
  MySqlDatabase,
  type MySqlTable,
  mysqlTable,
  varbinary,
} from "drizzle-orm/mysql-core";
import type { Store } from "../../lease/store.ts";
import { StoreError } from "../../options/errors.ts";
import { type Change, checkDatabase, idInRange, type Result, sqlStore } from "./store.ts";
import { type DrizzleStoreOptions, dueIndex, parseTableName } from "./table.ts";

export type { DrizzleStoreOptions };

/** The table under a name of your own, for your Drizzle schema. */
export function leasesTable(name?: string): MySqlTable {
  const table = parseTableName(name);
  const mediumblob = customType({ dataType: () => "mediumblob" });
  // Bytes, so that no collation ignores case and no character set drops emoji.
  return mysqlTable(
    table,
    {
      id: varbinary("id", { length: 1024 }).primaryKey(),
      rev: varbinary("rev", { length: 255 }).notNull(),
      state: mediumblob("state").notNull(),
      deleteAt: bigint("delete_at", { mode: "number" }),
    },
    ({ deleteAt }) => [index(dueIndex(table)).on(deleteAt)],
  );
}

/** Export it from your Drizzle schema, and `drizzle-kit generate` writes the migration. */
export const leases: MySqlTable = /* @__PURE__ */ leasesTable();

/** One statement that creates the table, unless it exists. */
export function createTableSql(name?: string): string {
  const table = parseTableName(name);
  return `CREATE TABLE IF NOT EXISTS \`${table}\` (
  id varbinary(1024) PRIMARY KEY,
  rev varbinary(255) NOT NULL,
  state mediumblob NOT NULL,
  delete_at bigint,
  INDEX \`${dueIndex(table)}\` (delete_at)
);`;
}

// mysql2 sends bytes as hex, which means the same under every character set and SQL mode.
const bytes = (value: string): Uint8Array => Buffer.from(value);

function write({ table, key, rev, next }: Change, now: SQL): SQL {
  // There is no RETURNING, but the reply to a write carries what last_insert_id() was given.
  const nextRev = sql`if(last_insert_id(${now}), ${bytes(next.rev)}, null)`;
  return rev === undefined
    ? sql`insert into ${table} (id, rev, state, delete_at)
        values (${bytes(key)}, ${nextRev}, ${bytes(next.state)}, ${next.deleteAt})`
    : sql`update ${table} set rev = ${nextRev}, state = ${bytes(next.state)}, delete_at = ${next.deleteAt}
        where id = ${bytes(key)} and rev = ${bytes(rev)}`;
}

/**
 * Keeps rows in one table of a MySQL or MariaDB database, through `mysql2`.
 *
 * @example
 * import { drizzle } from "drizzle-orm/mysql2";
 * import { drizzleStore } from "tickguard/drizzle/mysql";
 *
 * const store = drizzleStore(drizzle("mysql://localhost/shop"));
 */
export function drizzleStore(db: { execute(query: SQL): PromiseLike<unknown> }, options?: DrizzleStoreOptions): Store {
  checkDatabase(db, MySqlDatabase, "MySQL, through mysql2");
  // unix_timestamp(now(3)) goes through local time, which repeats an hour when the clocks go back.
  const now = sql`timestampdiff(microsecond, '1970-01-01 00:00:00', utc_timestamp(3)) div 1000`;
  const execute = async <Reply>(statement: SQL): Promise<Reply> => ((await db.execute(statement)) as [Reply])[0];
  return sqlStore(
    {
      entry: "mysql",
      faults: {
        "no-table": /^ER_NO_SUCH_TABLE /,
        "wrong-table": /^ER_BAD_FIELD_ERROR /,
        credentials: /^ER_(ACCESS_DENIED\w*|DBACCESS_DENIED_ERROR|BAD_DB_ERROR|NO_DB_ERROR) /,
        denied: /^ER_(TABLE|COLUMN)ACCESS_DENIED_ERROR /,
        "read-only": /^ER_(OPTION_PREVENTS_STATEMENT|CANT_EXECUTE_IN_READ_ONLY_TRANSACTION) /,
      },
      clash: /^ER_(DUP_ENTRY|LOCK_DEADLOCK|CHECKREAD) /,
      // Hyperdrive does not cache a query that names now().
      clock: sql`select if(@@autocommit, ${now}, null) as clock, now() as uncached`,
      async query(statement) {
        const results = await execute<Result[]>(statement);
        if (results[0]?.clock !== null) return results;
        const message = "autocommit is off, so nobody else would see a lease. Give drizzleStore a pool that has it on.";
        throw new StoreError(message, { kind: "refused" });
      },
      text: bytes,
      idStartsWith: (prefix) => idInRange(prefix, bytes),
      async swap(change) {
        const { affectedRows, insertId } = await execute<{ affectedRows: number; insertId: unknown }>(
          write(change, now),
        );
        return affectedRows && Number(insertId) ? { ...change.next, clock: insertId } : undefined;
      },
      deleteDue: (table, time, limit) =>
        execute(sql`delete from ${table} where delete_at <= ${time} order by delete_at limit ${limit}`),
    },
    options,
  );
}

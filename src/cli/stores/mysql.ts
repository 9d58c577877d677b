import { drizzle } from "drizzle-orm/mysql2";
import { createPool } from "mysql2/promise";
import { createTableSql, drizzleStore } from "../../stores/drizzle/mysql.ts";
import { type Address, toUrl } from "./address.ts";
import type { Connection, Context } from "./connection.ts";
import { sqlConnection, takeTable } from "./sql.ts";

export async function connect(address: Address, context: Context): Promise<Connection> {
  const table = takeTable(address);
  const pool = createPool(toUrl(address));
  const db = drizzle(pool);
  const store = drizzleStore(db, { table });
  return sqlConnection(
    { table, store, createTableSql, execute: (sql) => db.execute(sql), close: () => pool.end() },
    context,
  );
}

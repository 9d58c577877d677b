import { createPool } from "mysql2/promise";
import { createTableSql, mysqlStore } from "../../stores/mysql.ts";
import { type Address, toUrl } from "./address.ts";
import type { Connection, Context } from "./connection.ts";
import { sqlConnection, takeTable } from "./sql.ts";

export async function connect(address: Address, context: Context): Promise<Connection> {
  const table = takeTable(address);
  const pool = createPool(toUrl(address));
  return sqlConnection(
    {
      table,
      store: mysqlStore(pool, { table }),
      createTableSql,
      deleteSql: `delete from \`${table}\` where id = ?`,
      execute: (text, values) => pool.query(text, values),
      close: () => pool.end(),
    },
    context,
  );
}

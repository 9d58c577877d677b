import type { SQL } from "drizzle-orm";
import { createTableSql, drizzleStore } from "../../stores/drizzle/pg.ts";
import { type Address, toUrl } from "./address.ts";
import { type Connection, type Context, needs, unlessMissing } from "./connection.ts";
import { sqlConnection, takeTable } from "./sql.ts";

interface Database {
  execute(statement: SQL): PromiseLike<unknown>;
  $client: { end(): unknown };
}

async function nodePostgres(connectionString: string): Promise<Database> {
  const { Pool } = (await import("pg")).default;
  const { drizzle } = await import("drizzle-orm/node-postgres");
  // With no listener, an idle connection that breaks would end the process.
  return drizzle(new Pool({ connectionString }).on("error", () => {}));
}

async function postgresJs(url: string): Promise<Database> {
  const postgres = (await import("postgres")).default;
  const { drizzle } = await import("drizzle-orm/postgres-js");
  // It would print notices among our output.
  return drizzle(postgres(url, { onnotice() {} }));
}

export async function connect(address: Address, context: Context): Promise<Connection> {
  const table = takeTable(address);
  const url = toUrl(address);
  const db = (await nodePostgres(url).catch(unlessMissing)) ?? (await postgresJs(url).catch(needs("pg")));
  const store = drizzleStore(db, { table });
  return sqlConnection(
    { table, store, createTableSql, execute: (sql) => db.execute(sql), close: () => db.$client.end() },
    context,
  );
}

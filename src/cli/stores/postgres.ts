import { createTableSql, type PostgresJsClient, type PostgresQueryable, postgresStore } from "../../stores/postgres.ts";
import { type Address, toUrl } from "./address.ts";
import { type Connection, type Context, needs, unlessMissing } from "./connection.ts";
import { sqlConnection, takeTable } from "./sql.ts";

interface Driver {
  client: (PostgresQueryable | PostgresJsClient) & { end(): unknown };
  execute(text: string, values: string[]): PromiseLike<unknown>;
}

async function nodePostgres(connectionString: string): Promise<Driver> {
  const { Pool } = (await import("pg")).default;
  // With no listener, an idle connection that breaks would end the process.
  const client = new Pool({ connectionString }).on("error", () => {});
  return { client, execute: (text, values) => client.query(text, values) };
}

async function postgresJs(url: string): Promise<Driver> {
  const postgres = (await import("postgres")).default;
  // It would print notices among our output.
  const client = postgres(url, { onnotice() {} });
  return { client, execute: (text, values) => client.unsafe(text, values) };
}

export async function connect(address: Address, context: Context): Promise<Connection> {
  const table = takeTable(address);
  const url = toUrl(address);
  const { client, execute } =
    (await nodePostgres(url).catch(unlessMissing)) ?? (await postgresJs(url).catch(needs("pg")));
  return sqlConnection(
    {
      table,
      store: postgresStore(client, { table }),
      createTableSql,
      deleteSql: `delete from "${table}" where id = $1`,
      execute,
      close: () => client.end(),
    },
    context,
  );
}

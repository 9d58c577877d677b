import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ResultSetHeader } from "mysql2";
import { findMySql, startMySql } from "../servers/mysql.ts";
import { findPostgres, startPostgres } from "../servers/postgres.ts";
import type { Address, Backend, Connection, Server } from "./backend.ts";
import { bareSqlRow } from "./bare-rows.ts";

type Open = (address: Address) => Promise<Connection & { createTable(): Promise<unknown> }>;

/** The server's own URL, through the proxy's port. */
export const urlOf = ({ port, detail = "" }: Address): string =>
  Object.assign(new URL(detail), { port: String(port) }).href;

async function withTable(starting: Promise<Server & { url: string }>, open: Open): Promise<Server> {
  const { url, ...server } = await starting;
  const { createTable, close } = await open({ port: server.port, detail: url });
  await createTable();
  await close();
  return { ...server, detail: url };
}

const openPostgres: Open = async (address) => {
  const { Pool } = await import("pg");
  const { createTableSql, postgresStore } = await import("../../src/stores/postgres.ts");
  // One connection each keeps a hundred contenders within the server's limit. One that is cut while idle is replaced.
  const pool = new Pool({ connectionString: urlOf(address), max: 1 }).on("error", () => {});
  return {
    store: postgresStore(pool),
    bareRow: bareSqlRow(
      async (text, values) => (await pool.query(text, values)).rowCount,
      (at) => `$${at}`,
    ),
    createTable: () => pool.query(createTableSql()),
    close: () => pool.end(),
  };
};

const openMySql: Open = async (address) => {
  const { createPool } = await import("mysql2/promise");
  const { createTableSql, mysqlStore } = await import("../../src/stores/mysql.ts");
  const pool = createPool({ uri: urlOf(address), connectionLimit: 1 });
  return {
    store: mysqlStore(pool),
    bareRow: bareSqlRow(
      async (text, values) => (await pool.query<ResultSetHeader>(text, values))[0].affectedRows,
      () => "?",
    ),
    createTable: () => pool.query(createTableSql()),
    close: () => pool.end(),
  };
};

const openSqlite: Open = async ({ detail = "" }) => {
  const { createClient } = await import("@libsql/client");
  const { createTableSql, sqliteStore } = await import("../../src/stores/sqlite.ts");
  const client = createClient({ url: detail, timeout: 1000 });
  return {
    store: sqliteStore(client),
    createTable: () => client.executeMultiple(`PRAGMA journal_mode = WAL; ${createTableSql()}`),
    close: () => client.close(),
  };
};

async function makeFile(): Promise<Server & { url: string }> {
  const folder = await mkdtemp(join(tmpdir(), "tickguard-sqlite-"));
  return {
    port: 0,
    url: `file:${join(folder, "leases.db")}`,
    stop: () => rm(folder, { recursive: true, force: true }),
  };
}

export const postgres: Backend = {
  name: "PostgreSQL",
  protocol: "tcp",
  find: findPostgres,
  start: () => withTable(startPostgres(), openPostgres),
  connect: openPostgres,
};

export const mySql: Backend = {
  name: "MySQL",
  protocol: "tcp",
  find: findMySql,
  start: () => withTable(startMySql(), openMySql),
  connect: openMySql,
};

export const sqlite: Backend = {
  name: "SQLite",
  protocol: "file",
  start: () => withTable(makeFile(), openSqlite),
  connect: openSqlite,
};

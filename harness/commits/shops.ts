// The databases that can commit with a tick. Each client is imported when it is needed, since workers restart often.

import type { Store } from "../../src/index.ts";
import type { Address, Backend } from "../processes/backend.ts";
import { mongoClientAt, mongoDb } from "../processes/backends.ts";
import { mySql, postgres, urlOf } from "../processes/sql-backends.ts";

/** A store, and beside it a table of numbered invoices that has no unique key. */
export interface Till {
  store: Store;
  createTable(): Promise<unknown>;
  /** Inserts an invoice in a transaction, and gives that to `then`. It commits unless `then` throws. */
  addInvoice(number: number, then: (transaction: unknown) => Promise<void>): Promise<unknown>;
  invoices(): Promise<number[]>;
  close(): Promise<unknown>;
}

export interface Shop {
  backend: Backend;
  open(address: Address): Promise<Till>;
}

const CREATE_TABLE = "create table invoices (number integer)";

// A connection that is cut also fails its queries, and those report it.
const ignore = (): void => {};

async function openPostgres(address: Address): Promise<Till> {
  const { Pool } = await import("pg");
  const { postgresStore } = await import("../../src/stores/postgres.ts");
  const pool = new Pool({ connectionString: urlOf(address), max: 3 });
  pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  return {
    store: postgresStore(pool),
    createTable: () => pool.query(CREATE_TABLE),
    async addInvoice(number, then) {
      const client = await pool.connect();
      try {
        await client.query("begin");
        await client.query("insert into invoices values ($1)", [number]);
        await then(client);
        await client.query("commit");
        client.release();
      } catch (error) {
        // Closing the connection rolls back.
        client.release(true);
        throw error;
      }
    },
    invoices: async () => (await pool.query("select number from invoices")).rows.map(({ number }) => number),
    close: () => pool.end(),
  };
}

async function openMySql(address: Address): Promise<Till> {
  const { createPool } = await import("mysql2/promise");
  const { mysqlStore } = await import("../../src/stores/mysql.ts");
  const pool = createPool({ uri: urlOf(address), connectionLimit: 3 });
  return {
    store: mysqlStore(pool),
    createTable: () => pool.query(CREATE_TABLE),
    async addInvoice(number, then) {
      const connection = await pool.getConnection();
      try {
        await connection.beginTransaction();
        await connection.query("insert into invoices values (?)", [number]);
        await then(connection);
        await connection.commit();
        connection.release();
      } catch (error) {
        connection.destroy();
        throw error;
      }
    },
    async invoices() {
      const [rows] = await pool.query("select number from invoices");
      return (rows as { number: number }[]).map(({ number }) => number);
    },
    close: () => pool.end(),
  };
}

async function openMongoDb(address: Address): Promise<Till> {
  const { mongoDbStore } = await import("../../src/stores/mongodb/index.ts");
  const client = await mongoClientAt(address);
  const invoices = client.db().collection<{ number: number }>("invoices");
  return {
    store: mongoDbStore(client.db().collection("leases")),
    async createTable() {
      // A dead client's transaction holds its documents for this long, which by default is a minute.
      await client.db("admin").command({ setParameter: 1, transactionLifetimeLimitSeconds: 3 });
      await client.db().createCollection("invoices");
    },
    addInvoice: (number, then) =>
      client.withSession((session) =>
        session.withTransaction(async () => {
          await invoices.insertOne({ number }, { session });
          await then(session);
        }),
      ),
    invoices: async () => (await invoices.find().toArray()).map(({ number }) => number),
    close: () => client.close(),
  };
}

export const shops: Shop[] = [
  { backend: postgres, open: openPostgres },
  { backend: mySql, open: openMySql },
  { backend: mongoDb, open: openMongoDb },
];

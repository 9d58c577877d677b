import { drizzle as overMySql } from "drizzle-orm/mysql2";
import { drizzle as overPg } from "drizzle-orm/node-postgres";
import { createPool } from "mysql2/promise";
import { Pool } from "pg";
import { type Shop, shops } from "../../harness/commits/shops.ts";
import { startProxy } from "../../harness/processes/backend.ts";
import { mySql, postgres, urlOf } from "../../harness/processes/sql-backends.ts";
import { deliverThrough } from "../../harness/processes/subject.ts";
import { createGuard, type Job, type Store } from "../../src/index.ts";
import { drizzleStore as drizzleOnMySql } from "../../src/stores/drizzle/mysql.ts";
import { drizzleStore as drizzleOnPg } from "../../src/stores/drizzle/pg.ts";
import { mysqlStore } from "../../src/stores/mysql.ts";
import { postgresStore } from "../../src/stores/postgres.ts";
import { expectReport, FULL_HISTORY_RUNS, interleave, median, noWork, repeat, ticker } from "../measure.ts";
import { type Cell, table } from "../report.ts";

const SAMPLES = { rounds: 2000, warmUp: 300 };
const PAGES = 10;

/** Counts on the wire what a job that inserts a row in a transaction costs, with and without the record in it. */
async function tripsOn({ backend, open }: Shop): Promise<Cell[]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await backend.start(), ({ stop }) => stop());
  let trips = 0;
  const proxy = await startProxy(backend, server, () => void trips++);
  stack.defer(proxy.stop);
  const till = await open({ port: proxy.port, detail: server.detail });
  stack.defer(async () => void (await till.close()));
  await till.createTable();

  const guard = createGuard({ store: till.store });
  const nextTick = ticker();
  async function count(job: Job<unknown>): Promise<number> {
    const run = () => guard.run({ name: "billing", tick: nextTick() }, job);
    await repeat(FULL_HISTORY_RUNS, run);
    trips = 0;
    await run();
    return trips;
  }
  const plain = await count(() => till.addInvoice(0, noWork));
  const committed = await count((run) => till.addInvoice(0, run.commit));
  const pages = await count(() => repeat(PAGES, (page) => till.addInvoice(page, noWork)));
  const saved = await count((run) => repeat(PAGES, (page) => till.addInvoice(page, (tx) => run.save(page, tx))));
  return [backend.name, plain, committed, (saved - pages) / PAGES];
}

/** Each gives the store with no ORM and the Drizzle one, on one connection. */
const PAIRS = [
  {
    backend: postgres,
    open(url: string) {
      const pool = new Pool({ connectionString: url, max: 1 });
      return { stores: [postgresStore(pool), drizzleOnPg(overPg(pool))], close: () => pool.end() };
    },
  },
  {
    backend: mySql,
    open(url: string) {
      const pool = createPool({ uri: url, connectionLimit: 1 });
      return { stores: [mysqlStore(pool), drizzleOnMySql(overMySql(pool))], close: () => pool.end() };
    },
  },
];

function runOn(store: Store, at: number): () => Promise<void> {
  const deliver = deliverThrough(store, { name: `job-${at}`, leaseMs: 600_000 });
  const nextTick = ticker();
  return () => expectReport("confirmed", deliver(nextTick(), noWork));
}

async function timesOn({ backend, open }: (typeof PAIRS)[number]): Promise<Cell[]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await backend.start(), ({ stop }) => stop());
  const { stores } = stack.adopt(open(urlOf(server)), ({ close }) => close());
  const [plain = NaN, drizzle = NaN] = (await interleave(stores.map(runOn), SAMPLES)).map(median);
  return [backend.name, plain.toFixed(2), drizzle.toFixed(2), (plain / drizzle).toFixed(2)];
}

export async function commit(): Promise<string> {
  const trips: Cell[][] = [];
  for (const shop of shops) trips.push(await tripsOn(shop));
  const times: Cell[][] = [];
  for (const pair of PAIRS) times.push(await timesOn(pair));
  return [
    table(["Round trips", "A run with one transaction", "With `commit`", "Added by each `save`"], trips),
    table(["A run on loopback, median ms", "No ORM", "Drizzle", "Ratio"], times),
  ].join("\n\n");
}

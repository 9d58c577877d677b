// What the SQL stores share. Each call is one statement on any connection, and is raw SQL, which
// Drizzle neither caches nor sends to a replica.

import { type DrizzleEntityClass, is, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import { exactly, type NextRow, PAGE_SIZE, type Row, type Snapshot, type Store } from "../../lease/store.ts";
import { MINUTE } from "../../options/duration.ts";
import { ConfigError } from "../../options/errors.ts";
import { driverError, explain, type Faults, signature } from "./explain.ts";
import { type DrizzleStoreOptions, tableFrom } from "./table.ts";

/** Drivers differ in how they give numbers and bytes. Where there is no row, its columns are null. */
export interface Result {
  id?: unknown;
  rev: unknown;
  state: unknown;
  clock: unknown;
  due?: unknown;
  oldest?: unknown;
}

export interface Change {
  table: SQLWrapper;
  key: string;
  rev: string | undefined;
  next: Row & { deleteAt: number | null };
}

export interface Dialect {
  entry: "pg" | "mysql" | "sqlite";
  faults: Faults;
  /** The errors with which the database turns down a write because of a rival's. */
  clash?: RegExp;
  /** Selects one row, whose `clock` is the database's time in epoch milliseconds. */
  clock: SQL;
  query(statement: SQL): Promise<Result[]>;
  /** Makes text fit to go into a statement. */
  text(value: string): unknown;
  idStartsWith(prefix: string): SQL;
  /** Gives the current row, or nothing if it takes a read to learn it. */
  swap(change: Change): Promise<Result | undefined>;
  /** Must judge each row as it stands when it is deleted, since it may just have been renewed. */
  deleteDue(table: SQLWrapper, now: number, limit: number): Promise<unknown>;
}

const SWEEP_SIZE = 100;
// Waiting lets due rows gather, so that one statement serves many.
const SWEEP_DELAY_MS = 60 * MINUTE;

export function checkDatabase(db: unknown, type: DrizzleEntityClass<unknown>, expected: string): void {
  // withReplicas() gives a plain object.
  const primary: unknown = (db as { $primary?: unknown } | undefined)?.$primary ?? db;
  if (!is(primary, type)) throw new ConfigError(`This drizzleStore needs what drizzle() gives for ${expected}.`);
  if ("rollback" in Object(primary))
    throw new ConfigError("drizzleStore needs the database, not a transaction, in which nobody else sees a lease.");
}

/** For keys that sort by byte. They are ASCII, and none holds its last character. */
export const idInRange = (prefix: string, text: Dialect["text"]): SQL =>
  sql`id >= ${text(prefix)} and id < ${text(`${prefix}\x7f`)}`;

const toRow = ({ rev, state }: Result): Row => ({ rev: String(rev), state: String(state) });

const toSnapshot = (result: Result): Snapshot => ({
  row: result.rev === null ? undefined : toRow(result),
  time: exactly(Number(result.clock)),
});

export function sqlStore(dialect: Dialect, options: DrizzleStoreOptions | undefined): Store {
  const { name, table } = tableFrom(options);
  const { clock, text } = dialect;
  let isSweepDue = false;
  let noSweepUntil = 0;

  const fail = (error: unknown): never => {
    throw explain(error, name, dialect.entry, dialect.faults);
  };
  // Joined to the clock's row, a query gives the time even when it finds nothing.
  const withClock = (statement: SQL) => dialect.query(statement).catch(fail) as Promise<[Result, ...Result[]]>;

  async function select(key: string): Promise<Result> {
    const [result] = await withClock(
      sql`select c.clock, t.rev, t.state, t.delete_at as due, (select min(delete_at) from ${table}) as oldest
        from (${clock}) c left join ${table} t on t.id = ${text(key)}`,
    );
    return result;
  }

  async function write(change: Change): Promise<Result> {
    const result = await dialect.swap(change).catch(async (error) => {
      if (!dialect.clash?.test(signature(driverError(error)))) fail(error);
      // A lost race is an answer. As an error it would be resent with backoff, until it passed for an outage.
      const current = await select(change.key);
      return toSnapshot(current).row?.rev === change.rev ? fail(error) : current;
    });
    return result ?? select(change.key);
  }

  async function sweep(now: number): Promise<void> {
    isSweepDue = false;
    // A failed clean-up must not fail a run, nor cost each run a statement.
    await dialect.deleteDue(table, now, SWEEP_SIZE).catch(() => {
      noSweepUntil = now + SWEEP_DELAY_MS;
    });
  }

  return {
    async read(key) {
      const result = await select(key);
      const now = Number(result.clock);
      const oldest = Number(result.oldest ?? Infinity);
      // The caller's own row is no reason, since the swap will renew it.
      isSweepDue = now >= noSweepUntil && oldest + SWEEP_DELAY_MS <= now && oldest !== Number(result.due ?? NaN);
      return toSnapshot(result);
    },

    async swap(key, rev, { deleteAt, ...row }: NextRow) {
      const next = { ...row, deleteAt: deleteAt === undefined ? null : Math.ceil(deleteAt) };
      const snapshot = toSnapshot(await write({ table, key, rev, next }));
      if (isSweepDue && snapshot.row?.rev === next.rev) await sweep(snapshot.time.earliest);
      return snapshot;
    },

    async list(prefix, cursor = "") {
      const results = await withClock(
        sql`select c.clock, t.id, t.rev, t.state from (${clock}) c left join (
          select id, rev, state from ${table} where ${dialect.idStartsWith(prefix)} and id > ${text(cursor)}
          order by id limit ${sql.raw(String(PAGE_SIZE))}
        ) t on 1 = 1 order by t.id`,
      );
      const rows = results.flatMap((result) =>
        result.id === null ? [] : { key: String(result.id), ...toRow(result) },
      );
      return { rows, cursor: rows[PAGE_SIZE - 1]?.key, time: toSnapshot(results[0]).time };
    },
  };
}

import { type Statement, sql } from "./statement.ts";
import type { Change } from "./store.ts";

/**
 * A swap for databases with RETURNING. A loser writes the row back as it is, and so is given the
 * latest one. A SELECT beside the write would not do: Postgres serves that from a snapshot that may
 * be older than the winner's commit.
 */
export function swapReturning(table: Statement, change: Change, now: Statement): Statement {
  const { key, rev, next } = change;
  const returning = sql`returning rev, state, ${now} as clock`;
  if (rev !== undefined) return sql`${replaceOrKeep(table, { key, rev, next })} ${returning}`;
  return sql`insert into ${table} as t (id, rev, state, delete_at)
    values (${key}, ${next.rev}, ${next.state}, ${next.deleteAt})
    on conflict (id) do update set rev = t.rev ${returning}`;
}

/** Ends in its WHERE clause. */
export const replaceOrKeep = (table: Statement, { key, rev, next }: Change<string>): Statement =>
  sql`update ${table} set
    rev = case when rev = ${rev} then ${next.rev} else rev end,
    state = case when rev = ${rev} then ${next.state} else state end,
    delete_at = case when rev = ${rev} then ${next.deleteAt} else delete_at end
    where id = ${key}`;

import { StoreError } from "../../options/errors.ts";

export type Fault = "no-table" | "wrong-table" | "credentials" | "denied" | "read-only";

/** For each fault that no retry can mend, what the driver's code or message looks like. */
export type Faults = Record<Fault, RegExp>;

/** Drizzle wraps the driver's error in one that quotes the query and its parameters. */
export const driverError = (thrown: unknown): unknown =>
  thrown instanceof Error && thrown.cause && /^Failed (query|to run the query)/.test(thrown.message)
    ? thrown.cause
    : thrown;

/** The driver's code, a space, and its message. */
export const signature = (error: unknown): string =>
  error instanceof Error ? `${"code" in error ? error.code : ""} ${error.message}` : "";

export function explain(thrown: unknown, table: string, entry: string, faults: Faults): unknown {
  const cause = driverError(thrown);
  const definition = `leasesTable("${table}") from "tickguard/drizzle/${entry}"`;
  const advice: Record<Fault, string> = {
    "no-table": `The table "${table}" does not exist. Export ${definition} in your schema and migrate with drizzle-kit, or run the SQL that createTableSql("${table}") gives.`,
    "wrong-table": `The table "${table}" lacks tickguard's columns or primary key. Use another table, made from ${definition}.`,
    credentials: "The database refused the connection. Check the user, the password and the database's name.",
    denied: `Access to the table "${table}" was denied. Grant SELECT, INSERT, UPDATE and DELETE on it.`,
    "read-only": "The database is read-only. Connect to the primary, as a user who may write.",
  };
  const fault = (Object.keys(faults) as Fault[]).find((each) => faults[each].test(signature(cause)));
  if (!fault) return cause;
  // A primary is read-only for a moment during a failover, so that fault is retried.
  return new StoreError(advice[fault], { kind: fault === "read-only" ? "unavailable" : "refused", cause });
}

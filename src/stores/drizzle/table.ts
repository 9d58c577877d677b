import { getTableName, is, type SQLWrapper, sql, Table } from "drizzle-orm";
import { invalid } from "../../options/errors.ts";
import { type Parser, parseOptions } from "../../options/parse-options.ts";

export const DEFAULT_TABLE = "tickguard_leases";

export interface DrizzleStoreOptions {
  /** What `leasesTable(name)` gave, or its name. By default `tickguard_leases`. */
  table?: Table | string | undefined;
}

/** The name goes into SQL as text. With the suffix of its index, it fits the 63 bytes of Postgres. */
export function parseTableName(value: unknown = DEFAULT_TABLE): string {
  const name = typeof value === "string" ? value.trim() : "";
  if (/^[\w-]{1,59}$/.test(name)) return name;
  throw invalid("The table's name", value, `1 to 59 letters, digits, "_" or "-", such as "${DEFAULT_TABLE}"`);
}

/** The index that finds the rows to clean up. */
export const dueIndex = (table: string): string => `${table}_due`;

export interface NamedTable {
  name: string;
  table: SQLWrapper;
}

const parseTable: Parser<NamedTable> = (value) => {
  if (is(value, Table)) return { name: getTableName(value), table: value };
  const name = parseTableName(value);
  return { name, table: sql.identifier(name) };
};

export function tableFrom(options: DrizzleStoreOptions = {}): NamedTable {
  // A bare name or table would otherwise pass for no options, and the default table be used.
  if (typeof options !== "object" || is(options, Table))
    throw invalid("The second argument of drizzleStore", options, "options, such as { table }");
  return parseOptions({ table: parseTable }, options, ["table"]).table;
}

import { invalid } from "../../options/errors.ts";
import { type Parser, parseOptions } from "../../options/parse-options.ts";
import { raw, type Statement } from "./statement.ts";

export const DEFAULT_TABLE = "tickguard_leases";

export interface SqlStoreOptions {
  /** By default `tickguard_leases`. */
  table?: string | undefined;
}

export interface Table {
  name: string;
  schema?: string | undefined;
}

/** The name goes into SQL as text. With the suffix of its index, it fits the 63 bytes of Postgres. */
export function parseTableName(value: unknown = DEFAULT_TABLE): string {
  const name = typeof value === "string" ? value.trim() : "";
  if (/^[\w-]{1,59}$/.test(name)) return name;
  throw invalid("The table's name", value, `1 to 59 letters, digits, "_" or "-", such as "${DEFAULT_TABLE}"`);
}

/** The index that finds the rows to clean up. */
export const dueIndex = (table: string): string => `${table}_due`;

export function quoteTable({ schema, name }: Table, mark = '"'): Statement {
  const names = schema === undefined ? [name] : [schema, name];
  return raw(names.map((each) => mark + each.replaceAll(mark, mark + mark) + mark).join("."));
}

export const notOptions = (maker: string, value: unknown): Error =>
  invalid(`The second argument of ${maker}`, value, "options, such as { table }");

const tableNamed: Parser<Table> = (value) => ({ name: parseTableName(value) });

export function tableFrom(maker: string, options: unknown = {}, parseTable = tableNamed): Table {
  // A bare name would otherwise pass for no options, and the default table be used.
  if (typeof options !== "object") throw notOptions(maker, options);
  return parseOptions({ table: parseTable }, options, ["table"]).table;
}

import { limitFor } from "../keys/rows.ts";
import type { Parsed } from "../options/parse-options.ts";
import type { Kind } from "../store/keys.ts";
import { DEFAULT_NAMESPACE, type STORE_OPTIONS } from "../store/options.ts";
import { inTurn, readInTurn } from "../store/queue.ts";
import { PAGE_SIZE, type Snapshot, type StoreTime } from "../store/store.ts";

export type AdminSettings = Parsed<typeof STORE_OPTIONS, "store">;

export const readRow = (settings: AdminSettings, key: string): Promise<Snapshot> =>
  readInTurn(settings.store, key, limitFor(settings));

/** A row, and the name and key that it is stored under. */
export interface NamedRow {
  name: string;
  key?: string | undefined;
  rowKey: string;
  state: string | undefined;
}

/** One kind of row, and how to show it. A row for which `describe` gives nothing is left out. */
export interface Listing<T> {
  kind: Kind;
  /** Only the tenants of this name. No prefix gives its own row too, without the names that merely start alike. */
  tenantsOf?: string | undefined;
  describe(row: NamedRow, time: StoreTime): T | undefined | Promise<T | undefined>;
}

export interface ListedPage<T> {
  /** By the key of their row. */
  items: Map<string, T>;
  /** How many rows the store gave, shown or not. */
  rowCount: number;
  cursor: string | undefined;
  time: StoreTime;
}

function unescapePart(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    // Not a key that tickguard wrote. Its row is still shown.
    return part;
  }
}

// Redis looks at this many keys in a few milliseconds, and DynamoDB stops at 1 MB.
const MAX_SCAN_COUNT = 10_000;

/** Where the rows lie thinly among others, such as freed locks, the next scan looks at enough keys to fill a page. */
function nextScanCount(scanCount: number, found: number): number {
  const enough = Math.round((scanCount * PAGE_SIZE) / Math.max(1, found));
  return Math.min(MAX_SCAN_COUNT, Math.max(PAGE_SIZE, enough));
}

/** A listing's cursor is the store's own, after the size of the next scan. */
function splitCursor(cursor: string | undefined): { scanCount: number; from: string | undefined } {
  const [, scanCount = PAGE_SIZE, from = cursor] = /^(\d{1,5}) (.*)$/s.exec(cursor ?? "") ?? [];
  return { scanCount: Number(scanCount), from };
}

/** One call to list the store, whatever it holds. */
export async function readPage<T>(
  settings: AdminSettings,
  { kind, tenantsOf, describe }: Listing<T>,
  cursor?: string,
): Promise<ListedPage<T>> {
  const { store, namespace = DEFAULT_NAMESPACE } = settings;
  const prefix = [namespace, kind, ...(tenantsOf ? [tenantsOf] : []), ""].map(encodeURIComponent).join("/");
  const { scanCount, from } = splitCursor(cursor);
  const page = await inTurn(store, prefix, limitFor(settings), (send) =>
    send((signal) => store.list(prefix, from, { signal, scanCount })),
  );
  const described = await Promise.all(
    page.rows.map(({ key: rowKey, state }) => {
      const [, , name = "", ...rest] = rowKey.split("/").map(unescapePart);
      return describe({ name, key: rest.join("/") || undefined, rowKey, state }, page.time);
    }),
  );
  const items = new Map<string, T>();
  for (const [at, { key }] of page.rows.entries()) {
    const item = described[at];
    if (item) items.set(key, item);
  }
  const rowCount = page.rows.length;
  const next = page.cursor === undefined ? undefined : `${nextScanCount(scanCount, rowCount)} ${page.cursor}`;
  return { items, rowCount, cursor: next, time: page.time };
}

/** Every page, less the rows that the store has given before. */
export async function* readPages<T>(
  settings: AdminSettings,
  listing: Listing<T>,
  from?: string,
): AsyncGenerator<ListedPage<T>> {
  const seen = new Set<string>();
  let cursor = from;
  do {
    const page = await readPage(settings, listing, cursor);
    for (const rowKey of page.items.keys()) {
      if (seen.has(rowKey)) page.items.delete(rowKey);
      seen.add(rowKey);
    }
    yield page;
    cursor = page.cursor;
  } while (cursor !== undefined);
}

export async function* readAll<T>(settings: AdminSettings, listing: Listing<T>): AsyncGenerator<T> {
  for await (const { items } of readPages(settings, listing)) yield* items.values();
}

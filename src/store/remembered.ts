// The rows that this process last saw, so that its next change need not read first. It is plain data, so no
// call waits for another. Nothing here has to be right: a swap on a row that has changed writes nothing.

import { MINUTE } from "../options/duration.ts";
import type { Host } from "./host.ts";
import { originOf } from "./origin.ts";
import type { Row, RowStore } from "./store.ts";
import { type ClockReading, hasKeptTime } from "./store-clock.ts";

export interface Reply {
  row: Row | undefined;
  clock: ClockReading;
  /** The row's state, as that format reads it. */
  decoded?: { format: unknown; state: unknown } | undefined;
}

interface Remembered extends Reply {
  /** Whether this process wrote the row. */
  isOwn: boolean;
  /** How many more calls have to find the row as this process left it, before one guesses. */
  doubt: number;
}

interface Memory {
  /** The least recently seen comes first. */
  rows: Map<string, Remembered>;
  characters: number;
  /** From the store's last reply, unless an operation has failed since. */
  clock: ClockReading | undefined;
  /** Whether the last key that was new to this process had no row. */
  areNewKeysFree: boolean;
}

export const MAX_REMEMBERED_ROWS = 1000;
export const MAX_REMEMBERED_CHARACTERS = 2_000_000;
// Enough for an hourly job. Over a longer time the clocks would drift too far apart.
const MAX_AGE_MS = 120 * MINUTE;
// A wrong guess is billed as a write. Of instances that share a job's ticks, one seldom wins this many in a row.
const DOUBT_AFTER_RIVAL = 8;

const memories = new WeakMap<RowStore, Memory>();

function memoryOf(view: RowStore): Memory {
  const store = originOf(view);
  let memory = memories.get(store);
  if (!memory) {
    memory = { rows: new Map(), characters: 0, clock: undefined, areNewKeysFree: true };
    memories.set(store, memory);
  }
  return memory;
}

function forget(memory: Memory, key: string): void {
  memory.characters -= memory.rows.get(key)?.row?.state.length ?? 0;
  memory.rows.delete(key);
}

export interface Occasion {
  /** The reply shows the write that its request made. */
  wrote: boolean;
  /** It is the first reply of its call. */
  isFirst: boolean;
  /** The call got the row from a listing, as the next one most likely will. */
  wasListed: boolean;
}

function judge(before: Remembered | undefined, { row }: Reply, { wrote, isFirst }: Occasion) {
  if (!before || wrote) return { isOwn: wrote, doubt: before?.doubt ?? 0 };
  const { isOwn, doubt } = before;
  // A row that has gone was most likely cleaned up.
  if (before.row?.rev !== row?.rev) return { isOwn: false, doubt: row ? DOUBT_AFTER_RIVAL : doubt };
  return { isOwn, doubt: isOwn && isFirst ? Math.max(0, doubt - 1) : doubt };
}

export function remember(store: RowStore, key: string, reply: Reply, occasion: Occasion): void {
  const memory = memoryOf(store);
  const { rows } = memory;
  const { row, clock } = reply;
  const before = rows.get(key);
  if (!before && occasion.isFirst) memory.areNewKeysFree = occasion.wrote || !row;
  memory.clock = clock;
  // A wake-up of many keys would keep their rows alive for the collector to copy, and no call guesses those.
  if (!before && occasion.wasListed) return;

  forget(memory, key);
  const { isOwn, doubt } = judge(before, reply, occasion);
  if (row && before?.row?.state === row.state) reply.decoded ??= before.decoded;
  rows.set(key, { row, clock, decoded: reply.decoded, isOwn, doubt });
  memory.characters += row?.state.length ?? 0;
  while (rows.size > MAX_REMEMBERED_ROWS || memory.characters > MAX_REMEMBERED_CHARACTERS) {
    forget(memory, rows.keys().next().value as string);
  }
}

/** A write to a store that is down may land later, as a lease that nobody holds. So calls read until it answers. */
export function noteFailure(store: RowStore): void {
  memoryOf(store).clock = undefined;
}

function likelyReply({ rows, clock, areNewKeysFree }: Memory, key: string, mayBeNew: boolean): Reply | undefined {
  if (!clock) return undefined;
  const remembered = rows.get(key);
  if (remembered) return remembered.isOwn && remembered.doubt === 0 ? remembered : undefined;
  return mayBeNew && areNewKeysFree ? { row: undefined, clock } : undefined;
}

/** What a read would most likely give, if that is worth a guess. With `mayBeNew`, an unknown key has no row. */
export function recall(host: Host, store: RowStore, key: string, mayBeNew: boolean): Reply | undefined {
  const reply = likelyReply(memoryOf(store), key, mayBeNew);
  if (!reply || host.now() - reply.clock.at > MAX_AGE_MS) return undefined;
  return hasKeptTime(host, reply.clock) ? reply : undefined;
}

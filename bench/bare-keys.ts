// The least that running due keys can cost on a store: they are listed, and each is swapped twice in full batches.
// No row is decoded or encoded, no rule is applied, and nothing has a lease, a timer or a time limit.

import type { KeyStore, Swap } from "../dist/index.js";
import { DAY, MINUTE } from "../src/options/duration.ts";
import { MAX_BATCH_ROWS } from "../src/store/batches/split.ts";
import { randomId } from "../src/store/random-id.ts";

const PAGE = 1000;

export interface BareRound {
  group: string;
  now: number;
  areTimers: boolean;
  onRun(): void;
}

/** Gives the swaps that follow these. */
async function swapAll(keys: KeyStore, swaps: Swap[], marks: { wakeAt?: number; deleteAt?: number }): Promise<Swap[]> {
  const sent = swaps.map(({ key, rev, next }) => ({
    key,
    rev,
    next: { rev: randomId(), state: next.state, ...marks },
  }));
  const replies = (await keys.swapMany?.(sent)) ?? "unsupported";
  const isMade = replies !== "unsupported" && sent.every(({ next }, at) => replies[at]?.row?.rev === next.rev);
  if (!isMade) throw new Error("A bare swap was not made.");
  return sent.map(({ key, next }) => ({ key, rev: next.rev, next }));
}

export async function runBare(keys: KeyStore, { group, now, areTimers, onRun }: BareRound): Promise<void> {
  async function run(listed: Swap[]): Promise<void> {
    const claimed = await swapAll(keys, listed, { wakeAt: now + 15 * MINUTE });
    for (const _ of claimed) onRun();
    await swapAll(keys, claimed, areTimers ? { deleteAt: now + 7 * DAY } : { wakeAt: now + MINUTE });
  }

  const batches: Promise<void>[] = [];
  let cursor: string | undefined;
  do {
    const page = await keys.listDue(group, now, { cursor, limit: PAGE });
    const listed = page.entries.flatMap(({ key, row }) => (row ? { key, rev: row.rev, next: row } : []));
    while (listed.length > 0) batches.push(run(listed.splice(0, MAX_BATCH_ROWS)));
    cursor = page.cursor;
  } while (cursor !== undefined);
  await Promise.all(batches);
}

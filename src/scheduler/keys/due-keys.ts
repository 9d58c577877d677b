// Pages through the keys of a job that are due. The index is only a hint: each key's row decides.

import { askIndex, type DynamicJob, groupOfJob } from "../../keys/rows.ts";
import { hostOf } from "../../store/host.ts";
import type { IndexEntry } from "../../store/key-store.ts";
import { type ClockReading, momentOn, readClock } from "../../store/store-clock.ts";

export interface DuePage {
  /** Shuffled, so that replicas seldom try the same key at once. */
  entries: IndexEntry[];
  clock: ClockReading;
  /** The earliest `wakeAt` on the page that has not come. */
  comingAt: number;
}

export interface DueQuery {
  until: number;
  /** How much further to look, for `comingAt`. */
  aheadMs: number;
  limit: number;
}

/** `seed` is any random text. The order need only differ between processes. */
function shuffled<T>(items: T[], seed: string): T[] {
  const result: T[] = [];
  let value = [...seed].reduce((sum, character) => Math.imul(sum, 31) + character.charCodeAt(0), 0);
  for (const item of items) {
    value = Math.imul(value, 1_664_525) + 1_013_904_223;
    // It takes any place so far, and what was there goes to the end.
    const at = Math.floor(((value >>> 0) / 2 ** 32) * (result.length + 1));
    result.push(result[at] ?? item);
    result[at] = item;
  }
  return result;
}

export async function* dueKeys(job: DynamicJob, { until, aheadMs, limit }: DueQuery): AsyncGenerator<DuePage> {
  const host = hostOf(job.store);
  let cursor: string | undefined;
  do {
    const query = { cursor, limit };
    const { page, clock } = await askIndex(job, async (keys, signal) => {
      const sent = momentOn(host);
      const reply = await keys.listDue(groupOfJob(job), Math.floor(until + aheadMs), { ...query, signal });
      return { page: reply, clock: readClock(host, reply.time, sent) };
    });
    const now = Math.max(until, page.time.earliest);
    const due = page.entries.filter(({ wakeAt = 0 }) => wakeAt <= now);
    const comingAt = page.entries.reduce(
      (first, { wakeAt = 0 }) => (wakeAt > now ? Math.min(first, wakeAt) : first),
      Infinity,
    );
    yield { entries: shuffled(due, host.randomId()), clock, comingAt };
    cursor = due.length === 0 && comingAt < Infinity ? undefined : page.cursor;
  } while (cursor !== undefined);
}

// Reads what a dynamic job's index says of all of its keys. That costs the same for ten keys as for a million.

import { type JobState, NEW_JOB } from "../engine/state.ts";
import { hasLostTicks } from "../engine/trouble.ts";
import type { KeysSummary } from "../health/keys.ts";
import { MAX_COUNTED_KEYS } from "../health/keys.ts";
import { failingTick } from "../health/trouble.ts";
import { StoreError } from "../options/errors.ts";
import type { IndexEntry } from "../store/key-store.ts";
import type { StoreTime } from "../store/store.ts";
import { isFailing, keyFormat, LAST_MOMENT, resentSince } from "./format.ts";
import { askIndex, askKeyRow, type DynamicJob, groupOfJob, keyInRow } from "./rows.ts";

// Where the index has no rows, each costs a call.
const SAMPLE_SIZE = 5;
const LARGE_SAMPLE_SIZE = 100;

/** Whether a job in this state would raise an alert. */
export const isAlarming = (state: JobState, time: StoreTime): boolean =>
  state.lease?.hasOverrun === true || failingTick(state, time) !== undefined;

/** Stops once it has more than are counted. `listedAt` is the time of the first page. */
async function listAttention(job: DynamicJob): Promise<{ failing: IndexEntry[]; listedAt: number }> {
  let listedAt = Infinity;
  const entries = new Map<string, IndexEntry>();
  let cursor: string | undefined;
  do {
    const query = { cursor, limit: Math.min(MAX_COUNTED_KEYS, MAX_COUNTED_KEYS + 1 - entries.size) };
    const page = await askIndex(job, (keys, signal) => keys.listAttention(groupOfJob(job), { ...query, signal }));
    for (const entry of page.entries) entries.set(entry.key, entry);
    listedAt = Math.min(listedAt, page.time.earliest);
    cursor = page.cursor;
  } while (cursor !== undefined && entries.size <= MAX_COUNTED_KEYS);
  return { failing: [...entries.values()], listedAt };
}

/** A row that cannot be read is still counted, and must not keep the job's alerts from being sent. */
async function stateOf(job: DynamicJob, { key, row }: IndexEntry): Promise<JobState> {
  try {
    if (row) return keyFormat.decode(row.state, key);
    return await askKeyRow(job, keyInRow(key), (state) => state);
  } catch (error) {
    if (error instanceof StoreError && error.kind === "unreadable") return NEW_JOB;
    throw error;
  }
}

interface Index {
  wakeAts: (number | undefined)[];
  time: StoreTime;
  failing: IndexEntry[];
  listedAt: number;
}

/** `states` are those of `sample`. */
function summarize({ wakeAts, time, failing, listedAt }: Index, sample: IndexEntry[], states: JobState[]): KeysSummary {
  const resent = states.flatMap((state) => resentSince(state) ?? []);
  // These need attention only since no consumer has come for them.
  const areOnlyQueued = states.map((state) => resentSince(state) !== undefined && !isFailing(state));
  const keys = sample.map(({ key }) => keyInRow(key));
  const failingKeys = keys.filter((_, at) => !areOnlyQueued[at]);
  const haveLostTicks = states.map(hasLostTicks);
  return {
    readAt: Math.min(time.earliest, listedAt),
    firstWakeAt: wakeAts[0] === LAST_MOMENT ? undefined : wakeAts[0],
    isEmpty: wakeAts[0] === undefined && failing.length === 0,
    queuedSince: resent.length > 0 ? Math.min(...resent) : undefined,
    failing: failingKeys.length > 0 ? failing.length - (sample.length - failingKeys.length) : 0,
    examples: failingKeys.slice(0, SAMPLE_SIZE),
    withLostTick: keys.find((_, at) => haveLostTicks[at]),
    hasUnseen: sample.length < failing.length || failing.length > MAX_COUNTED_KEYS,
    isAlarming: states.some((state) => isAlarming(state, time)),
    error: states.find(({ trouble }) => trouble?.error)?.trouble?.error,
  };
}

/** Reads more rows if the first few are not enough. A wake-up asks for no more, since its calls may be limited. */
export async function readKeysSummary(
  job: DynamicJob,
  isEnough: (summary: KeysSummary) => boolean = () => true,
): Promise<KeysSummary> {
  const [first, attention] = await Promise.all([
    askIndex(job, (keys, signal) => keys.firstWakeAts([groupOfJob(job)], { signal })),
    listAttention(job),
  ]);
  const index = { ...first, ...attention };
  const statesOf = (entries: IndexEntry[]) => Promise.all(entries.map((entry) => stateOf(job, entry)));
  // The first few may all be of one kind, and hide the others. So each row that came with the index is looked at.
  const sample = index.failing.filter(({ row }, at) => row || at < SAMPLE_SIZE);
  const states = await statesOf(sample);
  const summary = summarize(index, sample, states);
  if (isEnough(summary)) return summary;
  const more = index.failing.slice(SAMPLE_SIZE, LARGE_SAMPLE_SIZE).filter(({ row }) => !row);
  return summarize(index, [...sample, ...more], [...states, ...(await statesOf(more))]);
}

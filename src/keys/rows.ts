// Where the keys of a dynamic job are.

import { anyJobFormat } from "../engine/formats/any.ts";
import type { JobState } from "../engine/state.ts";
import { DEFAULT_STORE_TIMEOUT_MS } from "../lease/timing.ts";
import { ConfigError } from "../options/errors.ts";
import type { KeyStore } from "../store/key-store.ts";
import { rowKey } from "../store/keys.ts";
import { inTurn } from "../store/queue.ts";
import { openRow, type RowHandle } from "../store/row.ts";
import type { Store, StoreTime } from "../store/store.ts";
import type { TimeLimit } from "../store/time-limit.ts";
import { keyFormat } from "./format.ts";

export interface DynamicJob {
  store: Store;
  namespace: string;
  name: string;
  storeTimeout?: number | undefined;
}

export function keyStoreOf({ store, name }: Pick<DynamicJob, "store" | "name">): KeyStore {
  if (store.keys) return store.keys;
  throw new ConfigError(
    `The job "${name}" is dynamic, but this store has no index to find due keys with. ` +
      "Use Durable Objects, DynamoDB, Redis, an SQL database or MongoDB, or give your own store `keys`.",
  );
}

export const groupOfJob = ({ namespace, name }: DynamicJob): string => `${rowKey(namespace, "job", name)}/`;

export const keyInRow = (storeKey: string): string => decodeURIComponent(storeKey.slice(storeKey.lastIndexOf("/") + 1));

export const limitFor = ({ storeTimeout = DEFAULT_STORE_TIMEOUT_MS }: Pick<DynamicJob, "storeTimeout">): TimeLimit => ({
  timeoutMs: storeTimeout,
});

/** The job's own row, which has its pause and its alerts. */
export const openOwnRow = (job: DynamicJob): RowHandle<JobState> =>
  openRow(job, rowKey(job.namespace, "job", job.name), anyJobFormat);

export const openKeyRow = (job: DynamicJob, key: string): RowHandle<JobState> =>
  openRow({ store: keyStoreOf(job) }, rowKey(job.namespace, "job", job.name, key), keyFormat);

/** Reads the row, and changes nothing. */
export const askKeyRow = <T>(job: DynamicJob, key: string, ask: (state: JobState, time: StoreTime) => T): Promise<T> =>
  openKeyRow(job, key).update((state, time) => ({ result: ask(state, time) }), limitFor(job));

/** Asks the job's index, with the time limit and the resends of any call. */
export function askIndex<T>(job: DynamicJob, ask: (keys: KeyStore, signal: AbortSignal) => Promise<T>): Promise<T> {
  const keys = keyStoreOf(job);
  return inTurn(keys, groupOfJob(job), limitFor(job), (send) => send((signal) => ask(keys, signal)));
}

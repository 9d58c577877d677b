import type { ListenerOf as Listener } from "../lease/events.ts";
import { checkLeaseSettings, LEASE_OPTIONS, parseListeners } from "../lease/options.ts";
import { type Duration, parseDuration, SECOND } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { label } from "../options/names.ts";
import { oneOf, type Parsed, type Parser, parseBoolean, parseCount, parseOptions } from "../options/parse-options.ts";
import { parseStore, STORE_OPTIONS } from "../store/options.ts";
import type { Store } from "../store/store.ts";
import type { LockEvent } from "./events.ts";
import { type LockMode, MAX_HOLDER_BYTES, MAX_HOLDERS } from "./state.ts";

/** Case-sensitive, of up to 256 bytes. A whole number stands for its digits. */
export type LockName = string | number | bigint;

/** The options that `createLocks` can set for all of its locks. */
export interface LockDefaults {
  /** How long to wait for a busy lock. @default 0 */
  waitFor?: Duration | undefined;
  /**
   * The longest that the lock is held. Without it `lock.signal` aborts after 15 minutes, and a handle's
   * lease ends there, but a function keeps its lock until it returns.
   */
  lockAtMostFor?: Duration | undefined;
  /** How often the watchdog renews, on a lease three times as long. Only `false` turns it off. @default "10s" */
  heartbeat?: Duration | false | undefined;
  /** How long before the lease ends `lock.signal` aborts. @default a tenth of the lease, at most "10s" */
  abortBefore?: Duration | undefined;
  /** First come, first served. @default false */
  fair?: boolean | undefined;
  /**
   * Lets a call share a lock that its async call chain holds. A shared in-process queue runs other callers'
   * tasks in that chain too, so do not set it where one is used.
   * @default that of the call that holds the lock, or else false
   */
  reentrant?: boolean | undefined;
  /** One label, such as "order", for locks with many names. Events carry it for metrics. */
  family?: string | undefined;
}

export interface LockOptions extends LockDefaults {
  /** Readers share the lock. @default "write" */
  mode?: LockMode | undefined;
  /** How many may hold the lock at once, up to 128. Every caller must give the same number. @default 1 */
  permits?: number | undefined;
  /** Ends the wait, and the call rejects with its reason. It has no effect once the lock is held. */
  signal?: AbortSignal | undefined;
}

type SharedOptions = LockDefaults & {
  /** Keeps environments apart on one store. @default "default" */
  namespace?: string | undefined;
  /** How long the store may stay silent before that is a `StoreError`. @default "5s" */
  storeTimeout?: Duration | undefined;
  /** How long the row of a free lock is kept. @default "1h" */
  retainFor?: Duration | undefined;
  /** Tells people who holds the lock, in up to 64 bytes. @default a random id for the call */
  holder?: string | undefined;
  /** Without a listener, a lost lock is reported with `console.warn`. */
  onEvent?: Listener<LockEvent> | Listener<LockEvent>[] | undefined;
};

/** One store, or three to nine independent ones of which a majority decides. */
export type LocksOptions = SharedOptions &
  ({ store: Store; stores?: undefined } | { stores: readonly Store[]; store?: undefined });

export const DEFAULT_HEARTBEAT_MS = 10 * SECOND;

const MAX_NAMES = 100;
const MAX_STORES = 9;

const parseStores: Parser<Store[]> = (value, option) => {
  const stores = Array.isArray(value) ? Array.from(value, (each, at) => parseStore(each, `${option}[${at}]`)) : [];
  if (stores.length >= 3 && stores.length <= MAX_STORES && new Set(stores).size === stores.length) return stores;
  throw new ConfigError(`${option} must be an array of 3 to ${MAX_STORES} different stores. For one, use store.`);
};

const parsePermits: Parser<number> = (value, option) => {
  const permits = parseCount(value, option);
  if (permits <= MAX_HOLDERS) return permits;
  throw invalid(option, value, `at most ${MAX_HOLDERS}`);
};

const parseSignal: Parser<AbortSignal> = (value, option) => {
  if (value instanceof AbortSignal) return value;
  throw invalid(option, value, "an AbortSignal");
};

const LOCK_DEFAULTS = {
  waitFor: parseDuration,
  ...LEASE_OPTIONS,
  fair: parseBoolean,
  reentrant: parseBoolean,
  family: label("order"),
};

const LOCK_OPTIONS = {
  ...LOCK_DEFAULTS,
  mode: oneOf("read", "write"),
  permits: parsePermits,
  signal: parseSignal,
};

export const LOCKS_OPTIONS = {
  ...STORE_OPTIONS,
  stores: parseStores,
  holder: label("worker-1", MAX_HOLDER_BYTES),
  onEvent: parseListeners<LockEvent>,
  ...LOCK_DEFAULTS,
};

/** Clean options, with durations in milliseconds. */
export type LockSettings = Omit<Parsed<typeof LOCKS_OPTIONS & typeof LOCK_OPTIONS>, "store" | "stores"> & {
  stores: [Store, ...Store[]];
  namespace: string;
  heartbeat: number | false;
  mode: LockMode;
  permits: number;
  outlastsLimit?: boolean;
};

/** A duration in place of the options would otherwise pass for none. */
export function parseLockOptions(options: unknown): Parsed<typeof LOCK_OPTIONS> {
  if (options === undefined || typeof options === "object") return parseOptions(LOCK_OPTIONS, options);
  throw invalid("The lock's options", options, 'an object such as { waitFor: "5s" }');
}

/** Refuses options that are each right but do not fit together. */
export function checkLockSettings(settings: LockSettings): void {
  const { stores, mode, permits, fair } = settings;
  checkLeaseSettings(settings);
  if (mode === "read" && permits > 1)
    throw new ConfigError('permits cannot go with mode: "read", since readers share the lock. Leave one out.');
  if (stores.length === 1) return;
  if (permits > 1)
    throw new ConfigError("permits needs one store: different majorities of stores would admit too many holders.");
  if (fair || mode === "read") {
    const option = fair ? "fair" : 'mode: "read"';
    throw new ConfigError(`${option} needs one store: each of several stores would order the queue differently.`);
  }
}

export function parseLockName(value: unknown): string {
  const isWhole = typeof value === "bigint" || Number.isSafeInteger(value);
  return label("order:42")(isWhole ? String(value) : value, "The lock's name");
}

/** A name as it was written, with its clean form. */
export type GivenName = [given: string, clean: string];

export function parseNames(value: unknown): GivenName[] {
  const names: unknown[] = Array.isArray(value) ? [...value] : [value];
  if (!names.length || names.length > MAX_NAMES)
    throw invalid("The number of lock names", names.length, `1 to ${MAX_NAMES}`);
  return names.map((each) => [String(each), parseLockName(each)]);
}

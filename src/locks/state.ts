import { HOUR } from "../options/duration.ts";
import { decodeVersioned, type Format, isCount, isTime, type Versioned } from "../store/format.ts";

// All times here are epoch milliseconds on the store's clock.

export type LockMode = "read" | "write";

/** A place in the queue. Its waiter renews it, so a dead waiter's runs out. */
export interface Place {
  token: string;
  holder: string;
  mode: LockMode;
  startedAt: number;
  expiresAt: number;
}

export interface LockLease extends Place {
  fence: number;
}

/** Rules copy a state by spreading it, which keeps the fields that a newer version wrote. */
export interface LockState extends Versioned {
  /** The highest fence given out, in any mode. */
  fence: number;
  /** A lease with a lower fence that is missing from `holders` may have been taken away. Others were released. */
  lostBelow: number;
  /** What the present holders and waiters asked for. */
  permits: number;
  /** A lease stays after it expires, until it is released or another is granted. */
  holders: LockLease[];
  /** First in line first. */
  waiters: Place[];
}

// With these limits a row stays within the 64 KB that every store must take.
export const MAX_HOLDERS = 128;
export const MAX_WAITERS = 128;
export const MAX_HOLDER_BYTES = 64;

/** There is a row for each name, such as each order, and a free one holds nothing worth keeping. */
export const LOCK_RETAIN_MS = HOUR;

const FREE = '{"tickguard":1,"fence":0,"lostBelow":0,"permits":1,"holders":[],"waiters":[]}';

const isText = (value: unknown): boolean => typeof value === "string";

function isWaiter(entry: Partial<Place> | null): boolean {
  const { token, holder, mode, startedAt, expiresAt } = entry ?? {};
  return isText(token) && isText(holder) && isText(mode) && isTime(startedAt) && isTime(expiresAt);
}

const isLease = (entry: LockLease): boolean => isWaiter(entry) && isCount(entry.fence);

function hasShape({ fence, lostBelow, permits, holders, waiters }: LockState): boolean {
  if (![fence, lostBelow, permits].every(isCount) || permits === 0) return false;
  return Array.isArray(holders) && holders.every(isLease) && Array.isArray(waiters) && waiters.every(isWaiter);
}

export const lockFormat: Format<LockState> = {
  decode: (text, key) => decodeVersioned(text ?? FREE, key, hasShape),
  encode: (state) => JSON.stringify(state),
  asWritten: (state) => state,
  // The fence may come from another store's faster clock. The row stays until its own clock has passed it.
  neededUntil: ({ fence, holders, waiters }) =>
    Math.max(Math.ceil(fence / 1000), ...[...holders, ...waiters].map((each) => each.expiresAt)),
};

import { foreignRow, StoreError } from "../options/errors.ts";
import type { NextRow } from "./store.ts";

/** How one kind of state is kept in a row. */
export interface Format<State> {
  /** `text` is `undefined` where there is no row. */
  decode(text: string | undefined, key: string): State;
  encode(state: State): string;
  /** When the last lease or hold ends, or `Infinity` while the row must not be cleaned up. */
  neededUntil(state: State): number;
  /** How long the row is kept after that, whatever the caller's `retainFor`. */
  retainFor?: number;
  /** For a `KeyStore`. A row that is in the index is kept. */
  index?(state: State): Pick<NextRow, "wakeAt" | "attention">;
  /**
   * Gives what decoding would make of a state that was just written. With it, a state serves again in place of decoding
   * its row. So set it only if no part of a state reaches code that may change it, such as a user's.
   */
  asWritten?(state: State): State;
}

export interface Versioned {
  /** Marks the row as ours, and names the oldest reader that can honour it. */
  tickguard: number;
}

/** The format of a lock and of a guard's job. */
export const READER_VERSION = 1;

/** The last moment that a Date can hold. */
export const MAX_TIME = 8.64e15;

/** For checking a stored field. A comparison alone would let `null` and digits in quotes pass. */
export const isTime = (value: unknown): value is number => typeof value === "number" && value >= 0 && value <= MAX_TIME;

export const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** `newest` is the latest format of this kind of row that the caller reads. */
export function decodeVersioned<T extends Versioned>(
  text: string,
  key: string,
  hasShape: (state: T) => boolean,
  { newest = READER_VERSION, advice = "Upgrade tickguard." } = {},
): T {
  let state: T | undefined;
  try {
    state = JSON.parse(text);
  } catch {
    // Not JSON, so not ours.
  }
  if (state && state.tickguard > newest) {
    throw new StoreError(`The row "${key}" has the newer format ${state.tickguard}. ${advice}`, { kind: "unreadable" });
  }
  if (!state || !isCount(state.tickguard) || state.tickguard < 1 || !hasShape(state)) throw foreignRow(key);
  return state;
}

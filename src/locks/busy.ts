import { matchAcrossBuilds } from "../options/across-builds.ts";
import { ConfigError } from "../options/errors.ts";
import type { BusyReason } from "./events.ts";
import { describeHolder, type LockHolder } from "./operate.ts";
import type { Refusal } from "./rules.ts";
import { MAX_WAITERS } from "./state.ts";

export interface Busy {
  status: "busy";
  /** Of several names, the one that could not be had. */
  name: string;
  reason: BusyReason;
  holders: LockHolder[];
  waitedMs: number;
  message: string;
}

/** The lock was not free within `waitFor`. The store is well, and the function did not run. */
export class LockTimeoutError extends Error {
  static {
    matchAcrossBuilds(LockTimeoutError, "LockTimeoutError");
  }

  override readonly name = "LockTimeoutError";
  readonly code = "TICKGUARD_LOCK_TIMEOUT";
  readonly busy: Busy;

  constructor(busy: Busy) {
    super(busy.message);
    this.busy = busy;
  }
}

export const lockSubject = (name: string): string => `lock ${JSON.stringify(name)}`;

export const permitsDiffer = (name: string, asked: number, inUse: number): ConfigError =>
  new ConfigError(
    `The ${lockSubject(name)} is in use with permits: ${inUse}, but this call has permits: ${asked}. Give every caller the same number. It can change once nobody holds the lock or waits for it.`,
  );

function whoHolds([first, ...others]: LockHolder[], ahead: number): string {
  if (!first) return `is kept for the queue, where ${ahead} came first`;
  const more = others.length ? ` and ${others.length} more` : "";
  const until = `fence ${first.fence}, until ${first.expiresAt.toISOString()} unless renewed`;
  const queue = ahead ? `, with ${ahead} ahead in the queue` : "";
  return `is held${first.mode === "read" ? " for reading" : ""} by ${first.holder} (${until})${more}${queue}`;
}

export function explainBusy(name: string, reason: BusyReason, refusal: Refusal, waitedMs: number): Busy {
  const holders = refusal.holders.map(describeHolder);
  const why = {
    held: `${whoHolds(holders, refusal.ahead)}. Gave up after ${waitedMs} ms: raise waitFor, or try again later`,
    "queue-full": `has a full queue of ${MAX_WAITERS} waiters. Try again later, or leave out fair`,
    contended: `went to other callers at each try for ${waitedMs} ms. Raise waitFor, or try again later`,
  }[reason];
  return { status: "busy", name, reason, holders, waitedMs, message: `The ${lockSubject(name)} ${why}.` };
}

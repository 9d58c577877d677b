import type { LeaseEnd } from "../lease/events.ts";
import type { LeaseLostError, StoreError } from "../options/errors.ts";
import type { LockMode } from "./state.ts";

/**
 * - `held`: others held the lock, or came first in its queue.
 * - `queue-full`: a fair waiter found no room in the queue.
 * - `contended`: the caller's writes kept losing to others'.
 */
export type BusyReason = "held" | "queue-full" | "contended";

export type LockEnd = Exclude<LeaseEnd, "none">;

export interface LockEventSource {
  namespace: string;
  /** May be one of millions, so label metrics with `family`. */
  name: string;
  family: string | undefined;
  mode: LockMode;
  /** Ties together the events of one call for one name. */
  lockId: string;
}

export type LockEventDetails =
  | { type: "lock-acquired"; waitedMs: number; fence: number; holder: string }
  | { type: "lock-busy"; waitedMs: number; reason: BusyReason | "aborted" }
  | { type: "lock-renewed"; expiresAt: Date }
  | { type: "lock-lost"; fence: number; error: LeaseLostError }
  | { type: "lock-released"; waitedMs: number; heldMs: number; fence: number; lease: LockEnd }
  | { type: "lock-store-error"; operation: "acquire" | "renew" | "release"; error: StoreError };

/** Every type starts with `lock-`, and no job event's does. Later versions may add types. */
export type LockEvent = LockEventSource & LockEventDetails;

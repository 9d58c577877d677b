import type { Settings } from "../jobs/options.ts";
import type { Host } from "./host.ts";
import type { TimeLimit } from "./store-call.ts";

/** The time that a platform gives an invocation. */
export interface PlatformLimit {
  remainingMs?: number | undefined;
  /** Whether the code is certain to stop there. Only then may the lease end there too. */
  kills?: boolean | undefined;
}

/** The options and the platform's limit, worked out for one run. */
export interface Timing {
  /** How long after the grant renewals stop. */
  capMs: number;
  leaseMs: number;
  /** How long before the lease ends the signal aborts. */
  marginMs: number;
  /** When the signal aborts for the platform's sake, on the host's clock. */
  abortAt: number;
  /** The time for one store operation, or for another wait, cut short of the platform's deadline. */
  limit(timeoutMs?: number): TimeLimit;
  /** Shorter on a short lease, so that a lost renewal is resent while that still helps. */
  renewMs: number;
}

export const DEFAULT_STORE_TIMEOUT_MS = 5000;

const DEFAULT_CAP_MS = 900_000;
// One renewal can fail, and the next still comes before the signal aborts.
const HEARTBEATS_PER_LEASE = 3;
// A platform's kill is not instant.
const PAST_DEADLINE_MS = 1000;
const MAX_DEFAULT_MARGIN_MS = 10_000;
const MIN_WAIT_MS = 50;

export function planTiming(
  host: Host,
  options: Pick<Settings, "lockAtMostFor" | "heartbeat" | "abortBefore" | "storeTimeout"> & PlatformLimit,
): Timing {
  const {
    lockAtMostFor,
    heartbeat = 0,
    abortBefore,
    storeTimeout = DEFAULT_STORE_TIMEOUT_MS,
    remainingMs = Infinity,
  } = options;
  const endsAt = host.now() + remainingMs;
  const deadlineMs = remainingMs < Infinity ? Math.max(0, Math.round(remainingMs)) + PAST_DEADLINE_MS : 0;
  const capMs =
    deadlineMs && options.kills
      ? Math.min(lockAtMostFor ?? deadlineMs, deadlineMs)
      : (lockAtMostFor ?? Math.max(DEFAULT_CAP_MS, deadlineMs));
  const leaseMs = Math.min(capMs, heartbeat * HEARTBEATS_PER_LEASE || capMs);

  const margin = (spanMs: number): number => {
    if (!abortBefore) return Math.min(spanMs / 10, MAX_DEFAULT_MARGIN_MS);
    // The platform may leave less time than the option was written for.
    return abortBefore < spanMs ? abortBefore : spanMs / 2;
  };
  return {
    capMs,
    leaseMs,
    renewMs: Math.min(storeTimeout, leaseMs),
    marginMs: margin(leaseMs),
    abortAt: endsAt - margin(remainingMs),
    limit(timeoutMs = storeTimeout) {
      const startedAt = host.now();
      // Code that is still running past the deadline was evidently not killed there.
      const roomMs = startedAt > endsAt ? timeoutMs : Math.max(MIN_WAIT_MS, Math.round((endsAt - startedAt) * 0.75));
      return { startedAt, timeoutMs: Math.min(timeoutMs, roomMs) };
    },
  };
}

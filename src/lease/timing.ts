import type { Host } from "../store/host.ts";
import type { TimeLimit } from "../store/time-limit.ts";
import type { LeaseSettings } from "./options.ts";
import type { LeaseTerms } from "./rules.ts";

/** The time that a platform gives an invocation. */
export interface PlatformLimit {
  remainingMs?: number | undefined;
  /** Whether the code is certain to stop there. Only then may the lease end there too. */
  kills?: boolean | undefined;
}

/** The options and the platform's limit, worked out for one run. */
export interface Timing extends LeaseTerms {
  heartbeatMs: number | undefined;
  /** How long before the lease expires the signal aborts. */
  marginMs: number;
  /** How long before the cap the signal aborts. */
  capMarginMs: number;
  /** When the signal aborts for the platform's sake, on the host's clock. */
  abortAt: number;
  /** The time for one store operation, or for another wait, cut short of the platform's deadline. */
  limit(timeoutMs?: number): TimeLimit;
  /** The same, for a call by a lease's holder, such as a save or a release. It goes before calls that start work. */
  urgentLimit(timeoutMs?: number): TimeLimit;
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
// The rest is for reporting that the store did not answer.
const SHARE_OF_TIME_LEFT = 0.75;

/** How long after its grant the work must end. */
function capOf(lockAtMostFor: number | undefined, { remainingMs = Infinity, kills }: PlatformLimit): number {
  if (remainingMs === Infinity) return lockAtMostFor ?? DEFAULT_CAP_MS;
  const deadlineMs = Math.max(0, Math.round(remainingMs)) + PAST_DEADLINE_MS;
  if (kills) return Math.min(lockAtMostFor ?? deadlineMs, deadlineMs);
  return lockAtMostFor ?? Math.max(DEFAULT_CAP_MS, deadlineMs);
}

function marginOf(spanMs: number, abortBefore?: number): number {
  if (abortBefore === undefined) return Math.min(spanMs / 10, MAX_DEFAULT_MARGIN_MS);
  // The platform may leave less time than the option was written for.
  return abortBefore < spanMs ? abortBefore : spanMs / 2;
}

function marginsOf(
  { leaseMs, capMs }: Pick<LeaseTerms, "leaseMs" | "capMs">,
  heartbeatMs: number | undefined,
  abortBefore: number | undefined,
): Pick<Timing, "marginMs" | "capMarginMs"> {
  if (heartbeatMs === undefined || abortBefore === undefined || abortBefore < 2 * heartbeatMs) {
    const marginMs = marginOf(leaseMs, abortBefore);
    return { marginMs, capMarginMs: marginMs };
  }
  // On the renewed lease, this much would abort the signal before the first renewal. So it is for the cap.
  const capMarginMs = marginOf(capMs, abortBefore);
  const withinFirstLeaseMs = capMarginMs - (capMs - leaseMs);
  return { marginMs: Math.max(marginOf(leaseMs), withinFirstLeaseMs), capMarginMs };
}

export interface TimingSettings extends LeaseSettings, PlatformLimit {
  storeTimeout?: number | undefined;
  /**
   * For a caller that learns when the work ends. If neither the user nor the platform has set a hard limit,
   * the signal aborts at the default one, but the lease is renewed until the keeper stops.
   */
  outlastsLimit?: boolean | undefined;
}

export function planTiming(host: Host, settings: TimingSettings): Timing {
  const { lockAtMostFor, heartbeat, abortBefore, kills, outlastsLimit = false } = settings;
  const { storeTimeout = DEFAULT_STORE_TIMEOUT_MS, remainingMs = Infinity } = settings;
  const endsAt = host.now() + remainingMs;
  const heartbeatMs = heartbeat === false ? undefined : heartbeat;
  const capMs = capOf(lockAtMostFor, settings);
  const leaseMs = heartbeatMs === undefined ? capMs : Math.min(capMs, heartbeatMs * HEARTBEATS_PER_LEASE);

  function limit(timeoutMs = storeTimeout, urgent = false): TimeLimit {
    const now = host.now();
    // Code that is still running past the deadline was evidently not killed there.
    if (now > endsAt) return { timeoutMs, silentMs: 0, endsAt: Infinity, urgent };
    const roomMs = Math.max(MIN_WAIT_MS, Math.round((endsAt - now) * SHARE_OF_TIME_LEFT));
    return { timeoutMs: Math.min(timeoutMs, roomMs), silentMs: 0, endsAt: now + roomMs, urgent };
  }

  const { marginMs, capMarginMs } = marginsOf({ leaseMs, capMs }, heartbeatMs, abortBefore);
  return {
    capMs,
    leaseMs,
    outlastsLimit: outlastsLimit && lockAtMostFor === undefined && !kills,
    heartbeatMs,
    marginMs,
    capMarginMs,
    renewMs: Math.min(storeTimeout, leaseMs),
    abortAt: endsAt - marginOf(remainingMs, abortBefore),
    limit,
    urgentLimit: (timeoutMs) => limit(timeoutMs, true),
  };
}

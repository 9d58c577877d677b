import { LeaseLostError, type StoreError } from "../options/errors.ts";
import type { Host } from "../store/host.ts";
import type { RowStore } from "../store/store.ts";
import type { TimeLimit } from "../store/time-limit.ts";
import { guardAgainstStall } from "./event-loop.ts";
import type { LeaseEvent } from "./events.ts";
import { type LeaseTimes, OVERTIME_LEAD_MS } from "./rules.ts";
import type { Timing } from "./timing.ts";

export interface KeeperContext {
  host: Host;
  /** Where the lease is. Each keeps a connection for as long as the lease is renewed. */
  stores?: readonly RowStore[];
  /** The latest that the clock of the lease's times can be now. */
  latestAt(): number;
  timing: Timing;
  /** Names the work in messages. */
  subject: string;
  emit(event: LeaseEvent): void;
  /** Aborts the work's signal. It is called once at most. */
  abort(reason: LeaseLostError): void;
}

/** How the keeper reaches the lease in the store. */
export interface LeaseCalls {
  /** Gives the expiry that is then stored, or `undefined` when the lease is gone. */
  renew(limit: TimeLimit): Promise<number | undefined>;
  /** Reads afresh, and says whether the lease is certain to be live. */
  hasLease(limit: TimeLimit): Promise<boolean>;
}

/** Looks after a lease while its holder works: renews it, and aborts the signal before it ends. */
export interface Keeper {
  hasAborted(): boolean;
  /** When the signal aborts at the latest, on the host's wall clock. */
  deadline: Date;
  /**
   * Makes a store call for the holder, which says whether it found the lease. Throws `LeaseLostError`
   * if it did not or if the keeper has stopped, and `StoreError` if the store cannot tell.
   */
  whileHeld(call: (limit: TimeLimit) => Promise<boolean>): Promise<void>;
  assertHeld(): Promise<void>;
  /** Takes note that the lease is gone, and gives the error that says so. */
  lose(): LeaseLostError;
  /** Clears every timer, and ends the store calls of the keeper that are on their way. */
  stop(): void;
}

export const leaseGone = (subject: string): LeaseLostError =>
  new LeaseLostError(
    `Stop ${subject}: this run does not hold the lease, and another run may have started. Check run.fence in writes.`,
  );

const NOT_RENEWED = "its lease could not be renewed. Check the store, and that the job does not block the event loop";
const OUT_OF_TIME = "its time is about to end. Raise lockAtMostFor or the platform's timeout, or do less in one run";

const MIN_RETRY_MS = 1000;

export function keepLease(context: KeeperContext, lease: LeaseTimes, calls: LeaseCalls): Keeper {
  const { host, latestAt, timing, subject, emit } = context;
  const { leaseMs, heartbeatMs, marginMs, capMarginMs, abortAt } = timing;
  const capAt = lease.startedAt + timing.capMs;
  let hasAborted = false;
  let isStopped = false;
  // Made on first use, since most work ends before it has made a store call.
  let stopping: AbortController | undefined;
  let letTimersRun: (() => Promise<void>) | undefined;
  let { expiresAt } = lease;
  let lost: LeaseLostError | undefined;
  let clearAbort: (() => void) | undefined;
  let clearRenewal: (() => void) | undefined;
  // From the start, since the job's own transaction may take the pool's last connection.
  const connections = heartbeatMs === undefined ? [] : (context.stores ?? []).map((store) => store.keepConnection?.());

  function freeConnections(): void {
    for (const free of connections.splice(0)) free?.();
  }

  const msToDeadline = (): number => Math.min(capAt - capMarginMs - latestAt(), abortAt - host.now());
  const msToAbort = (): number => Math.min(expiresAt - marginMs - latestAt(), msToDeadline());

  function stopped(): AbortSignal {
    stopping ??= new AbortController();
    if (isStopped) stopping.abort(subject);
    return stopping.signal;
  }

  function abort(reason: LeaseLostError): void {
    if (hasAborted) return;
    hasAborted = true;
    context.abort(reason);
  }

  function abortWork(): void {
    const isBeforeCap = expiresAt - marginMs < capAt - capMarginMs;
    const platformHasTime = host.now() + marginMs < abortAt;
    const reason = isBeforeCap && platformHasTime ? NOT_RENEWED : OUT_OF_TIME;
    abort(new LeaseLostError(`Stop ${subject}: ${reason}.`));
  }

  function scheduleAbort(): void {
    clearAbort?.();
    const leftMs = msToAbort();
    if (leftMs > 0) clearAbort = host.after(leftMs, abortWork);
    else abortWork();
  }

  function msToRenewal(lastRenewalAt: number): number {
    const msToHeartbeat = (heartbeatMs ?? Infinity) - (host.now() - lastRenewalAt);
    if (heartbeatMs !== undefined && expiresAt < capAt) return msToHeartbeat;
    const leftMs = expiresAt - latestAt();
    if (!timing.outlastsLimit || leftMs <= 0) return Infinity;
    // Not sooner, so that work which ends in time makes no call, and a crash blocks nobody past the cap.
    const msToOvertime = capAt - OVERTIME_LEAD_MS - latestAt();
    if (msToOvertime > 0) return msToOvertime;
    // A part of what is left, so that tries come closer together while they fail.
    return Math.min(msToHeartbeat, Math.max(leftMs / 3, MIN_RETRY_MS));
  }

  /** Renewal goes on after the signal aborts, because a job that ignores it is still running. */
  function scheduleRenewal(lastRenewalAt: number): void {
    const delayMs = msToRenewal(lastRenewalAt);
    if (delayMs < Infinity && !isStopped) clearRenewal = host.after(delayMs, renew);
    else freeConnections();
  }

  async function renew(): Promise<void> {
    const startedAt = host.now();
    try {
      const stored = await calls.renew({ ...timing.urgentLimit(timing.renewMs), signal: stopped() });
      if (isStopped) return;
      // The reply may also show that the host was suspended, and that what it wrote had already passed.
      if (stored === undefined || stored <= latestAt()) {
        lose();
        return;
      }
      expiresAt = stored;
      emit({ type: "renewed", expiresAt: new Date(stored) });
    } catch (error) {
      // Unguarded work refuses in this way, since it has no lease to renew.
      if (isStopped || error instanceof LeaseLostError) return;
      emit({ type: "store-error", operation: "renew", error: error as StoreError });
    }
    scheduleAbort();
    scheduleRenewal(startedAt);
  }

  function stop(): void {
    clearAbort?.();
    clearRenewal?.();
    freeConnections();
    isStopped = true;
    // With a reason, no costly DOMException is made.
    stopping?.abort(subject);
  }

  function lose(): LeaseLostError {
    if (!lost) {
      stop();
      lost = leaseGone(subject);
      abort(lost);
      emit({ type: "lease-lost", error: lost });
    }
    return lost;
  }

  async function whileHeld(call: (limit: TimeLimit) => Promise<boolean>): Promise<void> {
    let hasLease = false;
    try {
      hasLease = await call({ ...timing.urgentLimit(), signal: stopped() });
    } catch (error) {
      if (!isStopped) throw error;
    }
    if (isStopped) throw lost ?? leaseGone(subject);
    if (!hasLease) throw lose();
    letTimersRun ??= guardAgainstStall(host, stopped());
    await letTimersRun();
    // On a short lease, even a brief stall would use up the margin.
    if (msToAbort() <= 0 && !isStopped) abortWork();
  }

  const leaseAgeMs = latestAt() - (expiresAt - leaseMs);
  scheduleAbort();
  scheduleRenewal(host.now() - leaseAgeMs);
  return {
    hasAborted: () => hasAborted,
    deadline: new Date(host.wallNow() + msToDeadline()),
    whileHeld,
    assertHeld: () => whileHeld(calls.hasLease),
    lose,
    stop,
  };
}

import { LeaseLostError, type StoreError } from "../options/errors.ts";
import type { LeaseEvent } from "./events.ts";
import type { RowHandle } from "./row.ts";
import type { TimeLimit } from "./store-call.ts";
import type { Timing } from "./timing.ts";

export interface KeeperContext extends Timing, Pick<RowHandle<unknown>, "host" | "latestAt"> {
  /** Names the job in messages. */
  subject: string;
  heartbeat?: number | undefined;
  emit(event: LeaseEvent): void;
}

/** Looks after a lease while its holder works: renews it, and aborts the signal before it ends. */
export interface Keeper {
  signal: AbortSignal;
  /** When the signal aborts at the latest, on the host's wall clock. */
  deadline: Date;
  /** Takes note that the lease is gone, and gives the error that says so. */
  lose(): LeaseLostError;
  /** Clears every timer. */
  stop(): void;
  /** Aborts on `stop` or `lose`, which ends the store calls that were given it. */
  stopped: AbortSignal;
}

export const leaseGone = (subject: string): LeaseLostError =>
  new LeaseLostError(
    `Stop ${subject}: this run does not hold the lease, and another run may have started. Check run.fence in writes.`,
  );

/** `renew` gives the stored expiry, or 0 when the lease is gone. */
export function keepLease(
  { subject, host, latestAt, capMs, leaseMs, marginMs, abortAt, heartbeat = 0, renewMs, limit, emit }: KeeperContext,
  { startedAt, expiresAt }: { startedAt: number; expiresAt: number },
  renew: (limit: TimeLimit) => Promise<number>,
): Keeper {
  const capAt = startedAt + capMs;
  const work = new AbortController();
  const calls = new AbortController();
  const stopped = calls.signal;
  let lost: LeaseLostError | undefined;
  let clearAbort: (() => void) | undefined;
  let clearBeat: (() => void) | undefined;

  const msToAbort = (leaseEnd: number): number => Math.min(leaseEnd - latestAt() - marginMs, abortAt - host.now());

  const abort = (): void => {
    const why =
      expiresAt < capAt && host.now() + marginMs < abortAt
        ? "its lease could not be renewed. Check the store, and that the job does not block the event loop"
        : "its time is about to end. Raise lockAtMostFor or the platform's timeout, or do less in one run";
    work.abort(new LeaseLostError(`Stop ${subject}: ${why}.`));
  };

  const arm = (msToBeat: number): void => {
    clearAbort?.();
    if (msToAbort(expiresAt) > 0) clearAbort = host.after(msToAbort(expiresAt), abort);
    else abort();
    // Renewal goes on after the signal aborts, because a job that ignores it is still running.
    if (expiresAt < capAt) clearBeat = host.after(msToBeat, beat);
  };

  const beat = async (): Promise<unknown> => {
    const dueAt = host.now() + heartbeat;

    try {
      const stored = await renew({ ...limit(renewMs), signal: stopped });
      if (stopped.aborted) return;
      // The reply may also show that the host was suspended, and that what it wrote had already passed.
      if (stored <= latestAt()) return lose();
      expiresAt = stored;
      emit({ type: "renewed", expiresAt: new Date(stored) });
    } catch (error) {
      if (stopped.aborted) return;
      emit({ type: "store-error", operation: "renew", error: error as StoreError });
    }
    return arm(dueAt - host.now());
  };

  const stop = (): void => {
    clearAbort?.();
    clearBeat?.();
    // With a reason, no costly DOMException is made.
    calls.abort(subject);
  };

  const lose = (): LeaseLostError => {
    if (!lost) {
      stop();
      lost = leaseGone(subject);
      work.abort(lost);
      emit({ type: "lease-lost", error: lost });
    }
    return lost;
  };

  arm(expiresAt - latestAt() - leaseMs + heartbeat);
  return { signal: work.signal, deadline: new Date(host.wallNow() + msToAbort(capAt)), lose, stop, stopped };
}

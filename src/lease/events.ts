import type { LeaseLostError, StoreError } from "../options/errors.ts";
import type { Host } from "../store/host.ts";
import { waitAtMost } from "../store/sleep.ts";

/**
 * What became of the lease.
 * - `released`: the result is recorded.
 * - `lost`: another run took over, so the result is not recorded and the runs may have overlapped.
 * - `unconfirmed`: the store did not answer, so the result may not be recorded.
 * - `none`: the job ran unguarded, under `onStoreError: "run"`.
 */
export type LeaseEnd = "released" | "lost" | "unconfirmed" | "none";

export type LeaseEvent =
  | { type: "renewed"; expiresAt: Date }
  | { type: "lease-lost"; error: LeaseLostError }
  | { type: "store-error"; operation: "acquire" | "renew" | "release"; error: StoreError };

export type ListenerOf<Event> = (event: Event) => unknown;

/** How long a call waits for its listeners before it returns. */
export const LISTENER_TIMEOUT_MS = 2000;

export interface Emitter<Event> {
  emit(event: Event): void;
  /** Waits for the listeners, because a platform may freeze the process once the call returns. */
  flush(timeoutMs: number): Promise<void>;
}

export function createEmitter<Event>(listeners: ListenerOf<Event>[], host: Host): Emitter<Event> {
  let pending: Set<Promise<unknown>> | undefined;

  /** Most listeners return nothing, and then nothing is left to wait for. */
  function deliver(listener: ListenerOf<Event>, event: Event): void {
    const result = listener(event);
    if (typeof result !== "object" || result === null) return;
    const end = (): unknown => pending?.delete(delivery);
    const delivery: Promise<unknown> = Promise.resolve(result).then(end, end);
    pending = (pending ?? new Set()).add(delivery);
  }

  return {
    emit(event) {
      for (const listener of listeners) {
        try {
          deliver(listener, event);
        } catch {
          // What a listener throws must never replace the job's own value or error.
        }
      }
    },
    async flush(timeoutMs) {
      if (pending?.size) await waitAtMost(host, timeoutMs, Promise.all(pending));
    },
  };
}

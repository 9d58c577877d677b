import { StoreError, scrub } from "../options/errors.ts";
import type { Host } from "./host.ts";

const FIRST_BACKOFF_MS = 25;

/** The time that one operation has, which all of its calls share. */
export interface TimeLimit {
  startedAt: number;
  timeoutMs: number;
  /** Ends the operation early. */
  signal?: AbortSignal | undefined;
  /** Set for a call by a lease's holder, which goes before calls that start work. */
  urgent?: boolean | undefined;
}

/**
 * Sends a request until one copy is answered or the time is up. A silent copy is not given up on
 * when the next goes out, since a slow store looks the same as a lost reply.
 */
export function callStore<T>(
  host: Host,
  { startedAt, timeoutMs, signal }: TimeLimit,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const leftMs = startedAt + timeoutMs - host.now();
    const silenceMs = timeoutMs / 4;
    const unanswered = new AbortController();
    let inFlight = 0;
    let failures = 0;
    let cause: unknown;
    let settled = false;
    let clearResend: (() => void) | undefined;

    const settle = (): void => {
      settled = true;
      clearResend?.();
      clearDeadline();
      signal?.removeEventListener("abort", giveUp);
      if (inFlight) unanswered.abort();
    };
    const giveUp = (): void => {
      settle();
      const message = `The store did not answer within ${timeoutMs} ms${cause ? ` (${scrub(cause)})` : ""}. Check the store and its address, or raise storeTimeout.`;
      reject(new StoreError(message, { cause }));
    };
    const resendAfter = (delayMs: number): void => {
      clearResend?.();
      clearResend = host.after(delayMs, send);
    };
    const send = async (): Promise<void> => {
      resendAfter(silenceMs);
      inFlight++;
      try {
        resolve(await request(unanswered.signal));
      } catch (error) {
        if (settled) return;
        cause = error;
        if (error instanceof StoreError && error.kind !== "unavailable") reject(error);
        else return resendAfter(Math.min(FIRST_BACKOFF_MS * 2 ** failures++, silenceMs));
      } finally {
        inFlight--;
      }
      settle();
    };

    const clearDeadline = host.after(leftMs, giveUp);
    signal?.addEventListener("abort", giveUp);
    if (leftMs > 0 && !signal?.aborted) void send();
    else giveUp();
  });
}

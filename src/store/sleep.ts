import type { Host } from "./host.ts";

/** Resolves after `ms`, or as soon as the signal aborts. It leaves no timer and no listener behind. */
export function sleep(host: Host, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimer();
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const clearTimer = host.after(ms, wake);
    signal?.addEventListener("abort", wake);
  });
}

/** Waits for the promise to settle, but no longer than `ms`. What it gives or throws is dropped. */
export function waitAtMost(host: Host, ms: number, promise: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const clearTimer = host.after(ms, resolve);
    const end = (): void => {
      clearTimer();
      resolve();
    };
    promise.then(end, end);
  });
}

/** Gives what `work` gives. After `ms` it rejects with the `late` error instead, and aborts the signal. */
export function inTime<T>(
  host: Host,
  ms: number,
  work: (signal: AbortSignal) => T | PromiseLike<T>,
  late: () => Error,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const controller = new AbortController();
    const clearTimer = host.after(ms, () => {
      reject(late());
      controller.abort();
    });
    (async () => work(controller.signal))().then(resolve, reject).finally(clearTimer);
  });
}

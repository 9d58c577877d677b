import type { JobSignal } from "./job-signal.ts";

// The undici package has a class of its own, and its answer must not pass for a value.
export const isResponse = (value: unknown): value is Response =>
  Object.prototype.toString.call(value) === "[object Response]" || value instanceof Response;

/** Throws if what a job, a step or the work of an id returned is no sign that it is done. */
export function checkReturn(value: unknown, signal: JobSignal): void {
  const heeded = signal.heeded();
  if (heeded) throw heeded.reason;
  // `run: () => fetch(url)` is how many jobs are written, and `fetch` does not throw for a status.
  if (typeof value !== "object" || !isResponse(value) || value.ok) return;
  throw new Error(`The job returned a Response with status ${value.status}.`);
}

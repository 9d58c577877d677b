// The signal that a job gets. It notices whether the job has seen it aborted, as `while (!signal.aborted)` does.
// Such a job has most likely stopped early, so its return is no success.

import type { Stopper } from "./invocation.ts";

export interface JobSignal {
  /** Made on first use, since many jobs never ask for it. */
  get(): AbortSignal;
  /** Why it aborted, if the job has seen that it did. */
  heeded(): { reason: unknown } | undefined;
  abort(reason: unknown): void;
  /** For when the run has ended. */
  end(): void;
}

/** The lease's keeper aborts it, and so does a process that cuts its runs short. */
export function jobSignal(stopper: Stopper | undefined): JobSignal {
  let controller: AbortController | undefined;
  let aborted: { reason: unknown } | undefined;
  let isHeeded = false;

  function pass(to: AbortController, reason: unknown): void {
    const get = (): boolean => {
      isHeeded = true;
      return true;
    };
    Object.defineProperty(to.signal, "aborted", { get });
    to.abort(reason);
  }

  function abort(reason: unknown): void {
    if (aborted) return;
    aborted = { reason };
    if (controller) pass(controller, reason);
  }

  function get(): AbortSignal {
    if (controller) return controller.signal;
    controller = new AbortController();
    if (aborted) pass(controller, aborted.reason);
    return controller.signal;
  }

  return { get, abort, heeded: () => (isHeeded ? aborted : undefined), end: stopper?.watch(abort) ?? (() => {}) };
}

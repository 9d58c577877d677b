// Works through one batch, a few ids at a time.

import { type JobSignal, jobSignal } from "../engine/job-signal.ts";
import { checkReturn } from "../engine/returned.ts";
import type { Id } from "./checkpoint.ts";
import type { Settings } from "./options.ts";

export interface Item {
  id: Id;
  /** One that throws after the signal has aborted stays `started`, since that need not be its own fault. */
  state: "waiting" | "started" | "done" | "failed";
  error?: unknown;
}

export interface Working {
  /** They change as the work goes on. */
  items: Item[];
  /** Resolves once no work is under way, or the signal aborts. */
  endedOrAborted: Promise<void>;
  /** Resolves once no work is under way. */
  ended: Promise<void>;
}

export function startBatch(ids: Id[], { work, concurrency }: Settings, key: string, signal: AbortSignal): Working {
  const items = ids.map((id): Item => ({ id, state: "waiting" }));
  // Each id has its own signal, so that the listeners that `work` adds do not pile up on the run's.
  const underWay = new Set<JobSignal>();

  async function perform(item: Item): Promise<void> {
    const own = jobSignal(undefined);
    underWay.add(own);
    item.state = "started";
    try {
      const value = await work(item.id, { idempotencyKey: `${key}/${encodeURIComponent(item.id)}`, signal: own.get() });
      // The work of an id is judged as a job is.
      checkReturn(value, own);
      item.state = "done";
    } catch (error) {
      item.error = error;
      if (!signal.aborted) item.state = "failed";
    }
    underWay.delete(own);
  }

  // The workers share it, so each item goes to one of them.
  const queue = items.values();
  async function worker(): Promise<void> {
    for (const item of queue) if (!signal.aborted) await perform(item);
  }

  let onAbort = (): void => {};
  const aborted = new Promise<void>((resolve) => {
    onAbort = () => {
      for (const own of underWay) own.abort(signal.reason);
      resolve();
    };
  });
  signal.addEventListener("abort", onAbort);
  const workers = Array.from({ length: concurrency }, worker);
  const ended = Promise.all(workers).then(() => signal.removeEventListener("abort", onAbort));
  return { items, endedOrAborted: Promise.race([ended, aborted]), ended };
}

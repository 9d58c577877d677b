import { once } from "node:events";
import { URL } from "node:url";
import { Worker } from "node:worker_threads";
import type { Violation } from "./workload.ts";

/** The work of one thread. Threads that share `next` share out the seeds. */
export interface Batch {
  from: number;
  histories: number;
  /** How many seeds have been taken. */
  next: Int32Array<SharedArrayBuffer>;
  /** Ends the batch at its first failure. */
  bail?: boolean;
  /** Plays only the seeds of this workload. */
  workload?: string | undefined;
}

export interface Failure extends Violation {
  seed: number;
}

export interface Findings {
  played: number;
  failedHistories: number;
  /** The first few seeds that failed each checker. */
  failures: Failure[];
}

export const createBatch = (from: number, histories: number): Batch => ({
  from,
  histories,
  next: new Int32Array(new SharedArrayBuffer(4)),
});

export async function runInThread(batch: Batch): Promise<Findings> {
  // Histories make much short-lived garbage, and collecting it less often is faster.
  const resourceLimits = { maxYoungGenerationSizeMb: 192 };
  // The library searches the environment for secrets at each error, and histories have many errors.
  const worker = new Worker(new URL("thread.ts", import.meta.url), { workerData: batch, resourceLimits, env: {} });
  const [findings] = await once(worker, "message");
  return findings;
}

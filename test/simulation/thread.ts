import { parentPort, workerData } from "node:worker_threads";
import { simulate } from "./simulate.ts";
import type { Batch, Failure, Findings } from "./threads.ts";
import { nthSeed } from "./workloads.ts";

const MAX_LISTED = 10;

const { from, histories, next, bail, workload } = workerData as Batch;

// Histories throw many errors, and nobody reads their stacks.
Error.stackTraceLimit = 0;

const failures: Failure[] = [];
const listedFor = (name: string): Failure[] => failures.filter(({ checker }) => checker === name);
let played = 0;
let failedHistories = 0;
for (let taken = Atomics.add(next, 0, 1); taken < histories; taken = Atomics.add(next, 0, 1)) {
  played++;
  const { seed, violations } = await simulate(nthSeed(from, taken, workload));
  if (violations.length > 0) failedHistories++;
  for (const violation of violations) {
    const listed = listedFor(violation.checker);
    if (listed.length < MAX_LISTED && listed.at(-1)?.seed !== seed) failures.push({ seed, ...violation });
  }
  if (bail && failedHistories) Atomics.store(next, 0, histories);
}
parentPort?.postMessage({ played, failedHistories, failures } satisfies Findings);

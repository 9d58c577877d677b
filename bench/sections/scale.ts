import { createGuard, memoryStore, type Store } from "../../dist/index.js";
import { cpuMs, expectReport, heapBytes, interleave, median, noWork, repeat, ticker } from "../measure.ts";
import { against, table } from "../report.ts";

const BATCH = 1000;
const FULL_HISTORY = 10;
const FLAT_RATIO = 1.25;
// Less than any object, so nothing can be kept for each job.
const FLAT_BYTES_A_JOB = 16;

/** One guard with so many jobs, each with a full history. */
async function fleet(jobs: number) {
  let rows = memoryStore();
  const store: Store = {
    read: (key) => rows.read(key),
    swap: (key, rev, next) => rows.swap(key, rev, next),
    list: (prefix) => rows.list(prefix),
  };
  const guard = createGuard({ store });
  const nextTick = ticker();
  let turn = 0;
  const call = async () => (await guard.run({ name: "job", key: turn++ % jobs, tick: nextTick() }, noWork)).status;
  const run = (times: number) => repeat(times, () => expectReport("ran", call()));
  await run(jobs * FULL_HISTORY);
  return {
    run,
    dropRows(): void {
      rows = memoryStore();
    },
  };
}

async function heapOf(jobs: number): Promise<{ rowBytes: number; keptBytes: number }> {
  const before = await heapBytes();
  const { run, dropRows } = await fleet(jobs);
  const withRows = await heapBytes();
  dropRows();
  const withoutRows = await heapBytes();
  // Keeps the guard alive until here.
  await run(1);
  return { rowBytes: (withRows - withoutRows) / jobs, keptBytes: withoutRows - before };
}

async function msPerRun(sizes: number[]): Promise<number[]> {
  const fleets = [];
  for (const jobs of sizes) fleets.push(await fleet(jobs));
  const works = fleets.map((each) => () => each.run(BATCH));
  return (await interleave(works, { rounds: 21, warmUp: 1, clock: cpuMs })).map((each) => median(each) / BATCH);
}

export async function scale(): Promise<string> {
  const [few, many] = [1000, 10_000];
  const [fewMs = NaN, manyMs = NaN] = await msPerRun([few, many]);
  // Lets the heap settle after the timing.
  await heapOf(few);
  const [small, large] = [await heapOf(few), await heapOf(many)];
  const flat = (isFlat: boolean): string => against("flat", isFlat);
  return table(
    ["", "1,000 jobs", "10,000 jobs", "Target"],
    [
      ["CPU ms a run", fewMs.toFixed(3), manyMs.toFixed(3), flat(manyMs / fewMs < FLAT_RATIO)],
      [
        "Heap growth without the rows, KB",
        Math.round(small.keptBytes / 1024) || 0,
        Math.round(large.keptBytes / 1024) || 0,
        flat((large.keptBytes - small.keptBytes) / (many - few) < FLAT_BYTES_A_JOB),
      ],
      [
        "The memory store's heap, bytes a job",
        Math.round(small.rowBytes),
        Math.round(large.rowBytes),
        flat(large.rowBytes / small.rowBytes < FLAT_RATIO),
      ],
    ],
  );
}

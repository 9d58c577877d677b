import { complaints, planOf, type Result } from "../../harness/processes/trial.ts";
import { ourTrials, trialsIn } from "../../harness/processes/trials.ts";
import { type Cell, table } from "../report.ts";

/** Each kind of fault comes up twice, and all the trials together take some minutes. */
export const FAULT_TICKS = 48;
// A trial spends much of its time waiting for leases to run out.
const TRIALS_AT_ONCE = 3;

const COLUMNS: Record<string, (result: Result) => Cell> = {
  "Ticks done": ({ ticksDone }) => ticksDone,
  Overlaps: ({ overlaps }) => overlaps,
  "Repeated successes": ({ repeats }) => repeats,
  "Overtaken after a lapse": ({ lapsedOverlaps }) => lapsedOverlaps,
  "Redone after a lapse": ({ lapsedRepeats }) => lapsedRepeats,
  Unnoticed: ({ unnoticed }) => unnoticed,
  Faults: ({ fired }) => Object.values(fired).reduce((sum, count) => sum + count),
  "Dropped replies": ({ droppedReplies }) => droppedReplies ?? "no network",
};

export async function faults({ ticks }: { ticks: number }): Promise<string> {
  const plan = planOf(ticks);
  const rows: Cell[][] = [];
  const trials = [...ourTrials, ...(await trialsIn(new URL("../peers.ts", import.meta.url)))];
  const waiting = trials.entries();
  let done = 0;
  async function lane(): Promise<void> {
    for (const [at, trial] of waiting) {
      const result = await trial.run(plan);
      console.error(`${++done} of ${trials.length}: ${trial.title}`);
      if (ourTrials.includes(trial) && complaints(result, plan).length > 0) {
        console.error(`FAILED: ${complaints(result, plan).join("; ")}`, result);
        process.exitCode = 1;
      }
      rows[at] = [trial.title, ...Object.values(COLUMNS).map((cell) => cell(result))];
    }
  }
  await Promise.all(Array.from({ length: TRIALS_AT_ONCE }, lane));
  const { contenders, processes, leaseMs } = plan;
  const size = `${contenders} contenders in ${processes} processes, ${ticks} ticks and a lease of ${leaseMs / 1000} s:`;
  return `${size}\n\n${table(["", ...Object.keys(COLUMNS)], rows)}`;
}

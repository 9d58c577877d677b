import { complaints, planOf, type Result } from "../../harness/processes/trial.ts";
import { ourTrials, trialsIn } from "../../harness/processes/trials.ts";
import { type Cell, table } from "../report.ts";

/** Each kind of fault comes up twice, and all the trials together take some minutes. */
export const FAULT_TICKS = 48;
// A trial spends much of its time waiting for leases to run out.
const TRIALS_AT_ONCE = 3;

const COLUMNS: Record<string, (result: Result) => number> = {
  Ticks: ({ ticksDone }) => ticksDone,
  Overlaps: ({ overlaps }) => overlaps,
  "Repeated successes": ({ repeats }) => repeats,
  "Redone after a lapse": ({ lapsedRepeats }) => lapsedRepeats,
  Unnoticed: ({ unnoticed }) => unnoticed,
};

const totals = (label: string, results: Result[]): Cell[] => [
  label,
  ...Object.values(COLUMNS).map((count) => results.reduce((sum, result) => sum + count(result), 0)),
];

export async function faults({ ticks }: { ticks: number }): Promise<string> {
  const plan = planOf(ticks);
  const results: Result[] = [];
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
      results[at] = result;
    }
  }
  await Promise.all(Array.from({ length: TRIALS_AT_ONCE }, lane));
  const ours = totals(`tickguard on ${ourTrials.length} stores`, results.slice(0, ourTrials.length));
  const each = results.map((result, at) => totals(trials[at]?.title ?? "", [result]));
  return table(["Library", ...Object.keys(COLUMNS)], [ours, ...each.slice(ourTrials.length)]);
}

import type { Store } from "../../dist/index.js";
import { createScheduler, type MissedTicks } from "../../dist/scheduler/index.js";
import { startWorker } from "../../harness/servers/workerd.ts";
import { DAY, MINUTE } from "../../src/options/duration.ts";
import { dailyJobs, idleRows, type Rows, stillStore, wakeIdle } from "../idle-jobs.ts";
import { cpuMs, FIRST_TICK, FULL_HISTORY_RUNS, interleave, median, noWork, repeat } from "../measure.ts";
import { type Cell, table } from "../report.ts";

const SIZES = [20, 100, 1000];
const JOBS_A_SAMPLE = 1000;
const NEW_ISOLATES = 5;
const OUTAGES_MS = [DAY, 365 * DAY];
const ROUNDS = { rounds: 21, warmUp: 3, clock: cpuMs };

async function idleMsOnNode(): Promise<number[]> {
  const works = [];
  for (const jobs of SIZES) {
    const [scheduler, rows] = [dailyJobs(jobs), await idleRows(jobs)];
    works.push(() => repeat(JOBS_A_SAMPLE / jobs, () => wakeIdle(scheduler, rows, jobs)));
  }
  const samples = await interleave(works, ROUNDS);
  return SIZES.map((jobs, at) => (median(samples[at] ?? []) * jobs) / JOBS_A_SAMPLE);
}

async function idleMsOnWorkerd(): Promise<{ warm: number; cold: number }> {
  const rows = await idleRows(20);
  const worker = await startWorker(new URL("../idle-worker.ts", import.meta.url), { durableObjects: {} });
  const [cold, warm]: [number[], number[]] = [[], []];
  try {
    await repeat(NEW_ISOLATES, async () => {
      await worker.restart();
      cold.push(await worker.call("", { rows, times: 1 }));
    });
    await repeat(ROUNDS.rounds, async () => warm.push(await worker.call("", { rows, times: 10 })));
  } finally {
    await worker.stop();
  }
  return { warm: median(warm), cold: median(cold) };
}

const bytesOf = (rows: Rows): number => Buffer.byteLength(rows["default/job/job"]?.state ?? "");

async function outageRow(missedTicks: MissedTicks): Promise<Cell[]> {
  const job = { schedule: { cron: "* * * * *", timeZone: "Europe/Berlin" }, missedTicks, run: noWork };
  const scheduler = createScheduler<Store>({ store: (store) => store, jobs: { job }, log: false });
  const before: Rows = {};
  await repeat(FULL_HISTORY_RUNS, (at) => scheduler.runDue(stillStore(before, FIRST_TICK + at * MINUTE).store));

  // Each outage ends at a new time, so that no answer of the schedule's is remembered.
  let minutes = FULL_HISTORY_RUNS;
  async function wakeAfter(outageMs: number): Promise<{ runs: number; bytes: number }> {
    const rows = { ...before };
    const { runs } = await scheduler.runDue(stillStore(rows, FIRST_TICK + outageMs + minutes++ * MINUTE).store);
    return { runs: runs.length, bytes: bytesOf(rows) };
  }

  const { runs } = await wakeAfter(DAY);
  const times = Math.ceil(20 / runs);
  const works = OUTAGES_MS.map((outageMs) => () => repeat(times, () => wakeAfter(outageMs)));
  const samples = await interleave(works, ROUNDS);
  const cells: Cell[] = [`\`"${missedTicks}"\``, runs];
  for (const [at, outageMs] of OUTAGES_MS.entries()) {
    const after = await wakeAfter(outageMs);
    if (after.runs !== runs) throw new Error(`One wake-up made ${runs} runs, and another ${after.runs}.`);
    cells.push(`${(median(samples[at] ?? []) / times).toFixed(1)} ms, ${after.bytes} B`);
  }
  return cells;
}

export async function wakeUps(): Promise<string> {
  const onNode = await idleMsOnNode();
  const outages = [await outageRow("latest"), await outageRow("every")];
  const { warm, cold } = await idleMsOnWorkerd();
  return [
    table(
      ["Jobs", ...SIZES.map((jobs) => jobs.toLocaleString("en")), "20 on workerd", "20 in a new isolate"],
      [["ms", ...onNode.map((ms) => ms.toFixed(1)), warm.toFixed(1), cold.toFixed(0)]],
    ),
    "The first wake-up after an outage of an every-minute job, and the row that it leaves, in which only the numbers get longer:",
    table(["`missedTicks`", "Runs", "After a day", "After a year"], outages),
  ].join("\n\n");
}

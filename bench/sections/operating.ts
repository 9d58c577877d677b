import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Redis } from "ioredis";
import { fakeStore } from "../../harness/fake-store.ts";
import { fakeTime } from "../../harness/fake-time.ts";
import { startRedis } from "../../harness/servers/redis.ts";
import { createAdmin } from "../../src/admin/index.ts";
import { createGuard } from "../../src/index.ts";
import { DAY, MINUTE } from "../../src/options/duration.ts";
import { createScheduler } from "../../src/scheduler/index.ts";
import { redisStore } from "../../src/stores/redis.ts";
import { cpuMs, FIRST_TICK, FULL_HISTORY_RUNS, median, noWork, repeat } from "../measure.ts";
import { type Cell, table } from "../report.ts";

const BIN = join(import.meta.dirname, "../../dist/cli/bin.js");
const PERIOD_MS = 5 * MINUTE;
const JOBS = 100_000;
const JOBS_A_BATCH = 1000;
const HEAP_MB = 256;
const ROUNDS = 9;

function fiveMinuteJob() {
  const time = fakeTime(FIRST_TICK);
  const { process } = fakeStore(time);
  const [worker, operator] = [process(), process()];
  const schedule = { cron: "*/5 * * * *", timeZone: "Europe/Berlin" };
  const jobs = { job: { schedule, run: noWork } };
  const scheduler = createScheduler({ store: worker.store, missedTicks: "every", log: false, jobs });
  return { time, worker, operator, scheduler, admin: createAdmin({ store: operator.store }) };
}

async function historyCalls(): Promise<Cell[][]> {
  const { time, worker, operator, scheduler, admin } = fiveMinuteJob();
  const runs = (3 * DAY) / PERIOD_MS;
  await repeat(runs, async () => {
    await time.advance(PERIOD_MS);
    await scheduler.runDue();
  });
  const added = worker.calls.filter(({ key }) => key.includes("/history/")).length;
  const ticks = await Array.fromAsync(admin.ticks("job"));
  const read = ticks.filter(({ attempts }) => attempts === 1).length;
  if (read !== runs) throw new Error(`The history has ${read} runs of ${runs}.`);
  return [
    ["Store calls that history adds to a run", (added / runs).toFixed(2)],
    ["Store calls to read three days of ticks", operator.calls.length],
  ];
}

async function medianCpuMs(work: () => Promise<unknown>): Promise<string> {
  const samples: number[] = [];
  await repeat(ROUNDS, async () => {
    const startedAt = cpuMs();
    await work();
    samples.push(cpuMs() - startedAt);
  });
  return median(samples).toFixed(0);
}

async function counting(): Promise<Cell[][]> {
  const { time, scheduler, admin } = fiveMinuteJob();
  await scheduler.runDue();
  await time.advance(14 * DAY);
  const backlogMs = await medianCpuMs(async () => {
    // A backlog that has not changed is not counted again.
    await time.advance(PERIOD_MS);
    await admin.status("job");
  });
  const refusalMs = await medianCpuMs(async () => {
    const refusal = await admin
      .backfill("job", { from: FIRST_TICK - 3650 * DAY, to: FIRST_TICK })
      .catch((error) => error);
    if (refusal.reason !== "too-many") throw new Error("The backfill was not refused.");
  });
  return [
    ["CPU ms to count a backlog of two weeks", backlogMs],
    ["CPU ms to refuse a backfill of ten years", refusalMs],
  ];
}

/** One job with a full history is run, and its row is copied to the others. */
async function fill(redis: Redis): Promise<void> {
  const store = redisStore(redis);
  const guard = createGuard({ store });
  await repeat(FULL_HISTORY_RUNS, (at) => guard.run({ name: "job-0", tick: FIRST_TICK + at * MINUTE }, noWork));
  const { row } = await store.read("default/job/job-0");
  if (!row) throw new Error("The job left no row.");
  await repeat(JOBS / JOBS_A_BATCH, (batch) => {
    const keys = Array.from({ length: JOBS_A_BATCH }, (_, at) => `default/job/job-${batch * JOBS_A_BATCH + at}`);
    return Promise.all(keys.map((key) => store.swap(key, undefined, row)));
  });
}

async function statusSeconds(url: string, flags: string[], isJob: RegExp): Promise<string> {
  const startedAt = performance.now();
  const words = [`--max-old-space-size=${HEAP_MB}`, BIN, "status", "--store", url, "--timeout", "1m", ...flags];
  const child = spawn(process.execPath, words, { stdio: ["ignore", "pipe", "inherit"] });
  let printed = 0;
  createInterface({ input: child.stdout }).on("line", (line) => {
    if (isJob.test(line)) printed++;
  });
  const [code] = await once(child, "close");
  if (code !== 0 || printed !== JOBS) throw new Error(`status printed ${printed} jobs, and exited with ${code}.`);
  return ((performance.now() - startedAt) / 1000).toFixed(1);
}

async function manyJobs(): Promise<Cell[][]> {
  await using stack = new AsyncDisposableStack();
  const { url } = stack.adopt(await startRedis(), ({ stop }) => stop());
  await fill(stack.adopt(new Redis(url), (redis) => redis.disconnect()));
  return [
    ["Seconds for `status --json`", await statusSeconds(url, ["--json"], /^ +"name": "job-/)],
    ["Seconds for `status`", await statusSeconds(url, [], /^job-/)],
  ];
}

export async function operating(): Promise<string> {
  return table(["", "Measured"], [...(await historyCalls()), ...(await counting()), ...(await manyJobs())]);
}

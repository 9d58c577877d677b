import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { oneOf, parseCount } from "../../src/options/parse-options.ts";
import { simulate } from "./simulate.ts";
import { createBatch, runInThread } from "./threads.ts";
import { WORKLOADS } from "./workloads.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string" },
    from: { type: "string", default: "1" },
    histories: { type: "string", default: "1000000" },
    workload: { type: "string" },
    bail: { type: "boolean", default: false },
    threads: { type: "string", default: String(availableParallelism()) },
  },
});

async function replay(seed: number): Promise<boolean> {
  const lines: string[] = [];
  const { workload, violations } = await simulate(seed, (line) => lines.push(line));
  lines.push(`\nSeed ${seed}, workload "${workload}": ${violations.length || "no"} violations.`);
  console.log([...lines, ...violations.map(({ checker, message }) => `  ${checker}: ${message}`)].join("\n"));
  return violations.length === 0;
}

async function sweep(from: number, histories: number, threads: number): Promise<boolean> {
  const workload = values.workload && oneOf(...WORKLOADS.map(({ name }) => name))(values.workload, "--workload");
  const batch = { ...createBatch(from, histories), bail: values.bail, workload };
  const startedAt = performance.now();
  const progress = setInterval(() => console.log(`${Math.min(histories, Atomics.load(batch.next, 0))} so far`), 30_000);
  progress.unref();
  const findings = await Promise.all(Array.from({ length: threads }, () => runInThread(batch)));
  const seconds = (performance.now() - startedAt) / 1000;
  const played = findings.reduce((sum, each) => sum + each.played, 0);
  const failed = findings.reduce((sum, { failedHistories }) => sum + failedHistories, 0);
  for (const { seed, checker, message } of findings.flatMap(({ failures }) => failures)) {
    console.log(`${checker}: ${message}\n  npm run simulate -- --seed ${seed}`);
  }
  const { user, system } = process.cpuUsage();
  const speed = `${seconds.toFixed(1)} s on ${threads} threads, with ${((user + system) / 1e6).toFixed(1)} s of CPU`;
  console.log(`${played} histories from seed ${from} in ${speed}. ${failed || "None"} failed.`);
  return failed === 0;
}

const count = (option: keyof typeof values): number => parseCount(values[option], `--${option}`);

const passed = await (values.seed === undefined
  ? sweep(count("from"), count("histories"), count("threads"))
  : replay(count("seed")));
process.exitCode = passed ? 0 : 1;

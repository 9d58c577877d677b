// npm run bench [-- --write --ticks 100 --store redis] [section ...]

import { execFileSync } from "node:child_process";
import { loadavg } from "node:os";
import { parseArgs } from "node:util";
import { quietEnv } from "../harness/quiet-env.ts";
import { parseCount } from "../src/options/parse-options.ts";
import { stamp, writeSection } from "./report.ts";
import { bundles } from "./sections/bundles.ts";
import { burst } from "./sections/burst.ts";
import { commit } from "./sections/commit.ts";
import { contention } from "./sections/contention.ts";
import { cost } from "./sections/cost.ts";
import { cpu } from "./sections/cpu.ts";
import { dueTogether } from "./sections/due-together.ts";
import { fanOutCost } from "./sections/fan-out.ts";
import { FAULT_TICKS, faults } from "./sections/faults.ts";
import { instances } from "./sections/instances.ts";
import { interfaces } from "./sections/interfaces.ts";
import { keys } from "./sections/keys.ts";
import { latency } from "./sections/latency.ts";
import { locks } from "./sections/locks.ts";
import { memory } from "./sections/memory.ts";
import { million } from "./sections/million.ts";
import { operating } from "./sections/operating.ts";
import { overview } from "./sections/overview.ts";
import { queues } from "./sections/queues.ts";
import { rowSize } from "./sections/row-size.ts";
import { wakeUpBill } from "./sections/wake-up-bill.ts";
import { wakeUps } from "./sections/wake-ups.ts";

const SECTIONS: Record<string, (options: { ticks: number; store: string | undefined }) => Promise<string>> = {
  cpu,
  memory,
  "wake-ups": wakeUps,
  "fan-out": fanOutCost,
  operating,
  row: rowSize,
  bundles,
  burst,
  "due-together": dueTogether,
  keys,
  million,
  queues,
  cost,
  "wake-up-bill": wakeUpBill,
  instances,
  latency,
  commit,
  locks,
  contention,
  overview,
  interfaces,
  faults,
};

Object.assign(process.env, quietEnv);
const { values, positionals } = parseArgs({
  options: { write: { type: "boolean" }, ticks: { type: "string" }, store: { type: "string" } },
  allowPositionals: true,
});
const ticks = parseCount(values.ticks ?? FAULT_TICKS, "--ticks");
const names = positionals.map((name) => name.toLowerCase());
const unknown = names.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) throw new Error(`There is no section "${unknown}". Use ${Object.keys(SECTIONS).join(", ")}.`);

if (values.write && values.store) throw new Error("--write would drop the other stores' rows. Leave out --store.");

// The trial of faults takes as long as all the others, and times nothing.
const chosen = Object.entries(SECTIONS).filter(([name]) =>
  names.length > 0 ? names.includes(name) : name !== "faults",
);
for (const [name, measure] of chosen) {
  if (chosen.length > 1) {
    // Code that has met many stores and options is slower, so a section must not follow another in one process.
    const flags = Object.entries(values).map(([flag, value]) => (value === true ? `--${flag}` : `--${flag}=${value}`));
    execFileSync(process.execPath, [...process.execArgv, import.meta.filename, ...flags, name], { stdio: "inherit" });
    continue;
  }
  console.log(`\n## ${name}\n`);
  const startedAt = performance.now();
  const footer = stamp(name, loadavg()[0] ?? 0);
  const markdown = `${await measure({ ticks, store: values.store })}\n\n${footer}`;
  console.log(`${markdown}\n\n${name} took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
  if (values.write) writeSection(name, markdown);
}

// npm run bench [-- --write --ticks 100] [section ...]

import { loadavg } from "node:os";
import { parseArgs } from "node:util";
import { quietEnv } from "../harness/quiet-env.ts";
import { parseCount } from "../src/options/parse-options.ts";
import { stamp, writeSection } from "./report.ts";
import { bundles } from "./sections/bundles.ts";
import { burst } from "./sections/burst.ts";
import { commit } from "./sections/commit.ts";
import { cost } from "./sections/cost.ts";
import { cpu } from "./sections/cpu.ts";
import { fanOutCost } from "./sections/fan-out.ts";
import { FAULT_TICKS, faults } from "./sections/faults.ts";
import { latency } from "./sections/latency.ts";
import { locks } from "./sections/locks.ts";
import { rowSize } from "./sections/row-size.ts";
import { scale } from "./sections/scale.ts";

// The sections in this process come first, while its heap is small and its code has met only one store.
const SECTIONS: Record<string, (options: { ticks: number }) => Promise<string>> = {
  cpu,
  scale,
  "fan-out": fanOutCost,
  row: rowSize,
  bundles,
  burst,
  cost,
  latency,
  commit,
  locks,
  faults,
};

Object.assign(process.env, quietEnv);
const { values, positionals } = parseArgs({
  options: { write: { type: "boolean" }, ticks: { type: "string" } },
  allowPositionals: true,
});
const ticks = parseCount(values.ticks ?? FAULT_TICKS, "--ticks");
const names = positionals.map((name) => name.toLowerCase());
const unknown = names.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) throw new Error(`There is no section "${unknown}". Use ${Object.keys(SECTIONS).join(", ")}.`);

const chosen = Object.entries(SECTIONS).filter(([name]) => names.length === 0 || names.includes(name));
for (const [at, [name, measure]] of chosen.entries()) {
  console.log(`\n## ${name} (${at + 1} of ${chosen.length})\n`);
  const startedAt = performance.now();
  const footer = stamp(name, loadavg()[0] ?? 0);
  const markdown = `${await measure({ ticks })}\n\n${footer}`;
  console.log(`${markdown}\n\n${name} took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
  if (values.write) writeSection(name, markdown);
}

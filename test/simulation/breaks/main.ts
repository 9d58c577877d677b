import { readFileSync, writeFileSync } from "node:fs";
import { URL } from "node:url";
import { parseArgs } from "node:util";
import { registerBreakHook } from "./hook.ts";

const SEEDS_FILE = new URL("seeds.json", import.meta.url);

registerBreakHook();
const { BREAKS } = await import("./index.ts");
const { hunt } = await import("./hunt.ts");

// Histories throw many errors, and nobody reads their stacks.
Error.stackTraceLimit = 0;

const { values, positionals } = parseArgs({ allowPositionals: true, options: { save: { type: "boolean" } } });
const [only = ""] = positionals;
const chosen = BREAKS.filter(({ name, caughtBy }) => name.includes(only) || caughtBy === only);
if (chosen.length === 0) throw new Error(`No break has "${only}" in its name, or as its checker.`);

const seeds: Record<string, number | undefined> = JSON.parse(readFileSync(SEEDS_FILE, "utf8"));
let caught = 0;
for (const broken of chosen) {
  const { name, caughtBy } = broken;
  const { seed, played } = await hunt(broken, seeds[name]);
  if (seed === undefined) {
    console.log(`${name}: MISSED by ${caughtBy} in ${played} histories`);
    continue;
  }
  const search = seed === seeds[name] ? "" : `, after a search of ${played} histories`;
  console.log(`${name}: caught by ${caughtBy} at seed ${seed}${search}`);
  seeds[name] = seed;
  caught++;
}
console.log(`\n${caught} of ${chosen.length} breaks were caught.`);

if (values.save) {
  const current = Object.fromEntries(BREAKS.map(({ name }) => [name, seeds[name]]));
  writeFileSync(SEEDS_FILE, `${JSON.stringify(current, undefined, 2)}\n`);
}
process.exitCode = caught === chosen.length ? 0 : 1;

// npm run faults [-- --ticks 30 --lease 5000] [store ...]

import { parseArgs } from "node:util";
import { parsePositiveDuration } from "../../src/options/duration.ts";
import { parseCount } from "../../src/options/parse-options.ts";
import { quietEnv } from "../quiet-env.ts";
import { complaints, FULL_PLAN, planOf } from "./trial.ts";
import { ourTrials } from "./trials.ts";

Object.assign(process.env, quietEnv);
const { values, positionals } = parseArgs({
  options: { ticks: { type: "string" }, lease: { type: "string" } },
  allowPositionals: true,
});
const plan = {
  ...planOf(parseCount(values.ticks ?? FULL_PLAN.ticks, "--ticks")),
  leaseMs: parsePositiveDuration(values.lease ?? FULL_PLAN.leaseMs, "--lease"),
};

const chosen = positionals.flatMap((word) => {
  const found = ourTrials.filter(({ title }) => title.toLowerCase().includes(word.toLowerCase()));
  if (found.length > 0) return found;
  throw new Error(`"${word}" is in none of: ${ourTrials.map(({ title }) => title).join(", ")}.`);
});

console.log(plan);
for (const { title, run } of chosen.length > 0 ? chosen : ourTrials) {
  const result = await run(plan);
  const wrong = complaints(result, plan);
  console.log(`${title}: ${wrong.length > 0 ? `FAILED, ${wrong.join("; ")}` : "passed"}`, result);
  if (wrong.length > 0) process.exitCode = 1;
}

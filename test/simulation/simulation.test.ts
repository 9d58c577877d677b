import { beforeAll, describe, expect, test } from "vitest";
import { simulate, type Verdict } from "./simulate.ts";
import { nthSeed, WORKLOADS } from "./workloads.ts";

const HISTORIES = 400 * WORKLOADS.length;
// Real time says only how loaded the machine is. A history that does not end runs out of timers.
const NO_TIMEOUT = 0;

describe(`${HISTORIES} histories`, () => {
  const verdicts: Verdict[] = [];
  beforeAll(async () => {
    // Histories throw many errors, and nobody reads their stacks.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    for (let count = 0; count < HISTORIES; count++) verdicts.push(await simulate(nthSeed(1, count)));
    Error.stackTraceLimit = stackTraceLimit;
  }, NO_TIMEOUT);

  test("break no promise", () => {
    const failures = verdicts.flatMap(({ seed, violations }) =>
      violations.map(({ checker, message }) => `${checker}: ${message} Replay: npm run simulate -- --seed ${seed}`),
    );
    expect(failures.slice(0, 10)).toEqual([]);
  });

  test.for(WORKLOADS)("reach each fault and outcome of $name at least ten times", ({ name, mustReach }) => {
    const own = verdicts.filter(({ workload }) => workload === name);
    expect(mustReach.filter((what) => own.filter(({ reached }) => reached.has(what)).length < 10)).toEqual([]);
  });
});

describe("a seed", { timeout: NO_TIMEOUT }, () => {
  const seeds = Array.from({ length: 40 }, (_, count) => nthSeed(1, count));

  async function traceOf(seed: number) {
    const lines: string[] = [];
    await simulate(seed, (line) => lines.push(line));
    return lines.join("\n");
  }

  test("gives the same history each time, and one of its own", async () => {
    const traces = new Set();
    for (const seed of seeds) {
      const trace = await traceOf(seed);
      expect(await traceOf(seed)).toBe(trace);
      traces.add(trace);
    }
    expect(traces.size).toBe(40);
  });

  test("gives the same history whether or not it is traced", async () => {
    for (const seed of seeds) {
      expect([...(await simulate(seed, () => {})).reached]).toEqual([...(await simulate(seed)).reached]);
    }
  });
});

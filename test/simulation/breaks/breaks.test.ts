import { spawnSync } from "node:child_process";
import { fileURLToPath, URL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { WORKLOADS } from "../workloads.ts";
import { replace } from "./break.ts";
import { DECLARED } from "./hook.ts";
import { BREAKS } from "./index.ts";

// Only broken code that spins for ever, or a search for many lost seeds, takes this long.
const TIMEOUT_MS = 480_000;

describe("the simulator catches it when", () => {
  let output = "";
  beforeAll(() => {
    // Vitest loads modules in its own way, past Node's hooks.
    const main = fileURLToPath(new URL("main.ts", import.meta.url));
    const { stdout, stderr } = spawnSync(process.execPath, [main], { encoding: "utf8", timeout: TIMEOUT_MS });
    output = stdout + stderr;
  }, 2 * TIMEOUT_MS);

  test.for(BREAKS)("$name", ({ name, caughtBy }) => {
    const line = output.split("\n").find((each) => each.startsWith(`${name}: `));
    expect(line ?? output).toContain(`${name}: caught by ${caughtBy} at seed`);
  });
});

test("every checker has a break to catch", () => {
  const idle = new Set(WORKLOADS.flatMap(({ checkers }) => checkers));
  for (const { caughtBy } of BREAKS) idle.delete(caughtBy);
  expect([...idle]).toEqual([]);
});

test("no two breaks share a name", () => {
  expect(new Set(BREAKS.map(({ name }) => name)).size).toBe(BREAKS.length);
});

test("a break of a rule that is gone says so, and lists what the module has", () => {
  const module = { fits: () => true, [DECLARED]: { grant() {}, renew() {} } };
  expect(replace(module, "fits", (fits) => fits)).toThrow('no function "fits". It declares grant, renew.');
});

test("a break of a module that the hook did not see says so", () => {
  expect(replace({ fits: () => true }, "fits", (fits) => fits)).toThrow("loaded before the hook");
});

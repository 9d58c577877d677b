import { execFile } from "node:child_process";
import { globSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { test } from "vitest";
import { writePageFiles } from "./page-files.ts";
import { root } from "./pages.ts";

const { folder, files } = writePageFiles("docs/guides/testing.md");
const examples = join(root, "test/testing/examples");

const node = (cwd: string, ...args: string[]) =>
  promisify(execFile)(process.execPath, args, { cwd, env: { ...process.env, NO_COLOR: "1" } }).then(
    ({ stdout }) => stdout,
    (error) => Promise.reject(new Error(`${error.message}${error.stdout}`)),
  );

test.concurrent("the page's own tests pass", async ({ expect }) => {
  expect(await node(folder, "--test", "--test-reporter=tap", ...files)).toMatch(/^# pass 3\n# fail 0$/m);
});

test.concurrent("the node:test files that it links to pass", async ({ expect }) => {
  const tests = globSync("*/*.test.js", { cwd: examples });
  expect(tests).toHaveLength(3);
  const report = await node(examples, "--test", "--test-reporter=tap", "--test-concurrency=3", ...tests);
  expect(report).toMatch(/^# pass \d\d+\n# fail 0$/m);
});

test.concurrent("the Vitest file that it links to passes inside workerd", async ({ expect }) => {
  const vitest = join(root, "node_modules/vitest/vitest.mjs");
  const report = await node(join(examples, "worker"), vitest, "run", "--testTimeout=60000");
  expect(report).toMatch(/Tests +2 passed \(2\)/);
});

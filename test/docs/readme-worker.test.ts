import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTestHarness } from "wrangler";
import { read, root, tokensOf } from "./pages.ts";

const blocks = tokensOf(read("README.md")).filter(
  ({ type, text }) => /^code/.test(type) && text.includes("LeaseObject"),
);
const shown = (start: RegExp) => blocks.find(({ text }) => start.test(text)).text;

const worker = shown(/^import/);
const jsonc = JSON.parse(shown(/^\/\/ wrangler\.jsonc/).replace(/^\/\/.*/, ""));
const toml = shown(/^# wrangler\.toml/);
const base = { name: "app", main: "worker.ts", compatibility_date: "2026-12-01" };
const baseToml = Object.entries(base)
  .map(([key, value]) => `${key} = "${value}"\n`)
  .join("");

const migration = JSON.parse(shown(/^\{ "tag"/));
const { exports: _, ...withoutExports } = jsonc;

test.each([
  ["wrangler.jsonc", "exports", JSON.stringify({ ...base, ...jsonc })],
  [
    "wrangler.jsonc",
    "migrations",
    JSON.stringify({ ...base, ...withoutExports, migrations: [{ tag: "v1" }, migration] }),
  ],
  ["wrangler.toml", "migrations", `${baseToml}[[migrations]]\ntag = "v1"\n${toml}`],
])("the README's Worker reaches its store with %s and %s", async (file, _way, config) => {
  // Inside the package, to find its imports.
  mkdirSync(join(root, ".tools"), { recursive: true });
  const folder = mkdtempSync(join(root, ".tools/readme-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "worker.ts"), worker.replace(/^declare function (\w+).*/gm, "async function $1() {}"));
  writeFileSync(join(folder, file), config);

  const harness = createTestHarness({ workers: [{ configPath: join(folder, file) }] });
  onTestFinished(() => harness.close());
  await harness.listen();
  const fired = await harness.getWorker().scheduled({ cron: jsonc.triggers.crons[0], scheduledTime: new Date() });
  expect(fired.outcome).toBe("ok");
});

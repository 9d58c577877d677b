import { execFile } from "node:child_process";
import { appendFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createTestHarness } from "wrangler";
import { quietEnv } from "../../harness/quiet-env.ts";
import { copySource } from "../support/copy-source.ts";

const root = join(import.meta.dirname, "../..");
const home = await mkdtemp(join(tmpdir(), "tickguard-wrangler-"));
afterAll(() => rm(home, { recursive: true }));

// An empty home and a bare environment, so that Wrangler finds no account.
const wrangler = (args: string[], cwd = root) =>
  promisify(execFile)(process.execPath, [join(root, "node_modules/wrangler/bin/wrangler.js"), ...args], {
    cwd,
    env: { ...quietEnv, HOME: home, PATH: process.env.PATH, NO_COLOR: "1" },
  });

const checkTypes = (cwd?: string) => wrangler(["types", "workers/env.d.ts", "--check"], cwd);

test.each(["staging", "production"])(
  "%s builds with every binding, a namespace of its own and no warning",
  async (env) => {
    const { stdout, stderr } = await wrangler(["deploy", "--dry-run", "--env", env]);
    expect(stderr).toBe("");
    for (const binding of ["TICKGUARD (LeaseObject)", "INVENTORY (Inventory)", `TICKGUARD_NAMESPACE ("${env}")`]) {
      expect(stdout).toContain(`env.${binding}`);
    }
  },
);

test("the scheduler's Worker builds with no warning", async () => {
  const { stdout, stderr } = await wrangler(["deploy", "--dry-run", "--config", "workers/scheduler/wrangler.toml"]);
  expect(stderr).toBe("");
  expect(stdout).toContain("env.TICKGUARD (LeaseObject)");
});

test("the queue's Worker runs a timer in its consumer", async () => {
  const harness = createTestHarness({ workers: [{ configPath: join(root, "workers/queue/wrangler.toml") }] });
  onTestFinished(() => harness.close());
  await harness.listen();
  const worker = harness.getWorker();
  expect((await worker.fetch("/customer-7", { method: "POST" })).status).toBe(200);
  await worker.scheduled({ cron: "* * * * *", scheduledTime: new Date() });
  const logged = () => harness.getLogs().map((log) => log.message);
  await expect.poll(logged, { timeout: 20_000 }).toContainEqual(expect.stringMatching(/^The report of .* customer-7/));
});

test("staging and production each run one tick, under their own namespaces", async () => {
  const names = ["staging", "production"];
  const harness = createTestHarness({
    workers: names.map((env) => ({ configPath: join(root, "wrangler.toml"), env })),
  });
  onTestFinished(() => harness.close());
  await harness.listen();

  for (const name of names) {
    const worker = harness.getWorker(`tickguard-sync-stock-${name}`);
    await worker.scheduled({ cron: "*/5 * * * *", scheduledTime: new Date("2026-01-01T03:00:00Z") });
    expect(await (await worker.fetch("/")).json()).toHaveLength(2);
    await expect
      .poll(
        () =>
          harness
            .getLogs()
            .map((log) => log.message)
            .join(),
        { timeout: 20_000 },
      )
      .toMatch(new RegExp(`"namespace":"${name}"`));
  }
});

test("the generated Env types are current: if not, run `npm run types`", async () => {
  expect((await checkTypes()).stdout).toContain("up to date");
});

test("a variable that the types lack is noticed", async () => {
  const copy = join(home, "copy");
  for (const name of ["workers", "wrangler.toml"]) await copySource(join(root, name), join(copy, name));
  await appendFile(join(copy, "wrangler.toml"), '\n[env.preview.vars]\nADDED = "1"\n');
  await expect(checkTypes(copy)).rejects.toThrow("out of date");
});

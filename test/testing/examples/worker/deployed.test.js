// Works under any runner: Wrangler's test harness builds the Worker as a deploy would, and starts it under Miniflare.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTestHarness } from "wrangler";

test("the Worker as it is deployed sends one report a tick", async (t) => {
  const harness = createTestHarness({ workers: [{ configPath: `${import.meta.dirname}/wrangler.toml` }] });
  t.after(() => harness.close());
  await harness.listen();
  const worker = harness.getWorker();

  const tick = { cron: "0 3 * * *", scheduledTime: new Date("2026-01-01T03:00:00Z") };
  assert.equal((await worker.scheduled(tick)).outcome, "ok");
  assert.equal((await worker.scheduled(tick)).outcome, "ok");
  const { REPORTS } = await worker.getEnv();
  assert.equal((await REPORTS.list()).keys.length, 1);
});

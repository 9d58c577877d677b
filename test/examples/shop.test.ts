import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTestHarness } from "wrangler";

test("as it stands, the scheduler's Worker syncs the stock at its first wake-up", async () => {
  const configPath = join(import.meta.dirname, "../../workers/scheduler/wrangler.toml");
  const harness = createTestHarness({ workers: [{ configPath }] });
  onTestFinished(() => harness.close());
  await harness.listen();
  const stock = async () => (await harness.fetch("/")).json();

  expect(await stock()).toEqual([]);
  const { outcome } = await harness.getWorker().scheduled({ cron: "* * * * *", scheduledTime: new Date() });
  expect(outcome).toBe("ok");
  expect(await stock()).toEqual([
    { sku: "mug", quantity: 120 },
    { sku: "teapot", quantity: 8 },
  ]);
});

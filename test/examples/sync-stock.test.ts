import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTestHarness } from "wrangler";
import { listen } from "../../harness/loopback.ts";
import { quietEnv } from "../../harness/quiet-env.ts";

Object.assign(process.env, quietEnv);

async function deploy(vars = {}) {
  const harness = createTestHarness({
    workers: [{ configPath: join(import.meta.dirname, "../../wrangler.toml"), vars }],
  });
  onTestFinished(() => harness.close());
  await harness.listen();
  const worker = harness.getWorker();
  return {
    worker,
    fire: async (time: string) =>
      (await worker.scheduled({ cron: "*/5 * * * *", scheduledTime: new Date(time) })).outcome,
    stock: async () => (await harness.fetch("/")).json(),
  };
}

test("as it stands, the Worker copies the sample feed into the inventory, and refuses an older fence", async () => {
  const { worker, fire, stock } = await deploy();
  expect(await stock()).toEqual([]);
  expect(await fire("2026-01-01T03:00:00Z")).toBe("ok");

  const { INVENTORY } = await worker.getEnv();
  await expect(async () => await INVENTORY.getByName("shop").replace([], 1)).rejects.toThrow("A later run");
  expect(await stock()).toEqual([
    { sku: "mug", quantity: 120 },
    { sku: "teapot", quantity: 8 },
  ]);
});

test("three deliveries of one tick download the feed once", async () => {
  let downloads = 0;
  const supplier = await listen(
    createServer((_, response) => response.end(JSON.stringify([{ sku: "mug", quantity: ++downloads }]))),
  );
  onTestFinished(supplier.stop);
  const { fire, stock } = await deploy({ SUPPLIER_FEED_URL: supplier.url });

  const outcomes = await Promise.all(["00", "00", "48"].map((second) => fire(`2026-01-01T03:00:${second}Z`)));
  expect(outcomes).toEqual(["ok", "ok", "ok"]);
  expect(downloads).toBe(1);
  expect(await stock()).toEqual([{ sku: "mug", quantity: 1 }]);
});

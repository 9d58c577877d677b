import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTestHarness } from "wrangler";
import { listen } from "../../harness/loopback.ts";
import { quietEnv } from "../../harness/quiet-env.ts";

Object.assign(process.env, quietEnv);

test("on workerd, an export that fails once and outgrows three invocations copies each page once", async () => {
  const requested = [];
  const orders = await listen(
    createServer((request, response) => {
      const page = Number(new URL(request.url, "http://orders").searchParams.get("cursor") || 1);
      if (requested.push(page) === 2) return response.writeHead(503).end();
      response.end(JSON.stringify({ orders: [page], next: page < 8 ? `${page + 1}` : undefined }));
    }),
  );
  onTestFinished(orders.stop);
  const configPath = join(import.meta.dirname, "../../workers/long-export.wrangler.toml");
  const harness = createTestHarness({ workers: [{ configPath, vars: { ORDERS_URL: orders.url, PAGES_PER_LEG: 3 } }] });
  onTestFinished(() => harness.close());
  await harness.listen();
  const worker = harness.getWorker();
  const fire = async (day: string) =>
    (await worker.scheduled({ cron: "0 2 * * *", scheduledTime: new Date(`${day}T02:00:00Z`) })).outcome;
  const { EXPORTS } = await worker.getEnv();
  const read = async (name: string) => (await EXPORTS.get(`2026-01-01T02:00:00.000Z/${name}.json`))?.json();

  expect(await fire("2026-01-01")).toBe("exception");
  // The next day's tick resumes the export, and the queue brings the other legs.
  expect(await fire("2026-01-02")).toBe("ok");
  await expect.poll(() => read("done"), { timeout: 30_000 }).toEqual({ pages: 8 });
  expect(await fire("2026-01-01")).toBe("ok");

  expect(requested).toEqual([1, 2, 2, 3, 4, 5, 6, 7, 8]);
  expect(await read("5")).toEqual([5]);
  expect((await EXPORTS.list()).objects).toHaveLength(9);
});

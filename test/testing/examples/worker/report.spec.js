// Runs inside workerd, with the real Durable Object. Rows outlive a test, so each takes a later tick or a test store.

import { env } from "cloudflare:workers";
import { executionContext, scheduledController, testStore } from "tickguard/testing";
import { expect, test } from "vitest";
import worker, { createScheduled } from "./index.ts";

const fire = (scheduled, scheduledTime) =>
  scheduled(scheduledController({ cron: "0 3 * * *", scheduledTime }), env, executionContext());
const reportsOf = async (day) => (await env.REPORTS.list({ prefix: day })).keys;

test("a tick that comes twice at once sends one report", async () => {
  await Promise.all([fire(worker.scheduled, "2026-01-01T03:00:00Z"), fire(worker.scheduled, "2026-01-01T03:00:48Z")]);
  expect(await reportsOf("2026-01-01")).toHaveLength(1);
});

test("no report goes out while the store is down", async () => {
  const store = testStore({ now: "2026-01-02T03:00:00Z" });
  const scheduled = createScheduled(() => store);
  store.failFor("1m");
  await expect(store.advanceUntil(fire(scheduled, store.now()))).rejects.toThrow("The store did not answer");
  expect(await reportsOf("2026-01-02")).toHaveLength(0);

  await store.advance("1m");
  await fire(scheduled, "2026-01-02T03:00:00Z");
  expect(await reportsOf("2026-01-02")).toHaveLength(1);
});

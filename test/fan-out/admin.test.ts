import { ConfigError, memoryStore } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { createScheduler } from "tickguard/scheduler";
import { expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { remoteAdmin } from "../../src/cli/remote-admin.ts";
import { onCall, TOKEN } from "../cli/terminal.ts";
import { scheduled, today } from "../support/scheduled.ts";
import { billing, collect } from "./billing.ts";

test("a status lists each tick that has ids left, from the job's row alone", async () => {
  const service = billing(30);
  service.declines = (id) => id === service.ids[7];
  const { wakeUntil, process } = scheduled({ schedule: "0 * * * *", run: service.run });
  await wakeUntil("13:00");
  const { store, calls } = process();
  const errors = [{ id: service.ids[7], error: { name: "Error", message: "The card was declined." } }];
  const each = { done: 29, failed: 1, isScanned: true, failedIds: [service.ids[7]], errors };
  expect((await createAdmin({ store }).status("job")).fanOut).toEqual([
    { tick: new Date(NOON), ...each },
    { tick: new Date(today("13:00")), ...each },
  ]);
  expect(calls).toHaveLength(1);
});

test("a checkpoint of the job's own is no fan-out", async () => {
  const { wake, status } = scheduled({
    schedule: "0 * * * *",
    run: (run) => run.continueLater({ tickguardFanOut: 1 }),
  });
  await wake();
  expect(await status()).toMatchObject({ health: "ok", fanOut: undefined });
});

test("failedIds gives none once the tick has succeeded", async () => {
  const service = billing(3);
  service.declines = () => true;
  const { wake, wakeUntil, admin } = scheduled({ schedule: "0 * * * *", run: service.run });
  const failedIds = () => collect(admin.failedIds("job", { tick: today("12:00") }));
  await wake();
  expect(await failedIds()).toHaveLength(3);
  service.declines = () => false;
  await wakeUntil("12:10");
  expect(await failedIds()).toEqual([]);
  await wakeUntil("14:00");
  expect(await failedIds()).toEqual([]);
});

test("failedIds for another tick names those that have a fan-out, and does not say that none failed", async () => {
  const service = billing(3);
  service.declines = () => true;
  const { wake, admin } = scheduled({ schedule: "0 * * * *", run: service.run });
  await wake();
  await expect(collect(admin.failedIds("job", { tick: today("11:00") }))).rejects.toThrow(
    'The job "job" has no unfinished fan-out for tick 2026-01-05T11:00:00.000Z. It has one for 2026-01-05T12:00:00.000Z.',
  );
  expect(() => admin.failedIds("job", {})).toThrow(ConfigError);
});

test("3,000 failed ids of a job with a key come through the admin's routes, each once, and are not listed as jobs", async () => {
  const service = billing(3000, { batchSize: 500 });
  service.declines = () => true;
  const where = { store: memoryStore(), namespace: "prod" };
  // A delay is due at once, and then not again in the test.
  const jobs = { billing: { key: "eu", schedule: { fixedDelay: "1d" }, run: (run) => service.run(run, {}) } };
  const { runs } = await createScheduler({ ...where, jobs, log: false }).runDue();
  const [{ tick }] = runs;

  const { site } = await onCall(where.store);
  for (const admin of [createAdmin(where), remoteAdmin(new URL(`${site.url}/admin/`), TOKEN, 30_000)]) {
    expect((await collect(admin.failedIds("billing", { key: "eu", tick }))).sort()).toEqual(service.ids);
    const [job, ...others] = await collect(admin.list());
    expect([job.fanOut[0], others]).toMatchObject([{ tick, failed: 3000 }, []]);
    await expect(collect(admin.failedIds("billing", { tick }))).rejects.toThrow(ConfigError);
  }
});

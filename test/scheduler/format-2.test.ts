// Rows in format 2 as they were first written. Every later version must open them whole, so the file never changes.

import { expect, test } from "vitest";
import { released } from "../release/versions.ts";
import { clockOf, scheduled, today } from "../support/scheduled.ts";
import rows from "./format-2.json" with { type: "json" };

async function stored() {
  const schedule = { cron: "0 * * * *", timeZone: "Europe/Berlin" };
  const job = scheduled({ schedule, missedTicks: "every", grace: "10m" }, { start: today("20:01") });
  for (const [key, state] of Object.entries(rows))
    await job.rows.swap(key, undefined, { rev: "1", state: JSON.stringify(state) });
  return job;
}

test("a stored job and its history open whole", async () => {
  const job = await stored();
  expect(await job.status()).toMatchObject({
    health: "failing",
    lastError: { message: "The card was declined." },
    failingSince: new Date(today("13:00")),
    lost: [{ from: new Date(today("13:00")), to: new Date(today("13:00")) }],
    owed: 3,
  });
  const ticks = await Array.fromAsync(job.admin.ticks("job"));
  expect(ticks.map(({ tick, status }) => `${clockOf(tick)} ${status}`)).toEqual([
    "20:00 waiting",
    ...["19:00", "18:00", "17:00", "16:00", "15:00"].map((clock) => `${clock} succeeded`),
    "14:00 resolved",
    "13:00 failed",
    "12:00 succeeded",
    "10:00 waiting",
    "09:00 waiting",
  ]);
  expect(await job.admin.sendAlerts(() => {})).toEqual([]);
});

test("a stored job goes on with its backfill, its next leg and its kept checkpoint", async () => {
  const job = await stored();
  await job.wakeUntil("22:00");
  await job.admin.trigger("job", { tick: today("13:00") });
  await job.wake();
  expect(job.starts()).toEqual([
    "09:00@20:01",
    "10:00@20:01",
    "20:00@22:00",
    "21:00@22:00",
    "22:00@22:00",
    "13:00@22:01",
  ]);
  expect(job.started.flatMap(({ run }) => run.checkpoint ?? [])).toEqual(["next", { page: 2 }]);
});

test("the first release refuses the row, and leaves it alone", async () => {
  const job = await stored();
  const before = await job.state();
  const call = released.createGuard({ store: job.rows }).run({ name: "job", tick: today("20:00") }, () => {});
  await expect(call).rejects.toMatchObject({ kind: "unreadable", message: expect.stringContaining("newer format 2") });
  expect(await job.state()).toBe(before);
});

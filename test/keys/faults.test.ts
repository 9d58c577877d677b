import { expect, test } from "vitest";
import { hostOf } from "../../src/store/host.ts";
import { keyed } from "../support/keyed.ts";
import { today } from "../support/scheduled.ts";
import { failing, MINUTE, never } from "../support/world.ts";

const at = (clock) => ({ at: today(clock) });

/** Changes a key's row as another version or runtime would have written it. It stays due, and needs attention. */
async function rewrite({ rows, rowOf }, key, change) {
  const { rev, state } = await rowOf(key);
  const next = { rev: "other", state: change(state), wakeAt: today("12:01"), attention: true };
  await rows.keys.swap(`default/job/job/${key}`, rev, next);
}

const UNREADABLE = [
  ["a newer format", (state) => state.replace('"tickguard":3', '"tickguard":4')],
  ["a zone that this runtime lacks", (state) => state.replace("Europe/Berlin", "Mars/Olympus")],
];

test("a run that sets its timer for now gets a new tick, though the clock has not moved", async () => {
  const job = keyed({
    run: ({ key }, self) => job.started.length < 3 && job.scheduler.schedule("job", { key, schedule: { in: 0 } }, self),
  });
  await job.set("a", { in: 0 });
  await job.wakeUntil("12:05");
  expect(job.started).toHaveLength(3);
});

test.each([
  ["is running", (_, self) => self.sleep(MINUTE)],
  ["has succeeded", () => {}],
])("a process that has not seen a key sets a new tick for now, though its timer for now %s", async (_, run) => {
  const job = keyed({ run });
  const other = job.process();
  const setFromOther = (key, schedule) => job.time.finish(job.scheduler.schedule("job", { key, schedule }, other));
  await setFromOther("b", at("18:00"));
  await job.set("a", { in: 0 });
  job.launch();
  await job.time.advance(0);
  expect(job.started).toHaveLength(1);

  expect(await setFromOther("a", { in: 0 })).toEqual({ next: new Date(today("12:00") + 1) });
  await job.wakeUntil("12:05");
  expect(job.started).toHaveLength(2);
});

test("a delay counts from the store's time, though the caller's clocks stood still since its last call", async () => {
  const job = keyed();
  await job.set("other", at("18:00"));
  await job.set("a", at("18:00"));
  const host = hostOf(job.api.store);
  const { now, wallNow } = host;
  await job.skipTo("13:00");
  Object.assign(host, { now: () => now() - 60 * MINUTE, wallNow: () => wallNow() - 60 * MINUTE });
  expect(await job.set("a", { in: "30m" })).toEqual({ next: new Date(today("13:30")) });
});

test("an edit that finds missed ticks does not make the job overdue", async () => {
  const job = keyed({ grace: "10m" });
  await job.set("a", "* * * * *");
  await job.skipTo("12:03");
  await job.set("a", "0 18 * * *");
  expect(await job.time.finish(job.admin.sendAlerts(() => {}))).toEqual([]);
});

test("a job has not recovered just because its index does not show a lost timer yet", async () => {
  const job = keyed({ maxAttempts: 1, run: failing });
  await job.set("a", at("12:00"));
  const { listAttention } = job.rows.keys;
  const isBehind = () => job.time.now() < today("12:00") + 5000;
  job.rows.keys.listAttention = (group, query) => listAttention(isBehind() ? "none/" : group, query);
  await job.wake();
  await job.wakeUntil("12:10");
  expect(job.told()).toEqual(["gave-up"]);
});

test("health and alerts name a lost timer with its milliseconds, so that an operator can type it back", async () => {
  const job = keyed({ maxAttempts: 1, run: failing });
  await job.set("a", at("12:00:09.863"));
  await job.wakeUntil("12:02");
  expect(JSON.stringify(await job.admin.status("job", { key: "a" }))).toContain(
    "Tick 2026-01-05T12:00:09.863Z was lost",
  );
  expect(job.alerts[0].message).toContain("2026-01-05T12:00:09.863Z");
});

test("a key that hangs under runDue is told of, though no other wake-up finds it due", async () => {
  const job = keyed({ run: (_, self) => self.sleep(40 * MINUTE) });
  await job.set("a", at("12:00"));
  await job.wakeUntil("12:20");
  expect(job.told()).toEqual(["failing"]);
  await job.wakeUntil("13:00");
  expect([job.runs(), job.told()]).toEqual([["a 12:00@12:00"], ["failing", "recovered"]]);
});

test.each(UNREADABLE)("a key with %s holds up no other, and is told as overdue", async (_, change) => {
  const job = keyed();
  await job.set("a", { cron: "1 13 * * *", timeZone: "Europe/Berlin" });
  await job.set("b", at("12:02"));
  await rewrite(job, "a", change);
  await job.wakeUntil("12:10");
  expect([job.runs(), job.told()]).toEqual([["b 12:02@12:02"], ["overdue"]]);
  expect(job.faults[0].message).toMatch(/[/"]a" has/);
});

test.each(UNREADABLE)("a process that lives on reports a key with %s once a minute", async (_, change) => {
  const errors = [];
  const job = keyed({}, { onError: (error) => errors.push(error) });
  await job.set("a", { cron: "1 13 * * *", timeZone: "Europe/Berlin" });
  await rewrite(job, "a", change);
  const replica = job.replica();
  await job.skipTo("12:10");
  await job.time.finish(replica.stop());
  expect(job.told()).toEqual(["overdue"]);
  expect(errors.length).toBeLessThanOrEqual(10);
});

test("a key that never ends is unfinished when its process stops", async () => {
  const job = keyed({ run: never });
  await job.set("a", at("12:01"));
  const replica = job.replica();
  await job.skipTo("12:05");
  expect(await job.time.finish(replica.stop())).toEqual({ unfinished: ["job"] });
});

test.each([100, 500])("keys that miss ticks keep a wake-up within a maxStoreCalls of %i", async (maxStoreCalls) => {
  const job = keyed({ grace: "1d" }, { maxStoreCalls });
  for (let key = 0; key < 150; key++) await job.set(key, "0 * * * *");
  await job.skipTo("14:00");
  const wakeUps = [];
  await job.wakeUntil("14:30", () => wakeUps.push(job.launch()));
  expect(Math.max(...wakeUps.map(({ calls }) => calls.length))).toBeLessThanOrEqual(maxStoreCalls);
  expect(job.started).toHaveLength(150);
});

test.each([
  ["fires", (job, minute) => job.set("a", { in: 0 }).then(() => minute)],
  ["is given another cron", (job, minute) => job.set("a", `${minute % 7}-59/2 * * * *`)],
  ["is cancelled and set", (job) => job.cancel("a").then(() => job.set("a", { in: "2m" }))],
])("the row of a key that %s again and again stays small", async (_, change) => {
  const job = keyed();
  for (let minute = 0; minute < 200; minute++) {
    await change(job, minute);
    await job.time.advance(MINUTE);
    await job.wake();
  }
  expect((await job.rowOf("a")).state.length).toBeLessThan(2000);
});

test("a process that lives on does not spin on a count that its index still shows", async () => {
  const job = keyed({ grace: "1d" });
  await job.set("a", "* * * * *");
  await job.skipTo("12:03");
  await job.set("a", "0 18 * * *");
  await job.wake(job.build({ maxStoreCalls: 1 }));
  const { listDue } = job.rows.keys;
  const stale = await listDue("default/job/job/", today("12:04"), { limit: 10 });
  job.rows.keys.listDue = async (...query) => ({ ...(await listDue(...query)), entries: stale.entries });
  const replica = job.replica();
  await job.time.advance(10_000);
  await job.time.finish(replica.stop());
  expect(stale.entries).toHaveLength(1);
  expect(replica.calls.length).toBeLessThan(40);
});

test("a process that lives on does not spin while a clock that is a second wide stands still", async () => {
  const job = keyed({}, { widthMs: 1000 });
  const replica = job.replica();
  await job.set("a", { at: today("12:01") + 5 });
  await job.skipTo(today("12:01") - 1000);
  const before = replica.calls.length;
  await job.time.advance(2500);
  expect([job.started.length, replica.calls.length - before < 30]).toEqual([1, true]);
  await job.time.finish(replica.stop());
});

test("a timer runs though its key's cron had skipped a tick at that instant", async () => {
  const job = keyed({ missedTicks: "latest", grace: "1d" });
  await job.set("a", "*/10 * * * *");
  await job.skipTo("12:20");
  await job.wake();
  await job.set("a", at("12:10"));
  await job.wake();
  expect(job.runs()).toEqual(["a 12:20@12:20", "a 12:10@12:20"]);
});

test("a timer runs though its key's cron had skipped that instant in a pause", async () => {
  const job = keyed();
  await job.set("a", "10 * * * *");
  await job.time.finish(job.admin.pause("job"));
  await job.skipTo("12:20");
  await job.time.finish(job.admin.resume("job"));
  await job.wake();
  await job.set("a", at("12:10"));
  await job.wake();
  expect(job.runs()).toEqual(["a 12:10@12:20"]);
});

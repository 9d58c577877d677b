import { nextTicks } from "tickguard/scheduler";
import { expect, test } from "vitest";
import { keyed } from "../support/keyed.ts";
import { today } from "../support/scheduled.ts";
import { failing, MINUTE } from "../support/world.ts";

const HOURLY = "0 * * * *";

test("a new schedule counts from the moment that it is set", async () => {
  const job = keyed();
  await job.time.advance(1000);
  expect(await job.set("a", HOURLY)).toEqual({ next: new Date(today("13:00")) });
  await job.wakeUntil("14:05");
  expect(job.runs()).toEqual(["a 13:00@13:00", "a 14:00@14:00"]);
  expect(await job.get("a")).toMatchObject({ schedule: { cron: HOURLY }, next: new Date(today("15:00")) });
});

test("the same call at every start, from two processes at once, loses and adds no tick", async () => {
  const job = keyed({ missedTicks: "every" });
  const again = () => job.scheduler.schedule("job", { key: "a", schedule: "*/10 * * * *" }, job.process());
  await job.wakeUntil("12:30", () => {
    void again();
    void again().then(() => job.launch());
  });
  expect(job.ticks()).toEqual(["12:10", "12:20", "12:30"]);
});

test("an edit keeps the ticks that were due, makes none from the past, and raises nothing", async () => {
  const job = keyed({ missedTicks: "every", grace: "1d" });
  await job.set("a", HOURLY);
  await job.skipTo("14:40");
  await job.set("a", "30 * * * *");
  await job.wakeUntil("15:40");
  expect(job.ticks()).toEqual(["13:00", "14:00", "15:30"]);
  expect(job.told()).toEqual([]);
});

test("a key keeps to startAt and endAt, from which a rate is counted, and is then finished", async () => {
  const job = keyed();
  await job.set("a", { fixedRate: "20m", startAt: today("12:07"), endAt: today("12:47") });
  await job.wakeUntil("14:00");
  expect(job.ticks()).toEqual(["12:07", "12:27", "12:47"]);
  expect(await job.cancel("a")).toMatchObject({ wasScheduled: false });
});

test.each([
  ["CRON_TZ=Asia/Tokyo 0 9 * * *"],
  [["0 13 * * *", { fixedRate: "7h", endAt: today("23:00") }]],
  [{ at: today("15:00") }],
  [{ in: "3d" }],
])("nextTicks takes %j, and what get gives for it", async (schedule) => {
  const job = keyed();
  const { next } = await job.set("a", schedule);
  const saved = (await job.get("a")).schedule;
  for (const each of [schedule, saved]) expect(nextTicks(each, { after: today("12:00"), count: 1 })).toEqual([next]);
});

test("nextTicks gives nothing for a timer that has passed", () => {
  expect(nextTicks({ at: today("12:00") }, { after: today("12:00") })).toEqual([]);
});

test("nextTicks previews a schedule in its zone, up to its end", () => {
  const schedule = { cron: "0 9 * * *", timeZone: "Europe/Berlin", endAt: "2026-03-30T00:00:00Z" };
  expect(nextTicks(schedule, { after: "2026-03-28T00:00:00Z", count: 5 })).toEqual([
    new Date("2026-03-28T08:00:00Z"),
    new Date("2026-03-29T07:00:00Z"),
  ]);
});

test.each([
  ["a bad zone", "job", { schedule: { cron: HOURLY, timeZone: "Mars/Olympus" } }, "schedule.timeZone"],
  ["a date that never comes", "job", { schedule: "0 0 30 2 *" }, "schedule"],
  ["a year that has passed", "job", { schedule: "cron(0 0 1 1 ? 2020)" }, "no tick to come"],
  [
    "an end before the start",
    "job",
    { schedule: { cron: HOURLY, startAt: today("15:00"), endAt: today("14:00") } },
    "endAt",
  ],
  ["ticks within a minute", "job", { schedule: "*/30 * * * * *" }, "under a minute"],
  ["both at and in", "job", { schedule: { at: today("13:00"), in: "1h" } }, "one of at and in"],
  ["9 KB of data", "job", { schedule: HOURLY, data: "x".repeat(9000) }, "data must be JSON of at most 8 KB"],
  ["an unknown job", "jbo", { schedule: HOURLY }, 'no job "jbo"'],
  ["a job that is not dynamic", "fixed", { schedule: HOURLY }, "schedule in the code"],
])("%s is refused, and nothing is written", async (_, name, options, message) => {
  const job = keyed({}, { jobs: { job: { schedule: "dynamic" }, fixed: { schedule: HOURLY } } });
  await expect(job.scheduler.schedule(name, { key: "a", ...options }, job.api)).rejects.toThrow(message);
  expect(job.api.calls).toEqual([]);
});

test("a store with no index refuses a dynamic job, and says why", async () => {
  const job = keyed({}, { store: (self) => ({ ...self.store, keys: undefined }) });
  await expect(job.set("a", HOURLY)).rejects.toThrow("no index");
  await expect(job.wake()).rejects.toThrow("no index");
});

test("a job cannot turn from dynamic into fixed, which would strand its keys", async () => {
  const job = keyed();
  await job.set("a", HOURLY);
  await expect(job.wake(job.build({ jobs: { job: { schedule: HOURLY } } }))).rejects.toThrow("was dynamic");
});

test("an idle wake-up makes two calls, however many keys there are", async () => {
  const job = keyed();
  for (let key = 0; key < 500; key++) await job.set(key, "0 18 * * *");
  const self = job.process();
  await job.wake(job.scheduler, self);
  expect(self.calls.map(({ method }) => method)).toEqual(["read", "listDue"]);
});

test("keys that fail hold up no other, and raise one alert with their count", async () => {
  const job = keyed({ run: ({ key, attempt }) => Number(key) % 10 === 0 && attempt <= 3 && failing() });
  for (let key = 0; key < 300; key++) await job.set(key, "5 12 * * *");
  await job.wakeUntil("12:05");
  expect(job.started).toHaveLength(300);
  expect(job.alerts).toEqual([]);
  await job.wakeUntil("12:20");
  expect(job.told()).toEqual(["failing", "recovered"]);
  expect(job.alerts[0]).toMatchObject({ name: "job", message: expect.stringContaining("30 keys are failing") });
});

test("the ticks that keys miss are counted into the job's alert once, with two replicas", async () => {
  const job = keyed();
  for (let key = 0; key < 50; key++) await job.set(key, HOURLY);
  await job.skipTo("15:00");
  await job.wakeUntil(
    today("15:00") + 25 * 60 * MINUTE,
    () => job.time.now() % (60 * MINUTE) || [job.launch(), job.launch()],
  );
  const missed = job.alerts.filter(({ type }) => type === "missed");
  expect(missed.reduce((sum, { count }) => sum + count, 0)).toBe(100);
});

test("a pause of the job stops its keys, which then skip its ticks, but for timers", async () => {
  const job = keyed();
  await job.set("cron", HOURLY);
  await job.set("timer", { at: today("13:30") });
  await job.time.finish(job.admin.pause("job"));
  await job.wakeUntil("15:10");
  expect(job.runs()).toEqual([]);
  await job.time.finish(job.admin.resume("job"));
  await job.wakeUntil("16:00");
  expect(job.runs()).toEqual(["timer 13:30@15:11", "cron 16:00@16:00"]);
  expect(job.told()).toEqual([]);
});

test("the keys of a job that the code no longer has are told as overdue", async () => {
  const job = keyed();
  await job.set("a", HOURLY);
  await job.skipTo("13:10");
  const sent = await job.time.finish(job.admin.sendAlerts(() => {}));
  expect(sent).toMatchObject([{ type: "overdue", name: "job" }]);
});

test("many timers for one instant run ten at a time, and a fixed job does not wait for them", async () => {
  let open = 0;
  let most = 0;
  async function run(_, self) {
    most = Math.max(most, ++open);
    await self.sleep(1000);
    open--;
  }
  const job = keyed({}, { jobs: { job: { schedule: "dynamic", run }, fixed: { schedule: "1 12 * * *" } } });
  for (let key = 0; key < 1500; key++) await job.set(key, { at: today("12:01") });
  await job.skipTo("12:01");
  const { runs, unlisted } = await job.wake();
  expect(new Set(job.started.map(({ run }) => run.key)).size).toBe(1501);
  expect(job.started).toHaveLength(1501);
  expect(job.started.find(({ run }) => run.name === "fixed").at).toBe(today("12:01"));
  expect([most, runs.length, unlisted]).toEqual([10, 1001, 500]);
});

test("a key takes a list of schedules", async () => {
  const job = keyed();
  await job.set("a", ["10 12 * * *", { cron: "20 12 * * *" }]);
  await job.wakeUntil("12:30");
  expect(job.ticks()).toEqual(["12:10", "12:20"]);
  expect((await job.get("a")).schedule).toEqual([{ cron: "10 12 * * *" }, { cron: "20 12 * * *" }]);
});

test.each([
  ["a moment ago has its first tick", 50, ["12:00", "12:20"]],
  ["minutes ago makes no tick from the past", 5 * MINUTE, ["12:20"]],
])("a schedule whose startAt was %s, however often it is set", async (_, agoMs, ticks) => {
  const job = keyed();
  await job.time.advance(agoMs);
  const schedule = { fixedRate: "20m", startAt: today("12:00") };
  await job.set("a", schedule);
  await job.wake();
  await job.set("a", schedule);
  await job.wakeUntil("12:30");
  expect(job.ticks()).toEqual(ticks);
});

test.each([
  ["had not started", false],
  ["had succeeded", true],
])("a schedule that is cancelled and set again runs a first tick that %s once", async (_, hasRun) => {
  const job = keyed();
  const schedule = { fixedRate: "20m", startAt: today("12:00") };
  await job.set("a", schedule);
  if (hasRun) await job.wake();
  await job.time.advance(1000);
  await job.cancel("a");
  await job.set("a", schedule);
  await job.wakeUntil("12:30");
  expect(job.ticks()).toEqual(["12:00", "12:20"]);
});

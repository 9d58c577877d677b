import { runOnSchedule } from "tickguard/node";
import { nextTicks } from "tickguard/scheduler";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { keyed } from "../support/keyed.ts";
import { clockOf, scheduled, today } from "../support/scheduled.ts";

describe("initialDelay", () => {
  test("keeps each new process from running the job, and a deploy does not make it overdue", async () => {
    const job = scheduled({ schedule: { fixedDelay: "2m" }, initialDelay: "10m" });
    const first = job.replica();
    await job.skipTo("12:13");
    await first.stop();
    job.replica();
    await job.skipTo("12:22:50");
    expect(await job.health()).toBe("ok");
    await job.skipTo("12:24");
    expect(job.started.map(({ at }) => clockOf(at))).toEqual(["12:10", "12:12", "12:23"]);
  });

  describe.each([
    ["startScheduler", (world) => world.replica()],
    [
      "runOnSchedule",
      ({ process, alerts, started }, options) =>
        runOnSchedule(
          { ...options, name: "job", log: false, store: process().store, onAlert: (alert) => alerts.push(alert) },
          () => started.push({}),
        ),
    ],
  ])("under %s", (_, start) => {
    const SCHEDULES = [["* * * * *"], [{ fixedDelay: "1h" }]];

    async function restartFor20Minutes(world, options) {
      for (let restarts = 0; restarts < 60; restarts++) {
        const self = start(world, options);
        await world.time.advance(20_000);
        await world.time.finish(self.stop());
      }
    }

    test.each(SCHEDULES)("a new job on %j whose process never outlives it is overdue", async (schedule) => {
      const options = { schedule, initialDelay: "5m" };
      const world = keyed(options);
      await restartFor20Minutes(world, options);
      expect([await world.health(), world.told(), world.started]).toEqual(["overdue", ["overdue"], []]);
    });

    test("so is a job that such a process turns on", async () => {
      const options = { schedule: "* * * * *", initialDelay: "5m" };
      const world = keyed(options);
      await world.wake(world.build({ jobs: { job: { schedule: false } } }));
      await restartFor20Minutes(world, options);
      expect([world.told(), world.started]).toEqual([["overdue"], []]);
    });

    test.each(SCHEDULES)("a new job on %j is healthy all through a long one", async (schedule) => {
      const options = { schedule, initialDelay: "2h" };
      const world = keyed(options);
      start(world, options);
      await world.skipTo("13:00");
      expect([await world.health(), world.started]).toEqual(["ok", []]);
      await world.skipTo("14:01:30");
      expect([world.started.length > 0, world.told()]).toEqual([true, []]);
    });
  });

  describe("that a deploy shortens before it has ended", () => {
    /** A process with a delay of a day is replaced at 12:10 by one with 5 minutes. */
    async function shorten(job, options) {
      const first = job.replica(job.build({ jobs: { job: { ...options, initialDelay: "1d" } } }));
      await job.skipTo("12:10");
      await first.stop();
      job.replica(job.build({ jobs: { job: { ...options, initialDelay: "5m" } } }));
      await job.skipTo("12:45");
    }

    test.each(["new", "turned on"])("no longer holds back a job that is %s", async (how) => {
      const options = { schedule: "*/10 * * * *", missedTicks: "every" };
      const job = scheduled(options);
      if (how === "turned on") await job.wake(job.build({ jobs: { job: { schedule: false } } }));
      await shorten(job, options);
      expect([job.ticks(), await job.health()]).toEqual([["12:20", "12:30", "12:40"], "ok"]);
    });

    test("no longer skips the keys' ticks of a job that is turned on", async () => {
      const job = keyed({ missedTicks: "every" });
      await job.set("cron", "*/10 * * * *");
      await job.wake(job.build({ jobs: { job: { schedule: false } } }));
      await shorten(job, { schedule: "dynamic", missedTicks: "every" });
      expect(job.runs()).toEqual(["cron 12:20@12:20", "cron 12:30@12:30", "cron 12:40@12:40"]);
    });
  });

  test("still keeps a new job from having ticks, though a deploy changes the schedule meanwhile", async () => {
    const options = { schedule: "*/10 * * * *", missedTicks: "every", initialDelay: "25m" };
    const job = scheduled(options);
    const first = job.replica();
    await job.skipTo("12:02");
    await first.stop();
    job.replica(job.build({ jobs: { job: { ...options, schedule: "*/15 * * * *" } } }));
    await job.skipTo("12:50");
    expect(job.ticks()).toEqual(["12:30", "12:45"]);
  });

  test("leaves the keys of a job that is turned on healthy, with no tick closed ahead of its time", async () => {
    const job = keyed({ initialDelay: "1h" });
    await job.set("cron", "*/10 * * * *");
    await job.wake(job.build({ jobs: { job: { schedule: false } } }));
    job.replica();
    await job.skipTo("12:15");
    expect(await job.admin.status("job", { key: "cron" })).toMatchObject({ health: "ok" });
  });

  test("holds back a run that the store's outage would leave unguarded", async () => {
    const { process, time, skipTo } = keyed();
    const [self, starts] = [process(), []];
    self.failFor(3_600_000, OUTAGE);
    const options = { schedule: "* * * * *", initialDelay: "5m", onStoreError: "run", log: false };
    runOnSchedule({ ...options, name: "job", store: self.store }, () => starts.push(clockOf(time.now())));
    await skipTo("12:05:50");
    expect(starts).toEqual(["12:05"]);
  });

  test("leaves a key overdue if no process outlives it", async () => {
    const job = keyed({ initialDelay: "5m" });
    await job.set("soon", { in: "1m" });
    for (let restarts = 0; restarts < 40; restarts++) {
      const self = job.replica();
      await job.time.advance(20_000);
      await job.time.finish(self.stop());
    }
    expect([job.told(), job.runs()]).toEqual([["overdue"], []]);
  });

  test("holds back keys too, and leaves no timer when the process stops meanwhile", async () => {
    const job = keyed({ initialDelay: "5m" });
    await job.set("soon", { in: "1m" });
    const stopped = job.replica();
    await job.skipTo("12:02");
    await stopped.stop();
    job.replica();
    await job.skipTo("12:10");
    expect([job.runs(), stopped.timers(), job.told()]).toEqual([["soon 12:01@12:07"], 0, []]);
  });
});

describe("a scheduler's timeZone and dialect", () => {
  const defaults = { timeZone: "Europe/Berlin", dialect: "quartz" };

  // The day is a Monday, which is 2 for Quartz.
  test.each([
    ["0 0 14 ? * 2", "13:00"],
    [{ cron: "0 0 14 ? * 2 2026", startAt: today("12:30") }, "13:00"],
    [{ cron: "0 0 14 ? * 2", timeZone: "UTC" }, "14:00"],
    [{ cron: "0 14 * * 1", dialect: "unix" }, "13:00"],
    ["CRON_TZ=UTC 0 0 14 ? * 2", "14:00"],
    ["cron(0 14 ? * 2 *)", "13:00"],
    [{ cron: "0 14 * * 2", dialect: "cloudflare" }, "14:00"],
    ["@every 7h", clockOf(nextTicks({ fixedRate: "7h" }, { after: today("12:00") })[0])],
  ])("fill in what %j leaves out, for a job and for a key", async (schedule, tick) => {
    const job = scheduled({ schedule }, defaults);
    await job.wake();
    expect(clockOf((await job.status()).nextDue)).toBe(tick);
    expect(clockOf((await keyed({}, defaults).set("key", schedule)).next)).toBe(tick);
  });

  test("apply to a key that an operator sets", async () => {
    const job = keyed({}, defaults);
    await job.wake();
    expect(clockOf((await job.admin.schedule("job", { key: 1, schedule: "0 0 14 ? * 2" })).next)).toBe("13:00");
  });

  test("are checked under their own names", () => {
    expect(() => keyed({}, { timeZone: "Berlin" })).toThrow(/^timeZone must be/);
    expect(() => keyed({}, { dialect: "java" })).toThrow(/^dialect must be/);
  });
});

describe("a schedule as other tools spell it", () => {
  const ticksOf = (schedule) => nextTicks(schedule, { after: today("12:00") });

  test.each([
    ["@every 1h30m", { fixedRate: "90m" }],
    ["every 30 minutes", { fixedRate: "30m" }],
    [" Every  Hour # sync", { fixedRate: "1h" }],
    [{ cron: "@every 5m" }, { fixedRate: "5m" }],
    ["0 3 * * * # nightly, at 3", "0 3 * * *"],
    ["0 3 * * *#nightly", "0 3 * * *"],
    ["0 3 * * FRI#2 #2nd Friday", "0 3 * * FRI#2"],
    ["@daily # backup", "0 0 * * *"],
  ])("%j is %j", (typed, clean) => {
    expect(ticksOf(typed)).toEqual(ticksOf(clean));
  });

  test.each([
    ["every 30", "a period such as"],
    ["every monday", "a cron such as"],
    ["every 2 months", "no months"],
    ["@every 0s", "longer than 0"],
    [{ cron: "@every 24h", timeZone: "Europe/Berlin" }, "takes no time zone"],
    ["0 3 * * FRI #2", "schedule.cron"],
  ])("%j is refused", (typed, message) => {
    expect(() => ticksOf(typed)).toThrow(message);
  });
});

import { runOnSchedule } from "tickguard/node";
import { describe, expect, test } from "vitest";
import { onCall } from "../cli/terminal.ts";
import { keyed } from "../support/keyed.ts";
import { queued } from "../support/queued.ts";
import { clockOf, scheduled, today } from "../support/scheduled.ts";
import { DAY, failing, HOUR, MINUTE } from "../support/world.ts";

const HOURLY = "0 * * * *";

/** Wakes another version of the job each minute. */
const deploy = (world, job, end) => {
  const version = world.build({ jobs: { job } });
  return world.wakeUntil(end, () => world.launch(version));
};

describe("a job that is off", () => {
  test.each([[false], ["-"], [" - "], ["false"], [{ cron: "-", timeZone: "Europe/Berlin" }], [["-", "-"]]])(
    "by %j runs nothing, is healthy, and has no tick from that time once it is on again",
    async (schedule) => {
      const on = { schedule: HOURLY, missedTicks: "every" };
      const job = scheduled(on);
      await job.wakeUntil("12:30");
      await deploy(job, { ...on, schedule }, "15:30");
      expect(await job.status()).toMatchObject({ health: "ok", explanation: expect.stringContaining("turned off") });
      await job.wakeUntil("16:01");
      expect(job.starts()).toEqual(["12:00@12:00", "16:00@16:00"]);
      expect([job.faults, job.reports.flatMap(({ alerts }) => alerts)]).toEqual([[], []]);
    },
  );

  test("keeps a tick that was being retried until it is on again, and asks the store only once a minute", async () => {
    const job = scheduled({ schedule: HOURLY, missedTicks: "every", run: (run) => run.attempt === 1 && failing() });
    await job.wake();
    const off = job.replica(job.build({ jobs: { job: { schedule: false } } }));
    await job.skipTo("12:30");
    expect([job.starts(), await job.health()]).toEqual([["12:00@12:00"], "ok"]);
    expect(off.calls.length).toBeLessThan(40);
    await off.stop();
    await job.wake();
    expect(job.starts()).toEqual(["12:00@12:00", "12:00@12:30"]);
  });

  test("tells an operator that a requested run has to wait", async () => {
    const job = scheduled({ schedule: false });
    await job.wake();
    expect((await job.admin.trigger("job")).message).toContain("once the job is turned on");
    await job.wakeUntil("12:10");
    expect([job.starts(), await job.health()]).toEqual([[], "ok"]);
  });

  test("is still failing for a tick that it had lost", async () => {
    const job = scheduled({ schedule: HOURLY, missedTicks: "every", maxAttempts: 1, run: failing });
    await job.wake();
    await deploy(job, { schedule: false, missedTicks: "every" }, "12:05");
    expect(await job.health()).toBe("failing");
  });

  test("misses none of the ticks earlier in the minute in which it is turned on", async () => {
    const job = scheduled({ schedule: { fixedRate: "10s" } });
    await job.wake(job.build({ jobs: { job: { schedule: false } } }));
    await job.skipTo("12:05:45");
    expect(await job.wake()).toMatchObject({ runs: [{ tick: new Date(today("12:05:40")) }], alerts: [] });
  });

  test("has no tick from the time of its initialDelay", async () => {
    const on = { schedule: HOURLY, missedTicks: "every", initialDelay: "30m" };
    const job = scheduled(on);
    await job.wakeUntil("12:45");
    const off = job.replica(job.build({ jobs: { job: { ...on, schedule: false } } }));
    await job.skipTo("13:30");
    await off.stop();
    await job.wakeUntil("14:00");
    expect(job.ticks()).toEqual(["12:00", "14:00"]);
  });

  test("in one entry of a list keeps its other schedules", async () => {
    const job = scheduled({ schedule: ["-", HOURLY] });
    await job.wakeUntil("13:00");
    expect(job.ticks()).toEqual(["12:00", "13:00"]);
  });
});

describe("a dynamic job that is off", () => {
  const off = { schedule: false, concurrency: 5, missedTicks: "every" };

  test("runs no key and still takes new ones, and then runs its timers but not the ticks of that time", async () => {
    const job = keyed({ missedTicks: "every" });
    await job.set("cron", HOURLY);
    await job.set("timer", { at: today("13:30") });
    await deploy(job, off, "14:10");
    const version = job.build({ jobs: { job: off } });
    await job.time.finish(version.schedule("job", { key: "later", schedule: { at: today("14:20") } }, job.api));
    await deploy(job, off, "15:10");
    expect([job.runs(), await job.health()]).toEqual([[], "ok"]);
    expect(await job.admin.status("job", { key: "timer" })).toMatchObject({ health: "ok", isOff: true });
    const sent = [];
    await job.time.finish(job.admin.sendAlerts((alert) => sent.push(alert)));

    await job.wakeUntil("16:00");
    expect(job.runs().toSorted()).toEqual(["cron 16:00@16:00", "later 14:20@15:11", "timer 13:30@15:11"]);
    expect([job.faults, job.told(), sent]).toEqual([[], [], []]);
  });

  test("does not forget that time when the versions of a rolling deploy take turns", async () => {
    const job = keyed({ missedTicks: "every" });
    await job.set("cron", HOURLY);
    await deploy(job, off, "15:10");
    // The pause keeps the new version from getting to the key.
    await job.admin.pause("job");
    await job.wake();
    await deploy(job, off, "15:15");
    await job.admin.resume("job");
    await job.wakeUntil("16:00");
    expect(job.runs()).toEqual(["cron 16:00@16:00"]);
  });

  test("keeps the ticks that came due in a short time between two times that it was off", async () => {
    let isMended = false;
    const job = keyed({ missedTicks: "every", run: () => isMended || failing() });
    await job.set("cron", "*/5 * * * *");
    await deploy(job, off, "13:01");
    await job.wakeUntil("13:16");
    await deploy(job, off, "14:01");
    isMended = true;
    await job.wakeUntil("14:05");
    expect([...new Set(job.ticks())]).toEqual(["13:05", "13:10", "13:15", "14:05"]);
  });

  test("is still failing for a tick that a key had lost, and not for one that waits for its retry", async () => {
    const job = keyed({ maxAttempts: 2, run: failing });
    await job.set("lost", { at: today("12:00") });
    await job.set("retried", { at: today("12:05") });
    await job.wakeUntil("12:05");
    await deploy(job, off, "12:15");
    expect(await job.status()).toMatchObject({ health: "failing", explanation: expect.stringContaining('"lost"') });
    expect(job.told()).toEqual(["failing", "gave-up"]);
    await job.admin.resolve("job", { key: "lost", tick: today("12:00") });
    await deploy(job, off, "12:17");
    expect([await job.health(), job.told().at(-1)]).toEqual(["ok", "recovered"]);
  });

  test("may have been off from its first deploy", async () => {
    const job = keyed();
    await deploy(job, off, "12:05");
    await job.set("timer", { in: "1m" });
    await job.wakeUntil("12:10");
    expect([job.runs(), job.faults]).toEqual([["timer 12:07@12:07"], []]);
  });

  test("does not change its kind by way of being off", async () => {
    const dynamic = keyed();
    await dynamic.set("timer", { in: "1h" });
    await deploy(dynamic, off, "12:01");
    await expect(dynamic.wake(dynamic.build({ jobs: { job: { schedule: HOURLY } } }))).rejects.toThrow("was dynamic");

    const fixed = keyed();
    await deploy(fixed, { schedule: HOURLY }, "12:01");
    await deploy(fixed, off, "12:02");
    await expect(fixed.set("timer", { in: "1h" })).rejects.toThrow("had a schedule of its own");
  });
});

describe.each(["off", "paused"])("while a dynamic job is %s, a key misses no tick", (how) => {
  test.each([
    ["that is given another schedule", (job) => job.set("cron", "30 * * * *"), ["16:30"]],
    ["that is made a timer", (job) => job.set("cron", { at: today("16:10") }), ["16:10"]],
    [
      "that an operator makes a timer",
      (job) => job.admin.schedule("job", { key: "cron", schedule: { at: today("15:30") } }),
      ["15:30"],
    ],
    ["that is given an extra run", (job) => job.admin.trigger("job", { key: "cron" }), ["15:41", "16:00"]],
  ])("%s", async (_, change, ticks) => {
    const job = keyed();
    const waitUntil = (end) => deploy(job, { schedule: how === "off" ? false : "dynamic" }, end);
    await job.set("cron", HOURLY);
    await job.wakeUntil("12:10");
    if (how === "paused") await job.admin.pause("job");
    await waitUntil("15:40");
    await change(job);
    await waitUntil("15:45");
    if (how === "paused") await job.admin.resume("job");
    await job.wakeUntil("16:40");
    expect([job.ticks(), job.told()]).toEqual([ticks, []]);
  });
});

test("a key skips the ticks of two pauses of its job that no wake-up came between", async () => {
  const job = keyed();
  await job.set("cron", HOURLY);
  for (const end of ["14:10", "15:10"]) {
    await job.admin.pause("job");
    await job.skipTo(end);
    await job.admin.resume("job");
  }
  await job.wakeUntil("16:00");
  expect([job.ticks(), job.told()]).toEqual([["16:00"], []]);
});

describe("a key that has not been woken since skips the ticks of its job's pause", () => {
  async function pauseUntil(job, end) {
    await job.admin.pause("job");
    await job.skipTo(end);
    await job.admin.resume("job");
  }

  test.each([
    ["turned off", (job) => deploy(job, { schedule: false }, "15:10")],
    ["paused again", (job) => pauseUntil(job, "15:10")],
  ])("when the job is %s much later", async (_, stop) => {
    const job = keyed();
    await job.set("cron", HOURLY);
    await pauseUntil(job, "14:10");
    await job.skipTo("14:50");
    await stop(job);
    await job.wakeUntil("16:00");
    expect([job.ticks(), job.told()]).toEqual([["16:00"], []]);
  });

  test("when many short ones follow it", async () => {
    const job = keyed();
    await job.set("cron", HOURLY);
    await pauseUntil(job, "14:10");
    for (let count = 0; count < 20; count++) await pauseUntil(job, job.time.now() + MINUTE);
    await job.wakeUntil("15:00");
    expect([job.ticks(), job.told()]).toEqual([["15:00"], []]);
  });

  test("when many longer ones came long before, and the job's row stays small", async () => {
    const job = keyed();
    await job.wake();
    for (let count = 0; count < 20; count++) await pauseUntil(job, job.time.now() + HOUR);
    await job.skipTo(today("12:00") + 30 * DAY + 50 * MINUTE);
    await job.set("cron", HOURLY);
    for (const ms of [20 * MINUTE, MINUTE]) await pauseUntil(job, job.time.now() + ms);
    await job.wake();
    expect([job.ticks(), job.told()]).toEqual([[], []]);
    expect((await job.state()).length).toBeLessThan(1000);
  });
});

test("a key that is made a timer while its job is off keeps a tick that was due before", async () => {
  const job = keyed({ missedTicks: "every" });
  await job.set("cron", HOURLY);
  await job.skipTo("13:10");
  await deploy(job, { schedule: false }, "15:40");
  await job.set("cron", { at: today("16:10") });
  await job.wakeUntil("16:40");
  expect([job.ticks(), job.told()]).toEqual([["13:00", "16:10"], []]);
});

test("the status list shows that a job and its keys are off", async () => {
  const job = keyed();
  await job.set("cron", HOURLY);
  await deploy(job, { schedule: false }, "12:01");
  const { cli } = await onCall(job.rows, "default");
  expect((await cli("status")).out).toMatch(/^job +ok +off /m);
  expect((await cli("keys job")).out).toMatch(/^cron +ok +off /m);
});

test("a job that is off sends its queue no message for a tick that waits", async () => {
  const job = queued({ schedule: HOURLY });
  await job.wakeUntil("12:59");
  await job.skipTo("14:10");
  const before = job.sent.length;
  await deploy(job, { schedule: false }, "14:30");
  expect(job.sent).toHaveLength(before);
});

test("runOnSchedule can be turned off, and keeps to startAt and endAt", async () => {
  const world = scheduled({ schedule: HOURLY });
  const ticks = [];
  async function serve(schedule, end) {
    const options = { name: "job", store: world.process().store, schedule, log: false };
    const { stop } = runOnSchedule(options, (run) => void ticks.push(clockOf(run.tick)));
    await world.skipTo(end);
    expect(await world.health()).toBe("ok");
    await stop();
  }
  await serve(HOURLY, "13:30");
  await serve(false, "15:10");
  await serve({ cron: HOURLY, startAt: today("17:00"), endAt: today("18:00") }, "21:00");
  expect(ticks).toEqual(["13:00", "17:00", "18:00"]);
});

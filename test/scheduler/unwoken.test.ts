// What people are shown of a job that no wake-up has brought up to date.

import { describe, expect, test } from "vitest";
import { keyed } from "../support/keyed.ts";
import { clockOf, scheduled, today } from "../support/scheduled.ts";
import { failing, HOUR, MINUTE } from "../support/world.ts";

const schedule = "0 * * * *";

const ticksOf = async ({ admin }) =>
  (await Array.fromAsync(admin.ticks("job"))).map(({ tick, status, reason }) =>
    [clockOf(tick), status, reason].filter(Boolean).join(" "),
  );

const failsAtNoon = ({ tick }) => clockOf(tick) === "12:00" && failing();
const takes = (ms) => (run, self) => clockOf(run.tick) === "12:00" && self.sleep(ms);
const long = { run: takes(2 * HOUR + 31 * MINUTE), lockAtMostFor: "3h" };

test.each([
  [{}, ["14:00 waiting due", "13:00 missed replaced", "12:00 succeeded"]],
  [{ run: failsAtNoon }, ["14:00 waiting due", "13:00 missed replaced", "12:00 missed replaced"]],
  [
    { run: failsAtNoon, missedTicks: "latest" },
    ["14:00 waiting due", "13:00 skipped replaced", "12:00 failed replaced"],
  ],
  [{ missedTicks: "every" }, ["14:00 waiting due", "13:00 waiting due", "12:00 succeeded"]],
  [{ missedTicks: "every", maxAge: "1h" }, ["14:00 waiting due", "13:00 failed too-old", "12:00 succeeded"]],
  [{ missedTicks: "skip" }, ["14:00 skipped too-old", "13:00 skipped too-old", "12:00 succeeded"]],
  [long, ["14:00 waiting due", "13:00 missed replaced", "12:00 running"]],
  [{ ...long, missedTicks: "skip" }, ["14:00 skipped running", "13:00 skipped running", "12:00 running"]],
  [
    { run: (run) => (run.checkpoint || clockOf(run.tick) !== "12:00" ? undefined : run.continueLater(1)) },
    ["14:00 waiting due", "13:00 missed replaced", "12:00 waiting next-leg"],
  ],
])("only a tick that will run is waiting, %#", async (options, expected) => {
  const job = scheduled({ schedule, ...options });
  job.launch();
  await job.skipTo("14:30");
  expect(await ticksOf(job)).toEqual(expected);
  await job.wakeUntil("14:40");
  expect(await ticksOf(job)).toEqual(
    expected.map((each) => each.replace(/^(\S+) (waiting.*|running)/, "$1 succeeded")),
  );
});

test("resume promises no run of a tick that is too old", async () => {
  const job = scheduled({ schedule, missedTicks: "skip" });
  await job.wake();
  await job.skipTo("13:30");
  await job.admin.pause("job");
  expect((await job.admin.resume("job")).message).toBe("No tick is due. The next run starts at 2026-01-05T14:00:00Z.");
});

test.each([
  [{}, "12:00:30", "Attempt 1 at tick X failed. Its backoff ends at 2026-01-05T12:01:00Z."],
  [{}, "12:30", "Tick X has waited 29m for a wake-up, so check the scheduler. Attempt 1 at tick X failed."],
  [{ maxAttempts: 1 }, "12:30", "Attempt 1 at tick X failed. The tick was given up."],
  [
    { maxAttempts: 1, missedTicks: "every" },
    "12:30",
    "Tick X was lost, so rerun or resolve it. Its last attempt failed.",
  ],
])("with %j, the explanation at %s says each thing once", async (options, clock, expected) => {
  const job = scheduled({ schedule, run: failing, ...options });
  await job.wake();
  await job.skipTo(clock);
  expect((await job.status()).explanation).toBe(expected.replaceAll("X", "2026-01-05T12:00:00Z"));
});

test("a job that is woken too late for its maxAge says why it has not run", async () => {
  const job = scheduled({ schedule, missedTicks: "skip" });
  await job.wake();
  await job.skipTo("13:07");
  await job.wake();
  expect((await job.status()).explanation).toContain("13:00:00Z was skipped, since it had not started by its maxAge");
});

describe("with no wake-up, an operator does not start a wait over", () => {
  const lost = { from: today("12:00"), to: today("13:00") };
  const changes = [
    ["an extra run", ({ admin }) => admin.trigger("job")],
    ["a rerun of the same tick", ({ admin }) => admin.trigger("job", { tick: lost.from })],
    ["the same backfill", ({ admin }) => admin.backfill("job", lost)],
    ["a resolve of another tick", ({ admin }) => admin.resolve("job", { tick: today("14:00") })],
    [
      "a release",
      async ({ admin, status }) => admin.release("job", { fence: (await status()).fence, clearHold: true }),
    ],
  ];

  async function afterFailures() {
    const job = scheduled({ schedule, missedTicks: "every", maxAttempts: 1, run: failing });
    await job.wakeUntil("14:09");
    return job;
  }

  describe.each([
    ["a backfill", ({ admin }) => admin.backfill("job", lost)],
    ["a rerun", ({ admin }) => admin.trigger("job", { tick: lost.from })],
  ])("for %s", (_, request) => {
    test.each(changes)("by %s", async (_, change) => {
      const job = await afterFailures();
      await request(job);
      for (const clock of ["14:11", "14:12"]) {
        await job.skipTo(clock);
        await change(job);
        expect(await job.health()).toBe("failing");
      }
      await job.skipTo("14:14");
      expect(await job.status()).toMatchObject({
        health: "overdue",
        explanation: expect.stringContaining("waited 4m"),
      });
    });
  });

  test.each([
    ["trigger", ({ admin }) => admin.trigger("job", { tick: today("13:00") })],
    ["backfill", ({ admin }) => admin.backfill("job", { from: today("13:00"), to: today("14:00") })],
  ])("for a tick that is due, by asking for it with %s", async (_, change) => {
    const job = scheduled({ schedule, missedTicks: "every" });
    await job.wake();
    await job.skipTo("14:30");
    expect((await change(job)).health).toBe("overdue");
    await job.wake();
    expect([job.ticks().toSorted(), await job.health()]).toEqual([["12:00", "13:00", "14:00"], "ok"]);
  });

  test("for a key, in the health of its job", async () => {
    const job = keyed();
    await job.set("a", { at: today("12:01") });
    await job.skipTo("12:10");
    await job.admin.trigger("job", { key: "a", tick: today("12:01") });
    expect(await job.health()).toBe("overdue");
  });

  describe.each([undefined, "latest", "skip", "every"])("with missedTicks %s, by a resolve", (missedTicks) => {
    const everyMinute = "* * * * *";

    test("that leaves only a recent tick to run", async () => {
      const job = scheduled({ schedule: everyMinute, missedTicks });
      await job.wake();
      await job.skipTo("13:00:30");
      for (const to of ["12:30", "12:59"]) {
        expect(await job.admin.resolve("job", { from: today("12:01"), to: today(to) })).toMatchObject({
          health: "overdue",
          explanation: expect.stringContaining("Its work has waited 59m"),
        });
      }
      await job.wake();
      expect(await job.health()).toBe("ok");
    });

    test("of a key's tick, in the health of its job", async () => {
      const job = keyed({ missedTicks });
      await job.set("a", everyMinute);
      await job.skipTo("13:00:30");
      await job.admin.resolve("job", { key: "a", from: today("12:01"), to: today("12:59") });
      expect(await job.health()).toBe("overdue");
      await job.wake();
      expect(await job.health()).toBe("ok");
    });
  });

  test("by ending the backoff of another tick", async () => {
    const job = scheduled({ schedule, missedTicks: "every", backoff: () => 2 * HOUR, run: failing });
    await job.wake();
    await job.skipTo("12:10");
    await job.admin.trigger("job");
    await job.skipTo("12:20");
    expect(await job.admin.resolve("job", { tick: today("12:00") })).toMatchObject({
      health: "overdue",
      explanation: expect.stringContaining("waited 10m"),
    });
  });

  test("but for a resolve that leaves nothing to run, since a wake-up would then leave no trace", async () => {
    const job = scheduled({ schedule });
    await job.wake();
    await job.skipTo("13:30");
    expect((await job.admin.resolve("job", { tick: today("13:00") })).health).toBe("ok");
    await job.skipTo("14:01");
    expect(await job.health()).toBe("ok");
  });

  test("but for a resume, since nothing could start in the pause", async () => {
    const job = await afterFailures();
    await job.admin.backfill("job", lost);
    await job.admin.pause("job");
    await job.skipTo("14:30");
    expect((await job.admin.resume("job")).health).toBe("failing");
    await job.skipTo("14:34");
    expect(await job.health()).toBe("overdue");
  });
});

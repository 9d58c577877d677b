import { expect, test } from "vitest";
import { deployment } from "../support/deployment.ts";
import { HOUR, MINUTE } from "../support/world.ts";

/** The job runs for five minutes, then for one in which the store's clock is ahead, then for ten more. */
async function afterStep(options, aheadMs) {
  const job = deployment(options);
  job.replica();
  await job.time.advance(5.5 * MINUTE);
  job.storeClock.aheadMs = aheadMs;
  await job.time.advance(MINUTE);
  job.storeClock.aheadMs = 0;
  await job.time.advance(10 * MINUTE);
  return job;
}

test.each([
  [{ schedule: "* * * * *", lockAtLeastFor: "10s" }, 6 * HOUR],
  [{ schedule: "* * * * *", idleAtLeastFor: "10s" }, 6 * HOUR],
  [{ schedule: { fixedDelay: "1m" }, idleAtLeastFor: "10s" }, HOUR],
])("under %j, a hold stamped %i ms ahead makes the job stuck until it is cleared", async (options, aheadMs) => {
  const { status, admin, time, runs } = await afterStep(options, aheadMs);
  const { health, explanation, heldUntil, fence } = await status();
  expect(health).toBe("stuck");
  expect(explanation).toMatch(/hold/i);
  expect(explanation).toContain(heldUntil.toISOString().slice(0, 19));

  const before = runs.length;
  await admin.release("job", { fence, clearHold: true });
  await time.advance(3 * MINUTE);
  expect(runs.length).toBeGreaterThan(before + 1);
  expect(await status()).toMatchObject({ health: "ok" });
});

test("a hold that the release moves ahead, after a step during the run, makes the job stuck", async () => {
  const { replica, storeClock, time, status } = deployment({ schedule: { fixedDelay: "1m" }, idleAtLeastFor: "1m" });
  replica({
    work() {
      storeClock.aheadMs = 6 * HOUR;
    },
  });
  await time.advance(0.5 * MINUTE);
  storeClock.aheadMs = 0;
  await time.advance(10 * MINUTE);
  expect(await status()).toMatchObject({ health: "stuck", explanation: expect.stringContaining("A hold until") });
});

test("a lease that was stamped ahead, and whose run died, makes the job stuck until it is released", async () => {
  const { replica, storeClock, time, status, admin, runs } = deployment({ schedule: { fixedDelay: "1m" } });
  storeClock.aheadMs = 6 * HOUR;
  replica({ work: (_run, self) => new Promise(self.crash) });
  await time.advance(MINUTE);
  storeClock.aheadMs = 0;
  replica();
  await time.advance(20 * MINUTE);
  const { health, fence } = await status();
  expect([health, runs.length]).toEqual(["stuck", 1]);
  await admin.release("job", { fence, clearHold: true });
  await time.advance(2 * MINUTE);
  expect(await status()).toMatchObject({ health: "ok", runs: { 0: { result: "succeeded" } } });
});

test("a tick that ran while every clock was ahead makes the job stuck until it is moved back", async () => {
  const { replica, storeClock, time, status, admin, deliver } = deployment({ schedule: "* * * * *" });
  storeClock.aheadMs = 6 * HOUR;
  const misled = replica({ wallSkewMs: 6 * HOUR });
  await time.advance(1.5 * MINUTE);
  await misled.stop();
  storeClock.aheadMs = 0;
  expect(await deliver(0.25)).toMatchObject({ reason: "superseded" });
  const { health, fence } = await status();
  expect(health).toBe("stuck");
  await admin.release("job", { fence, clearHold: true });
  expect(await deliver(0.5)).toMatchObject({ status: "ran" });
  expect(await status()).toMatchObject({ health: "ok" });
});

test.each([
  [{ schedule: { fixedDelay: "6h" } }, 0],
  [{ schedule: "* * * * *", idleAtLeastFor: "6h" }, 0],
  [{ schedule: { fixedDelay: "1m" } }, 6 * HOUR],
])("under %j, with a step of %i ms, nothing is held by mistake and the job is healthy", async (options, aheadMs) => {
  const { status } = await afterStep(options, aheadMs);
  expect(await status()).toMatchObject({ health: "ok" });
});

test.each([0, 3])("a run during which the clock stepped ahead skips no tick, with %i runs after it", async (later) => {
  const { replica, storeClock, time, runs } = deployment({ schedule: { fixedDelay: "1m" } });
  replica({
    async work(run, self) {
      if (runs.length > 1) return;
      storeClock.aheadMs = 6 * HOUR;
      // The reply tells the run of the new time.
      await run.save("half");
      await self.sleep(1);
    },
  });
  await time.advance((later + 0.5) * MINUTE);
  storeClock.aheadMs = 0;
  const before = runs.length;
  await time.advance(5 * MINUTE);
  expect(runs.length - before).toBeGreaterThanOrEqual(4);
});

test("a fixedDelay goes on, though its tick came due while the clock was ahead and did not start", async () => {
  const { replica, storeClock, time, runs } = deployment({ schedule: { fixedDelay: "1m" } });
  const first = replica();
  await time.advance(0.5 * MINUTE);
  await first.stop();
  storeClock.aheadMs = 6 * HOUR;
  // It is stopped while its grant is on the way, and gives the lease back.
  const stopped = replica();
  stopped.failNext(undefined, { replyMs: 500 });
  await time.advance(100);
  await time.finish(stopped.stop());
  expect(runs).toHaveLength(1);

  storeClock.aheadMs = 0;
  replica();
  await time.advance(5 * MINUTE);
  expect(runs.length).toBeGreaterThanOrEqual(5);
});

async function runOnce({ replica, time }) {
  const only = replica();
  await time.advance(0.5 * MINUTE);
  await only.stop();
}

async function giveLeaseBack({ replica, time }) {
  const stopped = replica();
  stopped.failNext(undefined, { replyMs: 500 });
  await time.advance(100);
  await stopped.stop();
}

async function pauseAndResume({ admin }) {
  await admin.pause("job");
  await admin.resume("job");
}

test.each([
  ["its first run", { fixedDelay: "1m" }, undefined, runOnce],
  ["a later run", { fixedDelay: "1m" }, runOnce, runOnce],
  ["a tick that did not start", { fixedDelay: "1m" }, runOnce, giveLeaseBack],
  ["a resume", { fixedDelay: "1m" }, runOnce, pauseAndResume],
  ["a resume under a guard", "* * * * *", (job) => job.deliver(0), pauseAndResume],
])(
  "a clock that was ahead for %s does not hide that nothing wakes the job",
  async (_, schedule, before, whileAhead) => {
    const job = deployment({ schedule });
    await before?.(job);
    job.storeClock.aheadMs = 6 * HOUR;
    await whileAhead(job);
    job.storeClock.aheadMs = 0;
    await job.time.advance(10 * MINUTE);
    expect(await job.status()).toMatchObject({ health: "overdue" });
    job.replica();
    await job.time.advance(2 * MINUTE);
    expect(await job.status()).toMatchObject({ health: "ok" });
  },
);

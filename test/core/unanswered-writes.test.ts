import { LeaseLostError, StoreError } from "tickguard";
import { catchUp } from "tickguard/catch-up";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { deployment, hour, triggers } from "../support/deployment.ts";
import { failing, HOUR, MINUTE, SECOND } from "../support/world.ts";

const DAILY = "0 13 * * *";

describe.each([
  ["lands late", { requestMs: 7 * SECOND }],
  ["lands, and is never answered", "lost-reply"],
])("a claim that %s", (_, fault) => {
  const stall = (self) => self.failWritesFor(7 * SECOND, fault);

  /** The lease for noon's tick is in the row, and the call that asked for it has thrown. */
  async function stranded(options = {}) {
    const job = deployment(options);
    const self = job.process();
    stall(self);
    expect(await job.deliver(0, { self })).toBeInstanceOf(StoreError);
    await job.time.advance(30 * SECOND);
    return { ...job, self };
  }

  test.each(Object.keys(triggers))("lets that process's next call run the tick, through %s", async (via) => {
    const { deliver, self, runs, status } = await stranded({ maxAttempts: 1, lockAtLeastFor: "10m" });
    await deliver(0, { self, via });
    expect(runs).toMatchObject([{ tick: hour(0), attempt: 1 }]);
    expect(await status()).toMatchObject({ health: "ok", state: "idle", runs: [{ result: "succeeded" }] });
  });

  test("does not keep out that process's next tick", async () => {
    const { deliver, self } = await stranded();
    expect(await deliver(0.1, { self })).toMatchObject({ status: "ran", tick: hour(0.1) });
  });

  test("gives the run that takes it up a whole lease", async () => {
    const { deliver, self, time } = await stranded();
    await time.advance(14 * MINUTE);
    const work = (run) => self.sleep(10 * MINUTE).then(() => run.signal.aborted);
    expect(await deliver(0, { self, work })).toMatchObject({ value: false, lease: "released" });
  });

  test("is taken up by only one of two calls that come at once", async () => {
    const { self, time } = await stranded();
    const send = triggers.guard({ name: "job", store: self.store }, () => self.sleep(MINUTE));
    const outcomes = await time.finish(Promise.all([send(hour(0)), send(hour(0))]));
    expect(outcomes.map(({ status, reason }) => reason ?? status).sort()).toEqual(["ran", "running"]);
  });

  test("is not taken up once another process has run the tick, or while the job is paused", async () => {
    const replaced = await stranded();
    await replaced.at(0.5);
    await replaced.deliver(0);
    expect(await replaced.deliver(0, { self: replaced.self })).toMatchObject({ reason: "duplicate" });

    const paused = await stranded();
    await paused.admin.pause("job");
    expect(await paused.deliver(0, { self: paused.self })).toMatchObject({ reason: "paused" });
  });

  test.each([{}, { missedTicks: catchUp() }])("costs runOnSchedule no tick, under %o", async (options) => {
    const { replica, time, hours, status } = deployment({ schedule: DAILY, ...options });
    const self = replica();
    await time.advance(HOUR - 1);
    stall(self);
    await time.advance(MINUTE);
    expect(hours()).toEqual([1]);
    expect(await status()).toMatchObject({ health: "ok", state: "idle", runs: [{ result: "succeeded" }] });
  });
});

describe.each([
  ["is down", OUTAGE],
  ["is silent", "lost-request"],
])("when the store %s as a run ends", (_, fault) => {
  const endsInOutage =
    (end = () => {}) =>
    (run, self) => {
      self.failFor(7 * SECOND, fault);
      return end(run);
    };

  async function unrecorded(options, end) {
    const job = deployment({ schedule: "0 * * * *", ...options });
    const self = job.process();
    const outcome = await job.deliver(0, { self, work: endsInOutage(end) });
    await job.time.advance(10 * SECOND);
    return { ...job, self, outcome };
  }

  test.each(Object.keys(triggers))("that process's next call records the success, through %s", async (via) => {
    const { outcome, deliver, self, hours, status } = await unrecorded();
    expect(outcome).toMatchObject({ status: "ran", lease: "unconfirmed" });
    await deliver(0, { self, via });
    expect(await status()).toMatchObject({ state: "idle", runs: [{ result: "succeeded", tick: hour(0) }] });
    expect([await deliver(0), hours()]).toMatchObject([{ reason: "duplicate" }, [0]]);
  });

  test("catch-up does not run the tick again, even after the lease has ended", async () => {
    const { deliver, self, hours, status } = await unrecorded({ missedTicks: catchUp() });
    await deliver(1, { self });
    expect(hours()).toEqual([0, 1]);
    expect((await status()).runs).toMatchObject([{ result: "succeeded" }, { result: "succeeded", durationMs: 0 }]);
  });

  test("the result is kept through a call that the store does not answer either", async () => {
    const { deliver, self, hours, time } = await unrecorded();
    self.failFor(7 * SECOND, fault);
    expect(await deliver(0, { self })).toBeInstanceOf(StoreError);
    await time.advance(10 * SECOND);
    expect([await deliver(0, { self }), hours()]).toMatchObject([{ reason: "duplicate" }, [0]]);
  });

  test("a failure is recorded as one, and its retry starts", async () => {
    const { deliver, self, runs, status } = await unrecorded({}, failing);
    await deliver(0, { self });
    expect(runs.map(({ attempt }) => attempt)).toEqual([1, 2]);
    expect((await status()).runs).toMatchObject([{ result: "succeeded" }, { result: "failed" }]);
  });

  test("a leg's checkpoint is recorded, and the next leg starts from it", async () => {
    const { outcome, deliver, self, runs } = await unrecorded({}, (run) => run.continueLater("half"));
    expect(outcome).toBeInstanceOf(LeaseLostError);
    await deliver(0, { self });
    expect(runs[1]).toMatchObject({ attempt: 1, checkpoint: "half" });
  });

  test("a late result leaves alone the run that has replaced it", async () => {
    const { deliver, self, status } = await unrecorded();
    const send = triggers.guard({ name: "job", store: self.store }, () => {});
    const work = async () => [(await send(hour(1))).reason, (await status()).lease.tick];
    expect(await deliver(1, { work })).toMatchObject({ value: ["running", hour(1)], lease: "released" });
  });

  test.each([
    [{ schedule: DAILY }],
    [{ schedule: DAILY, missedTicks: catchUp() }],
    [{ schedule: { fixedDelay: "1d" }, initialDelay: "1h" }],
  ])("runOnSchedule records it within a minute of the store's return, under %o", async (options) => {
    const { replica, time, runs, status } = deployment(options, endsInOutage());
    replica();
    await time.advance(HOUR + 7 * SECOND + MINUTE);
    expect(await status()).toMatchObject({ health: "ok", state: "idle", runs: [{ result: "succeeded" }] });
    await time.advance(HOUR);
    expect(runs).toHaveLength(1);
  });
});

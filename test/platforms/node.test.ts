import { ConfigError, LeaseLostError, memoryStore } from "tickguard";
import { runOnSchedule } from "tickguard/node";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { HOST } from "../../src/store/host.ts";
import { logLines } from "../support/log-lines.ts";
import { failing, HOUR, MINUTE, never, SECOND, world } from "../support/world.ts";

/** Replicas on one store and one fake clock. `starts` and `ticks` are in seconds after noon. */
function cluster(options, work = () => {}, storeOptions = {}) {
  const { process, at, time, history, start } = world(storeOptions);
  const [starts, ticks, runs] = [[], [], []];
  const replica = ({ wallSkewMs = 0, ...own } = {}) => {
    const self = process({ wallSkewMs });
    const { stop } = runOnSchedule({ name: "job", store: self.store, log: false, ...options, ...own }, (run) => {
      starts.push((time.now() - NOON) / SECOND);
      ticks.push(run.tick && (run.tick - NOON) / SECOND);
      runs.push(run);
      return work(run, self);
    });
    return { ...self, stop };
  };
  return { replica, at, time, history, start, starts, ticks, runs };
}

const taking = (ms) => (_run, self) => self.sleep(ms);

describe("ticks", () => {
  test.each([{ fixedRate: "1m" }, "* * * * *", "0 * * * * ?", "rate(1 minute)"])(
    "replicas that start at different times, on different clocks, run each tick of %j once",
    async (schedule) => {
      const { replica, at, ticks } = cluster({ schedule });
      for (const [startMs, wallSkewMs] of [
        [7000, 0],
        [31_000, 4000],
        [95_500, -9000],
      ]) {
        await at(startMs);
        replica({ wallSkewMs });
      }
      await at(4.5 * MINUTE);
      expect(ticks).toEqual([60, 120, 180, 240]);
    },
  );

  test("initialDelay holds a process back without shifting the ticks", async () => {
    const { replica, at, starts } = cluster({ schedule: { fixedRate: "1m" }, initialDelay: "90s" });
    replica();
    await at(3 * MINUTE);
    expect(starts).toEqual([120, 180]);
  });

  test("neither a failed run nor a store that is down stops the schedule", async () => {
    const errors = [];
    const { replica, at, ticks } = cluster(
      { schedule: "* * * * *", onError: ({ name }) => errors.push(name) },
      failing,
    );
    replica().failFor(90 * SECOND, OUTAGE);
    await at(3 * MINUTE);
    expect(ticks).toEqual([60, 120, 180]);
    expect(new Set(errors)).toEqual(new Set(["StoreError", "Error"]));
  });

  test("a tick at which the store was down runs once when it is back", async () => {
    const { replica, at, ticks, starts } = cluster({ schedule: "0 13 * * *" });
    for (const self of [replica(), replica()]) self.failFor(62 * MINUTE, OUTAGE);
    await at(3 * HOUR);
    expect(ticks).toEqual([3600]);
    expect(starts[0]).toBeLessThan(63 * 60);
  });

  test.each([
    ["0 13 * * *", 2.1 * HOUR],
    ["@hourly", 1.6 * HOUR],
  ])("a tick of %j is given up once it is an hour late or halfway to the next", async (schedule, outageMs) => {
    const { replica, at, ticks } = cluster({ schedule });
    replica().failFor(outageMs, OUTAGE);
    await at(outageMs + 10 * MINUTE);
    expect(ticks).toEqual([]);
  });

  test("stop leaves no timer while a tick waits for the store", async () => {
    const { replica, at } = cluster({ schedule: "@hourly" });
    const self = replica();
    self.failFor(Infinity, OUTAGE);
    await at(HOUR + 15 * SECOND);
    await self.stop();
    expect(self.timers()).toBe(0);
  });

  test("ticks that fall within a long run are skipped, and the next run knows the last that succeeded", async () => {
    const { replica, at, ticks, runs } = cluster({ schedule: "@hourly", lockAtMostFor: "4h" }, taking(190 * MINUTE));
    replica();
    await at(5 * HOUR);
    expect(ticks).toEqual([3600, 5 * 3600]);
    expect(runs[1].lastSucceededTick).toEqual(runs[0].tick);
  });

  test("a process that was suspended runs only the latest tick, even if its timers stood still", async () => {
    const { replica, at, ticks } = cluster({ schedule: "@hourly" });
    const self = replica();
    await at(SECOND);
    const thaw = self.freeze({ clockStops: true });
    await at(3.5 * HOUR);
    thaw();
    await at(3.5 * HOUR + MINUTE);
    expect(ticks).toEqual([3 * 3600]);
  });

  test("a tick starts by the store's clock, whatever the machine's says", async () => {
    const { replica, at, time, starts } = cluster({ schedule: "* * * * *" });
    const self = replica();
    await at(SECOND);
    self.store[HOST].wallNow = () => time.now() - 5 * SECOND;
    await at(70 * SECOND);
    expect(starts).toEqual([60]);
  });

  test("a schedule whose years have passed says so and leaves no timer", async () => {
    const lines = logLines();
    const { replica, at } = cluster({ schedule: "cron(0 0 1 1 ? 2020)", log: true });
    const self = replica();
    await at(SECOND);
    expect([lines, self.timers()]).toMatchObject([[{ level: "warn", status: "ended" }], 0]);
  });
});

describe("fixedDelay", () => {
  test("replicas keep the delay from the end of any replica's run, whatever their clocks say", async () => {
    const { replica, at, starts } = cluster({ schedule: { fixedDelay: "60s" } }, taking(25 * SECOND));
    const first = replica();
    await at(10 * SECOND);
    replica({ wallSkewMs: 3 * MINUTE });
    await at(40 * SECOND);
    replica({ wallSkewMs: -3 * MINUTE });
    await first.stop();
    await at(5 * MINUTE);
    expect(starts).toEqual([0, 85, 170, 255]);
  });

  test("on a store that tells its time to the second, the delay is at most two and a half seconds longer", async () => {
    const { replica, at, starts } = cluster({ schedule: { fixedDelay: "60s" } }, taking(300), { widthMs: 1000 });
    replica();
    await at(100 * SECOND);
    expect(starts[1]).toBeGreaterThanOrEqual(60.3);
    expect(starts[1]).toBeLessThanOrEqual(62.8);
  });

  test("the delay follows a failed run too, but a store that was down is asked again sooner", async () => {
    const { replica, at, starts } = cluster({ schedule: { fixedDelay: "1h" }, initialDelay: "10s" }, failing);
    replica().failFor(20 * SECOND, OUTAGE);
    await at(1.5 * HOUR);
    expect(starts[0]).toBeLessThan(60);
    expect(starts).toEqual([starts[0], expect.closeTo(starts[0] + 3600)]);
  });
});

describe.each([{ fixedRate: "1m" }, { fixedDelay: "1m" }])("on %j", (schedule) => {
  test("a run that never ends does not stop the schedule once its lease has", async () => {
    const { replica, at, starts, runs } = cluster({ schedule, lockAtMostFor: "90s" }, never);
    replica();
    await at(200 * SECOND);
    expect(starts).toHaveLength(2);
    expect(runs[0].signal.reason).toBeInstanceOf(LeaseLostError);
  });

  test("the legs of a continued run follow one another at once", async () => {
    const work = async (run, self) => {
      await self.sleep(SECOND);
      return run.checkpoint === 2 ? "done" : run.continueLater((run.checkpoint ?? 0) + 1);
    };
    const { replica, at, starts, history } = cluster({ schedule, initialDelay: "59s", lockAtLeastFor: "30s" }, work);
    replica();
    await at(100 * SECOND);
    expect(starts.map((start) => start - starts[0])).toEqual([0, 1, 2]);
    expect(await history()).toEqual(["continued", "continued", "succeeded"]);
  });

  test("stop aborts the signal, waits for the run, starts no further leg and leaves no timer", async () => {
    const work = (run, self) => self.sleep(20 * SECOND).then(() => run.continueLater(1));
    const { replica, at, time, runs, history } = cluster({ schedule, initialDelay: "59s", heartbeat: "5s" }, work);
    const self = replica();
    await at(65 * SECOND);
    const stopping = self.stop();
    expect(runs[0].signal.reason.message).toContain("schedule was stopped");
    await time.finish(Promise.race([stopping, self.stop()]));
    expect([await history(), self.timers()]).toEqual([["continued"], 0]);
    await at(HOUR);
    expect(runs).toHaveLength(1);
  });

  test.each([0, 30 * SECOND])("stop after %i ms, between runs, leaves no timer", async (ms) => {
    const { replica, at, starts } = cluster({ schedule, initialDelay: "10s" });
    const self = replica();
    if (ms) await at(ms);
    await self.stop();
    const before = [...starts];
    expect(self.timers()).toBe(0);
    await at(HOUR);
    expect(starts).toEqual(before);
  });

  test("a run whose lease is granted while stop is waiting does not start", async () => {
    const { replica, at, time, runs } = cluster({ schedule, initialDelay: "59.9s" });
    const self = replica();
    await at(59 * SECOND);
    self.failNext({ replyMs: 500 });
    await at(60.1 * SECOND);
    await time.finish(self.stop());
    expect([runs, self.timers()]).toEqual([[], 0]);
  });
});

test("a tick that finds an earlier one half done finishes that, then runs itself", async () => {
  const { replica, at, start, ticks } = cluster({ schedule: "* * * * *" });
  await start({ tick: NOON }, (run) => run.continueLater(1)).finish();
  replica();
  await at(90 * SECOND);
  expect(ticks).toEqual([0, 60]);
});

test.each([
  [{}, "schedule"],
  [{ schedule: "now and then" }, "schedule.cron"],
  [{ schedule: { cron: "@daily", timeZone: "Berlin" } }, "schedule.timeZone"],
  [{ schedule: "@daily", initialDelay: "soon" }, "initialDelay"],
])("the options %j are refused at once", (options, field) => {
  const make = () => runOnSchedule({ name: "job", store: memoryStore(), ...options }, () => {});
  expect(make).toThrow(ConfigError);
  expect(make).toThrow(field);
});

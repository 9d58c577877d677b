import { FanOutError, fanOut } from "tickguard/fan-out";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { scheduled, today } from "../support/scheduled.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../support/world.ts";
import { billing, collect, pagesOf, tenantIds } from "./billing.ts";

const DAILY = "0 12 * * *";
const HOURLY = "0 * * * *";

const everyNth = (ids, n) => ids.filter((_, index) => index % n === 0);
const without = (ids, others) => ids.filter((id) => !others.includes(id));
const isPage = ({ key }) => key.includes("/fan-out/");

describe("2,000 tenants", () => {
  test("are each charged once, under a key of their own, for one write a batch", async () => {
    const service = billing(2000);
    const { wake, scheduler, process, health } = scheduled({ schedule: DAILY, run: service.run });
    const self = process();
    expect((await wake(scheduler, self)).runs).toMatchObject([{ result: "succeeded" }]);
    expect(service.charged()).toEqual(service.ids);
    expect(service.charges[0].key).toBe(`default/job/job@2026-01-05T12:00:00.000Z/${service.ids[0]}`);
    expect(self.calls.length).toBeLessThan(210);
    expect(self.calls.filter(isPage)).toEqual([]);
    expect(await health()).toBe("ok");
  });

  test("are each charged once though the payment service is down for 20 minutes", async () => {
    const service = billing(2000);
    const { time, wakeUntil, health, state } = scheduled({ schedule: DAILY, run: service.run });
    service.declines = () => time.now() < today("12:20");
    await wakeUntil("12:19");
    expect(await health()).toBe("failing");
    expect((await state()).length).toBeLessThan(2048);
    await wakeUntil("12:40");
    expect(service.charged()).toEqual(service.ids);
    expect(await health()).toBe("ok");
  });

  test("300 that always fail get ten passes, stop no other, and leave the job failing", async () => {
    const service = billing(2000);
    const unpaid = everyNth(service.ids, 6).slice(0, 300);
    service.declines = (id) => unpaid.includes(id);
    const { wakeUntil, status, admin, gaveUp, reports } = scheduled({ schedule: DAILY, run: service.run });
    await wakeUntil("17:00");

    expect(service.charged()).toEqual(without(service.ids, unpaid));
    expect(service.tries).toHaveLength(1700 + 10 * 300);
    expect(gaveUp()).toEqual(["job 12:00"]);
    const { error } = reports[0].runs[0];
    expect(error).toBeInstanceOf(FanOutError);
    expect(error).toMatchObject({ done: 1700, failed: 300, cause: { message: "The card was declined." } });
    expect(error.message).toBe(`300 of 2000 ids failed, such as "${unpaid[0]}": The card was declined.`);

    const { health, fanOut } = await status();
    expect(health).toBe("failing");
    expect(fanOut).toMatchObject([{ tick: new Date(NOON), done: 1700, failed: 300, isScanned: true }]);
    expect(fanOut[0].failedIds.length).toBeGreaterThan(10);
    expect(unpaid).toEqual(expect.arrayContaining(fanOut[0].failedIds));
    expect((await collect(admin.failedIds("job", { tick: NOON }))).sort()).toEqual(unpaid);
  });

  test("1,000 that fail for over an hour keep the next tick from none of the others", async () => {
    const service = billing(2000);
    const flaky = new Set(everyNth(service.ids, 2));
    const { time, wakeUntil, health } = scheduled({ schedule: HOURLY, missedTicks: "every", run: service.run });
    service.declines = (id) => flaky.has(id) && time.now() < today("13:02");
    await wakeUntil("13:00");
    expect(service.charged(today("13:00"))).toEqual(without(service.ids, [...flaky]));
    await wakeUntil("13:10");
    for (const tick of ["12:00", "13:00"]) expect(service.charged(today(tick))).toEqual(service.ids);
    expect(await health()).toBe("ok");
  });
});

test.each(["latest", "every", "skip"])(
  "under %s, a tenant that always fails leaves the others served on the hour, every hour",
  async (missedTicks) => {
    const service = billing(30);
    service.declines = (id) => id === service.ids[7];
    const { wakeUntil, health } = scheduled({ schedule: HOURLY, missedTicks, run: service.run });
    for (let tick = NOON; tick < NOON + 14 * HOUR; tick += HOUR) {
      await wakeUntil(tick);
      expect(service.charged(tick)).toEqual(service.ids.toSpliced(7, 1));
      expect(await health()).toBe("failing");
    }
  },
);

describe("legs", () => {
  test("perLeg ends each after that many ids, in a pass over the failed ones too, and uses no attempt", async () => {
    const service = billing(100, { perLeg: 35 });
    service.declines = (id) => service.ids.indexOf(id) < 40 && service.tries.length <= 100;
    const { wakeUntil, reports, status } = scheduled({ schedule: DAILY, maxAttempts: 2, run: service.run });
    const seen = [];
    for (const clock of ["12:00", "12:01", "12:02", "12:03", "12:04"]) {
      await wakeUntil(clock);
      const { done, failed, isScanned } = (await status()).fanOut?.[0] ?? {};
      seen.push([reports.at(-1).runs[0].result, service.tries.length, done, failed, isScanned]);
    }
    expect(seen).toEqual([
      ["continued", 35, 0, 35, false],
      ["continued", 70, 30, 40, false],
      ["failed", 100, 60, 40, true],
      ["continued", 135, 95, 5, true],
      ["succeeded", 140, undefined, undefined, undefined],
    ]);
    expect(service.charged()).toEqual(service.ids);
  });

  test("maxAttempts counts passes, though each takes several legs", async () => {
    const service = billing(25, { perLeg: 10 });
    service.declines = () => true;
    const { wakeUntil, gaveUp } = scheduled({ schedule: DAILY, maxAttempts: 3, run: service.run });
    await wakeUntil("13:00");
    expect(service.tries).toHaveLength(75);
    expect(gaveUp()).toEqual(["job 12:00"]);
  });

  test("ids that the end of a leg interrupts go first in the next, and nothing has failed", async () => {
    const service = billing(200, { concurrency: 5, batchSize: 50 });
    service.takesMs = () => 7 * SECOND;
    const { wakeUntil, reports } = scheduled({ schedule: DAILY, lockAtMostFor: "1m", run: service.run });
    await wakeUntil("12:10");
    const results = reports.flatMap(({ runs }) => runs.map(({ result }) => result));
    expect(results).toEqual([...Array(5).fill("continued"), "succeeded"]);
    expect(service.charged()).toEqual(service.ids);
  });

  test("an id that no leg is long enough for fails, and stops no other", async () => {
    const service = billing(40);
    service.takesMs = (id) => (id === service.ids[13] ? Infinity : SECOND);
    const { wakeUntil, status } = scheduled({ schedule: DAILY, lockAtMostFor: "1m", run: service.run });
    await wakeUntil("12:02");
    expect(service.charged()).toEqual(service.ids.toSpliced(13, 1));
    expect(await status()).toMatchObject({ health: "failing", fanOut: [{ failedIds: [service.ids[13]] }] });
  });

  test("so does one that ignores its signal and never ends", async () => {
    const ids = tenantIds(40);
    const done = [];
    const work = (id) => (id === ids[13] ? new Promise(() => {}) : done.push(id));
    const run = (given) => fanOut(given, { next: pagesOf(ids), work });
    const { wakeUntil, status } = scheduled({ schedule: DAILY, lockAtMostFor: "1m", run });
    await wakeUntil("12:06");
    expect(done).toEqual(ids.toSpliced(13, 1));
    expect((await status()).fanOut).toMatchObject([{ done: 39, failedIds: [ids[13]], isScanned: true }]);
  });

  test("a next that throws at the end of a leg costs no attempt, unless the leg did nothing", async () => {
    const ids = tenantIds(20);
    const run = (given) =>
      fanOut(given, {
        async next(after, count) {
          if (after !== undefined) await new Promise((_, reject) => given.signal.addEventListener("abort", reject));
          return pagesOf(ids)(after, count);
        },
        work() {},
      });
    const { wakeUntil, reports } = scheduled({ schedule: DAILY, lockAtMostFor: "1m", run });
    await wakeUntil("12:01");
    expect(reports.flatMap(({ runs }) => runs.map(({ result }) => result))).toEqual(["continued", "failed"]);
  });

  test("a replica that stops hands over at once, with no repeat and no failure", async () => {
    const service = billing(100);
    service.takesMs = () => 4 * SECOND;
    const { time, replica, status } = scheduled({ schedule: DAILY, run: service.run });
    const first = replica();
    await time.advance(10 * SECOND);
    await time.finish(first.stop());
    const second = replica();
    await time.advance(MINUTE);
    expect(service.charged()).toEqual(service.ids);
    expect((await status()).runs.map(({ result }) => result)).toEqual(["succeeded", "continued"]);
    await time.finish(second.stop());
  });

  test("no more than concurrency are under way, and a slow one keeps only its own place", async () => {
    let [now, most] = [0, 0];
    const run = (given, self) =>
      fanOut(given, {
        next: pagesOf(Array.from({ length: 21 }, (_, index) => index)),
        concurrency: 3,
        batchSize: 21,
        async work(id) {
          most = Math.max(most, ++now);
          await self.sleep(id === 0 ? 10 * SECOND : SECOND);
          now--;
        },
      });
    const { wake, status } = scheduled({ schedule: DAILY, run });
    await wake();
    expect(most).toBe(3);
    expect((await status()).runs).toMatchObject([{ result: "succeeded", durationMs: 10 * SECOND }]);
  });
});

describe("faults", () => {
  test("a crash repeats only the batch in hand, under the same keys", async () => {
    const service = billing(40);
    service.takesMs = (id) => (service.ids.indexOf(id) % 10 < 4 ? SECOND : 2 * SECOND);
    const { time, launch, wakeUntil, health } = scheduled({ schedule: DAILY, lockAtMostFor: "1m", run: service.run });
    const first = launch();
    await time.advance(5500);
    first.crash();
    await wakeUntil("12:05");
    expect(service.charged()).toEqual([...service.ids, ...service.ids.slice(20, 24)].sort());
    expect(new Set(service.charges.map(({ key }) => key)).size).toBe(40);
    expect(await health()).toBe("ok");
  });

  test.each([
    ["refuses", OUTAGE],
    ["writes but does not answer", "lost-reply"],
  ])("whichever call the store first %s, no id is lost and at most a batch repeats", async (_, fault) => {
    for (let good = 0; good < 30; good++) {
      const service = billing(240, { batchSize: 40 });
      const rig = scheduled({ schedule: DAILY, lockAtMostFor: "1m", run: service.run }, { start: today("11:59") });
      await rig.wakeUntil("11:59");
      service.declines = (id) => rig.started.length === 1 && service.ids.indexOf(id) % 4 > 0;
      // One process, so that the count runs on through the pass over the failed ids.
      const self = rig.process();
      self.failNext(...Array(good), ...Array(12).fill(fault));
      await rig.wakeUntil("12:12", () => rig.launch(rig.scheduler, self));
      expect([...new Set(service.charged())], `after ${good} calls`).toEqual(service.ids);
      expect(service.charges.length).toBeLessThanOrEqual(240 + 40);
      expect(await rig.health()).toBe("ok");
    }
  });

  test("a run that has been replaced cannot change which ids have failed", async () => {
    const ids = tenantIds(400);
    const failsFor = [ids.slice(0, 200), everyNth(ids, 2)];
    const run = (given, self) =>
      fanOut(given, {
        next: pagesOf(ids),
        batchSize: 200,
        concurrency: 200,
        async work(id) {
          if (given.attempt > 1 && !failsFor[1].includes(id)) return;
          if (given.attempt === 1) await self.sleep(SECOND);
          throw new Error("The card was declined.");
        },
      });
    const rig = scheduled({ schedule: DAILY, lockAtMostFor: "1m", maxAttempts: 2, run });
    const stale = rig.launch();
    await rig.time.advance(0);
    // Its first page is on its way for longer than its lease lasts.
    stale.failFor(2 * SECOND, { requestMs: 4 * MINUTE });
    await rig.time.advance(SECOND);
    const thaw = stale.freeze();
    await rig.wakeUntil("12:05");
    thaw();
    await rig.wakeUntil("12:10");
    expect(stale.calls.filter(isPage)).not.toEqual([]);
    expect((await collect(rig.admin.failedIds("job", { tick: NOON }))).sort()).toEqual(failsFor[1]);
  });

  test("the rows of failed ids expire, and then the tick is given up and repeats no one", async () => {
    const service = billing(200);
    service.declines = (id) => service.ids.indexOf(id) >= 50;
    const { wake, skipTo, rows, time } = scheduled({ schedule: "0 12 5 1 *", run: service.run });
    await wake();
    const pages = async () => (await rows.list("default/fan-out/")).rows;
    await skipTo(NOON + 89 * DAY);
    expect(await pages()).not.toEqual([]);
    await time.advance(2 * DAY);
    expect(await pages()).toEqual([]);

    const { runs, gaveUp } = await wake();
    expect(runs[0].error.message).toMatch(/is gone. Such rows are kept for 90 days/);
    expect(gaveUp).toHaveLength(1);
    expect(service.charged()).toEqual(service.ids.slice(0, 50));
  });

  test("1,000 of the longest ids fail in one batch, and each comes back as it was", async () => {
    const ids = Array.from({ length: 1000 }, (_, index) => `${index}`.padEnd(256, index % 2 ? "\u0001" : '"'));
    const done = [];
    const run = (given) =>
      fanOut(given, {
        next: pagesOf(ids),
        batchSize: 1000,
        work: (id) => (given.attempt === 1 ? Promise.reject(undefined) : done.push(id)),
      });
    const { wakeUntil, health } = scheduled({ schedule: DAILY, run });
    await wakeUntil("12:01");
    expect(done.sort()).toEqual(ids.toSorted());
    expect(await health()).toBe("ok");
  });
});

describe("a job that hides its fan-out's end", () => {
  test.each([
    ["catches the error", () => {}],
    ["throws its own error", (cause) => Promise.reject(new Error("Billing failed.", { cause }))],
  ])("and %s keeps the tick open, and no later one waiting", async (_, onError) => {
    const service = billing(30);
    service.declines = (id) => id === service.ids[7];
    const run = (given, self) => service.run(given, self).catch(onError);
    const job = scheduled({ schedule: HOURLY, missedTicks: "every", run });
    await job.wakeUntil("13:00");
    expect([await job.health(), service.charged(today("13:00")).length]).toEqual(["failing", 29]);
    service.declines = () => false;
    await job.wakeUntil("13:10");
    expect([await job.health(), service.charged(NOON)]).toEqual(["ok", service.ids]);
  });

  test("by not waiting for it has failed, and is told why", async () => {
    const service = billing(30);
    service.takesMs = () => SECOND;
    const job = scheduled({ schedule: HOURLY, run: (run, self) => void service.run(run, self).catch(() => {}) });
    await job.wake();
    expect((await job.status()).lastError?.message).toMatch(/returned before its fanOut had ended/);
  });
});

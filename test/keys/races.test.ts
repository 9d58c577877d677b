// A call of `schedule` or `unschedule` whose write or reply is slow, while its key runs or is set again.

import { expect, test } from "vitest";
import { HOUR } from "../../src/options/duration.ts";
import { hostOf } from "../../src/store/host.ts";
import { keyed } from "../support/keyed.ts";
import { today } from "../support/scheduled.ts";

const SLOW_WRITE = { requestMs: 100 };

/** Starts a call from a process that has made one before, with these faults. */
async function start(job, call, ...faults) {
  const caller = job.process();
  await job.time.finish(job.scheduler.schedule("job", { key: "other", schedule: { in: "1d" } }, caller));
  await job.time.finish(job.scheduler.get("job", { key: "a" }, caller));
  // It has not written the key's row, so it reads first.
  caller.failNext(undefined, ...faults);
  const result = call(caller);
  await job.time.advance(0);
  return { end: () => job.time.finish(result) };
}

const setting = (job, schedule, data?) => (caller) =>
  job.scheduler.schedule("job", { key: "a", schedule, data }, caller);
const cancelling = (job) => (caller) => job.scheduler.unschedule("job", { key: "a" }, caller);

test("a slow call sets a new tick, though another call's timer for the same instant has run meanwhile", async () => {
  const job = keyed();
  const slow = await start(job, setting(job, { in: 0 }, "slow"), SLOW_WRITE);
  await job.set("a", { in: 0 }, "quick");
  await job.wake();
  expect(await slow.end()).toEqual({ next: new Date(today("12:00") + 100) });
  await job.wakeUntil("12:05");
  expect(job.started.map(({ run }) => run.data)).toEqual(["quick", "slow"]);
});

test.each([
  ["in", { in: 0 }],
  ["at", { at: today("12:00") }],
])("a call with { %s } whose reply is lost leaves alone the timer that its own run has set", async (_, schedule) => {
  const job = keyed({ run: ({ data }, self) => data === "first" && setting(job, { in: "2m" }, "second")(self) });
  const slow = await start(job, setting(job, schedule, "first"), "lost-reply");
  await job.wake();
  expect(await slow.end()).toEqual({ next: new Date(today("12:00")) });
  await job.wakeUntil("12:05");
  expect(job.runs()).toEqual(["a 12:00@12:00", "a 12:02@12:02"]);
});

test("a call whose reply is lost does not bring back a timer that was cancelled meanwhile", async () => {
  const job = keyed();
  const slow = await start(job, setting(job, { in: "1m" }), "lost-reply");
  expect(await job.cancel("a")).toEqual({ wasScheduled: true, isRunning: false });
  await slow.end();
  await job.wakeUntil("12:05");
  expect(job.runs()).toEqual([]);
});

test("unschedule was not in time if the timer ran between its read and its write", async () => {
  const job = keyed();
  await job.set("a", { in: 0 });
  const slow = await start(job, cancelling(job), SLOW_WRITE);
  await job.wake();
  expect([await slow.end(), job.runs()]).toEqual([{ wasScheduled: false, isRunning: false }, ["a 12:00@12:00"]]);
});

test("unschedule tells of the run that it met, though its reply is lost and that run has ended since", async () => {
  const job = keyed({ run: (_, self) => self.sleep(100) });
  await job.set("a", { in: 0 });
  job.launch();
  await job.time.advance(0);
  const slow = await start(job, cancelling(job), "lost-reply");
  expect(await slow.end()).toEqual({ wasScheduled: true, isRunning: true });
});

test("unschedule whose reply is lost leaves alone a timer that was set meanwhile", async () => {
  const job = keyed();
  await job.set("a", { in: "1m" });
  const slow = await start(job, cancelling(job), "lost-reply");
  await job.set("a", { in: "2m" });
  expect(await slow.end()).toEqual({ wasScheduled: true, isRunning: false });
  await job.wakeUntil("12:05");
  expect(job.runs()).toEqual(["a 12:02@12:02"]);
});

test("a cron that becomes a timer has no tick after that call, though the call's first read was slow", async () => {
  const job = keyed();
  await job.set("a", "* * * * *");
  await job.skipTo(today("12:01") - 1500);
  const caller = job.process();
  // The first read is of the job's row.
  caller.failNext(undefined, { requestMs: 1000 });
  await job.time.finish(setting(job, { at: today("12:03") })(caller));
  expect(job.time.now()).toBeLessThan(today("12:01"));
  await job.wakeUntil("12:05");
  expect(job.runs()).toEqual(["a 12:03@12:03"]);
});

test("a timer for now runs at the next wake-up, though the caller's last request was slow", async () => {
  const job = keyed();
  await job.set("other", { in: "1d" });
  job.api.failNext({ requestMs: 40 });
  await job.set("another", { in: "1d" });
  await job.set("a", { in: 0 });
  await job.wake();
  expect(job.started).toHaveLength(1);
});

test.each([
  ["a timer", { in: "30m" }],
  ["a cron", "30 * * * *"],
])(
  "a wake-up that comes before the reply finds %s at its time, though the caller's clocks stood still",
  async (_, when) => {
    const job = keyed();
    await job.set("other", { in: "1d" });
    const host = hostOf(job.api.store);
    const { now, wallNow } = host;
    await job.skipTo("13:00");
    Object.assign(host, { now: () => now() - HOUR, wallNow: () => wallNow() - HOUR });
    job.api.failNext({ replyMs: 20 });
    const set = setting(job, when)(job.api);
    await job.time.advance(0);
    await job.wake();
    await job.time.finish(set);
    await job.wakeUntil("13:35");
    expect(job.runs()).toEqual(["a 13:30@13:30"]);
  },
);

test("a key that was waiting and is set for now is not indexed before its tick, on a clock that is a second wide", async () => {
  const job = keyed({}, { widthMs: 1000 });
  await job.set("a", { in: 0 });
  await job.time.advance(10_100);
  const { next } = await job.time.finish(setting(job, { in: 0 })(job.process()));
  const { entries } = await job.rows.keys.listDue("default/job/job/", today("13:00"), { limit: 10 });
  expect(entries.map(({ wakeAt }) => wakeAt)).toEqual([next.getTime()]);
});

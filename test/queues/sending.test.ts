import { memoryStore } from "tickguard";
import { startScheduler } from "tickguard/node";
import { createScheduler } from "tickguard/scheduler";
import { schedulerHandler, workersQueue } from "tickguard/workers";
import { describe, expect, test } from "vitest";
import { queued } from "../support/queued.ts";
import { clockOf, today } from "../support/scheduled.ts";

const at = (clock: string) => ({ at: new Date(today(clock)) });
const range = (length: number) => Array.from({ length }, (_, index) => `k${index}`);
const HOURLY = { schedule: "0 * * * *" };

describe("a wake-up with a queue", () => {
  test("runs nothing itself, and sends only the namespace, the job and the key", async () => {
    const { set, wake, sent, queue, started, restart } = queued({}, { namespace: "prod" });
    queue.isStopped = true;
    await set("a", { in: 0 }, { card: "4242" });
    expect((await wake()).runs).toEqual([]);
    expect(sent.map(({ body }) => JSON.parse(body))).toEqual([
      { tickguard: 1, namespace: "prod", name: "job", key: "a" },
    ]);
    expect(started).toEqual([]);
    await restart();
    expect(started.map(({ run }) => run.data)).toEqual([{ card: "4242" }]);
  });

  test("sends one message a tick, ahead of it, so that the run starts on its second", async () => {
    const { set, skipTo, time, wake, sent, started } = queued();
    await set("a", at("12:05:20"));
    await skipTo("12:00:48");
    for (let minute = 0; minute < 15; minute++) await wake().then(() => time.advance(60_000));
    expect(sent).toMatchObject([{ at: today("12:04:48"), delaySeconds: 32 }]);
    expect(started.map(({ at }) => at)).toEqual([today("12:05:20")]);
  });

  test("sends a job whose schedule is in the code in the same way", async () => {
    const { wakeUntil, starts, sent, told } = queued(HOURLY);
    await wakeUntil("14:10");
    expect(starts()).toEqual(["12:00@12:00", "13:00@13:00", "14:00@14:00"]);
    expect(sent.map(({ at }) => clockOf(at))).toEqual(["12:00", "12:59", "13:59"]);
    expect(told()).toEqual([]);
  });

  test("keeps a job with queue: false, and joins the messages of the others", async () => {
    const jobs = { one: HOURLY, two: HOURLY, light: { ...HOURLY, queue: false } };
    const { wake, queue } = queued({}, { jobs });
    expect((await wake()).runs.map(({ name }) => name)).toEqual(["light"]);
    expect(queue.calls).toEqual([2]);
  });

  test("sends only the job that has one", async () => {
    const { build, wake, given, sent } = queued();
    const version = build({ queue: undefined, jobs: { heavy: { ...HOURLY, queue: given }, light: HOURLY } });
    expect((await wake(version)).runs.map(({ name }) => name)).toEqual(["light"]);
    expect(sent.map(({ body }) => JSON.parse(body).name)).toEqual(["heavy"]);
  });

  test("fills each call, whatever the job's concurrency, and keeps under the queue's rate", async () => {
    const { set, wake, queue, sent } = queued({ concurrency: 2 }, { concurrency: 3 });
    queue.isStopped = true;
    await Promise.all(range(1250).map((key) => set(key, { in: 0 })));
    await wake();
    expect(queue.calls).toEqual([...Array(12).fill(100), 50]);
    expect(sent[1000].at - sent[0].at).toBeGreaterThanOrEqual(250);
  });

  test("stays within maxStoreCalls, and the next sends the rest", async () => {
    const { set, wake, process, scheduler, sent, queue } = queued({}, { maxStoreCalls: 60 });
    queue.isStopped = true;
    for (const key of range(80)) await set(key, { in: 0 });
    const self = process();
    await wake(scheduler, self);
    expect(self.calls.length).toBeLessThanOrEqual(60);
    await wake();
    expect(new Set(sent.map(({ body }) => body)).size).toBe(80);
    expect(sent).toHaveLength(80);
  });

  test("stays for ticks between minutes, and each runs on time", async () => {
    const { scheduler, process, wakeUntil, started, time, sent } = queued({ schedule: { fixedRate: "15s" } });
    await wakeUntil("12:02", () => schedulerHandler(scheduler)({ scheduledTime: time.now() }, process()));
    const late = started.map(({ at, run }) => at - run.tick.getTime());
    expect(late.slice(0, 12)).toEqual(Array(12).fill(0));
    expect(sent.length).toBeLessThanOrEqual(2 * started.length);
  });

  test("does not stamp a row that a consumer has run meanwhile", async () => {
    const { set, wake, process, scheduler, indexed, runs } = queued();
    await set("a", { in: 0 });
    const slow = process();
    slow.failFor(60_000, { requestMs: 200 });
    await wake(scheduler, slow);
    expect(runs()).toEqual(["a 12:00@12:00"]);
    expect((await indexed("a")).wakeAt).toBeUndefined();
  });
});

describe("a queue that", () => {
  test.each([
    ["is down", () => new Error("connect ECONNREFUSED"), /ECONNREFUSED.*stays due/],
    ["hangs", () => new Promise(() => {}), /did not answer within 10 s/],
  ])("%s fails the wake-up once, and the work stays due", async (_, fault, message) => {
    const errors = [];
    const { set, wake, queue, runs, time } = queued({}, { onError: (error) => errors.push(error) });
    for (const key of range(150)) await set(key, { in: 0 });
    queue.fault = fault();
    await expect(wake()).rejects.toMatchObject({ code: "TICKGUARD_QUEUE", message: expect.stringMatching(message) });
    expect(errors).toHaveLength(1);
    queue.fault = undefined;
    await wake();
    await time.advance(1);
    expect(runs()).toHaveLength(150);
  });

  test.each([
    ["a job", HOURLY],
    ["a key", {}],
  ])("stays down makes %s overdue", async (_, job) => {
    const { set, wakeUntil, queue, told } = queued(job);
    if (!job.schedule) await set("a", { in: 0 });
    queue.fault = new Error("connect ECONNREFUSED");
    await wakeUntil("12:10");
    queue.fault = undefined;
    await wakeUntil("12:13");
    expect(told()).toEqual(["overdue", "recovered"]);
  });

  test("throttles ends the sending, and does not fail the wake-up", async () => {
    const lines = [];
    const { set, wake, queue, runs, time } = queued({}, { log: (line) => lines.push(line) });
    await set("a", { in: 0 });
    queue.fault = new Error("Queue sendBatch failed: Too Many Requests");
    await wake();
    expect(lines).toMatchObject([{ level: "warn", status: "queue-throttled" }]);
    queue.fault = undefined;
    await wake();
    await time.advance(1);
    expect(runs()).toEqual(["a 12:00@12:00"]);
  });

  test("has no binding fails the wake-up, and the jobs with no queue still run", async () => {
    const jobs = { heavy: { ...HOURLY, queue: (env) => workersQueue(env.JOBS) }, light: HOURLY };
    const { wake, started } = queued({}, { queue: undefined, jobs });
    await expect(wake()).rejects.toThrow("The queue must be a binding from [[queues.producers]]");
    expect(started.map(({ run }) => run.name)).toEqual(["light"]);
  });

  test.each([
    ["a job", "0 * * * *"],
    ["a key", "dynamic"],
  ])("has no binding leaves %s overdue, which onAlert hears", async (_, schedule) => {
    const world = queued({ schedule }, { queue: (env) => workersQueue(env.JOBS) });
    if (schedule === "dynamic") await world.set("a", { in: 0 });
    await world.wakeUntil("12:05");
    expect([world.told(), world.faults.length, world.started]).toEqual([["overdue"], 6, []]);
    const mended = world.build({ queue: world.given });
    await world.wakeUntil("12:08", () => world.launch(mended));
    expect([world.ticks(), world.told()]).toEqual([["12:00"], ["overdue", "recovered"]]);
  });

  test("is a bare binding is refused, with what to write", () => {
    const options = { store: memoryStore(), jobs: { job: { ...HOURLY, run() {} } }, queue: { sendBatch() {} } };
    expect(() => createScheduler(options)).toThrow("queue must be what workersQueue(env.JOBS) or sqsQueue");
  });

  test("is given to startScheduler is refused", () => {
    const { scheduler, process } = queued();
    expect(() => startScheduler(scheduler, process())).toThrow('The job "job" has a queue');
  });
});

describe("messages", () => {
  test("that are lost are sent again after five minutes, and then less often", async () => {
    const { set, wakeUntil, queue, sent, runs, indexed } = queued();
    await set("a", { in: 0 });
    queue.copies = () => [];
    await wakeUntil("12:04");
    expect((await indexed("a")).attention).toBe(false);
    await wakeUntil("15:00");
    expect((await indexed("a")).attention).toBe(true);
    queue.copies = () => [0];
    await wakeUntil("16:30");
    expect(sent.map(({ at }) => clockOf(at))).toEqual(["12:00", "12:05", "12:15", "12:35", "13:15", "14:15", "15:15"]);
    expect(runs()).toEqual(["a 12:00@15:15"]);
    expect((await indexed("a")).attention).toBe(false);
  });

  test("that are lost, doubled and reordered, with an hour of no consumers, run each tick once", async () => {
    const { set, wakeUntil, queue, restart, started, sentFor, alerts } = queued({ missedTicks: "every" });
    const keys = range(30);
    for (const key of keys) await set(key, "30 * * * *");
    // Keys are sent in a random order, so each goes through the fates by itself, from a place of its own.
    const fates = [[0], [], [40_000, 0], [0, 0, 200_000], [9000], [], [0]];
    const counts = new Map();
    queue.copies = (body) => {
      const count = counts.get(body) ?? keys.indexOf(JSON.parse(body).key);
      counts.set(body, count + 1);
      return fates[count % fates.length];
    };
    queue.isStopped = true;
    await wakeUntil("13:29");
    expect(Math.max(...keys.map((key) => sentFor(key).length))).toBeLessThanOrEqual(5);
    await restart();
    await wakeUntil("15:25");
    const expected = keys.flatMap((key) => ["12:30", "13:30", "14:30"].map((tick) => `${key} ${tick}`));
    expect(started.map(({ run }) => `${run.key} ${clockOf(run.tick)}`).sort()).toEqual(expected.sort());
    expect(alerts[0]).toMatchObject({ type: "overdue", message: expect.stringContaining("check its consumers") });
    expect(alerts.at(-1).type).toBe("recovered");
    expect(alerts.map(({ type }) => type)).not.toContain("failing");
  });

  test("for a job that is due each minute are no more than five in an hour with no consumers", async () => {
    const { wakeUntil, queue, sent, alerts } = queued({ schedule: "* * * * *", missedTicks: "every" });
    queue.isStopped = true;
    await wakeUntil("13:00");
    expect(sent).toHaveLength(4);
    expect(alerts).toMatchObject([{ type: "overdue", message: expect.stringContaining("check its consumers") }]);
  });

  test("that find their timer moved do not delay it", async () => {
    const { set, wake, wakeUntil, runs, told } = queued();
    await set("a", at("12:00:30"));
    await wake();
    await set("a", at("12:02"));
    await wakeUntil("12:10");
    expect(runs()).toEqual(["a 12:02@12:02"]);
    expect(told()).toEqual([]);
  });

  test("that are lost leave no mark on a key that has nothing to run any longer", async () => {
    const { set, cancel, wakeUntil, queue, indexed, sent } = queued();
    queue.copies = () => [];
    for (const key of ["moved", "cancelled"]) await set(key, { in: 0 });
    await wakeUntil("12:06");
    await set("moved", at("18:00"));
    await cancel("cancelled");
    expect(await indexed("cancelled")).toEqual({ wakeAt: undefined, attention: false });
    await wakeUntil("12:20");
    const { wakeAt, attention } = await indexed("moved");
    expect([clockOf(wakeAt), attention, sent.length]).toEqual(["18:00", false, 4]);
  });

  test("that were awaited when the queue was taken out of the code keep no key waiting for ever", async () => {
    const { set, wake, wakeUntil, launch, build, queue, runs } = queued();
    queue.copies = () => [];
    await set("a", { in: 0 });
    await wake();
    const version = build({ queue: false });
    await wakeUntil("12:10", () => launch(version));
    expect(runs()).toEqual(["a 12:00@12:05"]);
  });
});

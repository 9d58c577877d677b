import { schedulerHandler } from "tickguard/workers";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { queued } from "../support/queued.ts";
import { today } from "../support/scheduled.ts";

const message = (key?: string, rest = {}) =>
  JSON.stringify({ tickguard: 1, namespace: "default", name: "job", key, ...rest });

function fail(): never {
  throw new Error("The printer is on fire.");
}

describe("a consumer", () => {
  test("runs nothing for a message that is repeated, or that names no key that exists", async () => {
    const { set, consume, time, runs, rowOf } = queued();
    await set("a", { in: 0 });
    const answers = await time.finish(consume([message("a"), message("a"), message("b")]).ended);
    expect(answers).toEqual(["done", "done", "done"]);
    expect(runs()).toEqual(["a 12:00@12:00"]);
    expect(await rowOf("b")).toBeUndefined();
  });

  test("waits with a message that is slightly early, and not with one that is far too early", async () => {
    const { set, consume, time, started } = queued();
    await set("near", { in: "3s" });
    await set("far", { in: "40s" });
    await time.finish(consume([message("far"), message("near")]).ended);
    expect(started.map(({ run, at }) => [run.key, at])).toEqual([["near", today("12:00:03")]]);
    expect(time.now()).toBe(today("12:00:03"));
  });

  test("logs garbage without its text, drops it, and goes on", async () => {
    const lines = [];
    const { set, consume, time, runs } = queued({}, { log: (line) => lines.push(line) });
    await set("a", { in: 0 });
    const garbage = ["password=hunter2", "null", "", undefined, 7, new Uint8Array(3), { name: "job" }];
    const strays = [message("\ud800"), message("a", { tickguard: 2 }), message("a", { name: "gone" }), message()];
    const answers = await time.finish(consume([...garbage, ...strays, message("a")]).ended);
    expect(answers).toEqual(Array(12).fill("done"));
    expect(lines.map(({ status }) => status)).toEqual([...Array(11).fill("message-dropped"), "ran"]);
    expect(JSON.stringify(lines)).not.toContain("hunter2");
    expect(runs()).toHaveLength(1);
  });

  test("refuses a message for another namespace, though it has that key too", async () => {
    const lines = [];
    const { set, consume, time, runs } = queued({}, { log: (line) => lines.push(line) });
    await set("a", { in: 0 });
    expect(await time.finish(consume([message("a", { namespace: "staging" })]).ended)).toEqual(["given back"]);
    expect(lines).toMatchObject([{ level: "error", status: "message-refused", namespace: "staging" }]);
    expect(runs()).toEqual([]);
  });

  test("gives its messages back when the store is down, and asks it only once", async () => {
    const { set, consume, time, process, runs } = queued();
    for (const key of "abc") await set(key, { in: 0 });
    const self = process();
    self.failFor(3_600_000, OUTAGE);
    expect(
      await time.finish(
        consume(
          [..."abc"].map((key) => message(key)),
          self,
        ).ended,
      ),
    ).toEqual(Array(3).fill("given back"));
    expect(time.now()).toBeLessThan(today("12:00:06"));
    expect(runs()).toEqual([]);
  });

  test("claims a batch one message at a time, and gives back those that it has no time for", async () => {
    const { set, consume, time, runs, indexed } = queued({ run: (_, self) => self.sleep(6 * 60_000) });
    for (const key of "abc") await set(key, { in: 0 });
    const { ended } = consume([..."abc"].map((key) => message(key)));
    await time.advance(60_000);
    expect((await indexed("b")).wakeAt).toBe(today("12:00"));
    expect(await time.finish(ended)).toEqual(["done", "done", "given back"]);
    expect(runs()).toEqual(["a 12:00@12:00", "b 12:00@12:06"]);
  });

  test("is done with the message of a run that fails, whose retry comes after the job's own backoff", async () => {
    const { set, wakeUntil, runs, sent } = queued({ backoff: "3m", run: ({ attempt }) => attempt === 1 && fail() });
    await set("a", { in: 0 });
    await wakeUntil("12:20");
    expect(runs()).toEqual(["a 12:00@12:00", "a 12:00@12:03"]);
    expect(sent).toHaveLength(2);
  });

  test("starts no key of a job that was paused after the message was sent", async () => {
    const { set, wake, admin, wakeUntil, runs, told } = queued();
    await set("a", { in: "30s" });
    await wake();
    await admin.pause("job");
    await wakeUntil("12:01");
    await admin.resume("job");
    await wakeUntil("12:10");
    expect(runs()).toEqual(["a 12:00@12:02"]);
    expect(told()).toEqual([]);
  });

  test("that is killed leaves a retry that waits only for its lease and its backoff", async () => {
    const run = ({ attempt }, self) => attempt === 1 && new Promise(() => self.crash());
    const { set, wakeUntil, runs } = queued({ lockAtMostFor: "1m", run });
    await set("a", { in: 0 });
    await wakeUntil("12:10");
    expect(runs()).toEqual(["a 12:00@12:00", "a 12:00@12:02"]);
  });

  test("that is killed every time costs no other job an attempt or a wait", async () => {
    const die = (_, self) => {
      self.crash();
      return new Promise(() => {});
    };
    const light = { schedule: "* * * * *", run: (_, self) => self.sleep(1000) };
    const jobs = { before: light, heavy: { ...light, run: die }, after: light };
    const { wakeUntil, started, alerts } = queued({}, { jobs });
    await wakeUntil("12:59");
    for (const name of ["before", "after"]) {
      const own = started.filter(({ run }) => run.name === name && run.tick < today("13:00"));
      expect(own.map(({ at, run }) => [at - run.tick, run.attempt])).toEqual(Array(60).fill([0, 1]));
    }
    expect(started.filter(({ run }) => run.name === "heavy").length).toBeGreaterThan(2);
    expect(alerts).toContainEqual(expect.objectContaining({ type: "failing", name: "heavy" }));
    expect(alerts.filter(({ name }) => name !== "heavy")).toEqual([]);
  });
});

describe("the next wake-up tells of what happened in consumers:", () => {
  test.each([
    ["a key", {}],
    ["a job", { schedule: "0 12 * * *" }],
  ])("%s that fails twice, long before its next retry", async (_, job) => {
    const backoff = (failures) => (failures === 1 ? "1m" : "1h");
    const { set, wakeUntil, alerts, told } = queued({ ...job, backoff, run: ({ attempt }) => attempt < 3 && fail() });
    if (!job.schedule) await set("a", { in: 0 });
    await wakeUntil("12:03");
    expect(alerts).toMatchObject([{ type: "failing", error: { message: "The printer is on fire." } }]);
    await wakeUntil("13:05");
    expect(told()).toEqual(["failing", "recovered"]);
  });

  test("keys that were given up", async () => {
    const { set, wakeUntil, alerts } = queued({ maxAttempts: 1, run: fail });
    for (const key of "abc") await set(key, { in: "30s" });
    await wakeUntil("12:02");
    expect(alerts).toMatchObject([{ type: "gave-up", count: 3 }]);
  });

  test("with no onAlert, by failing", async () => {
    const { set, wakeUntil, scheduler, process, time } = queued({ maxAttempts: 1, run: fail }, { onAlert: undefined });
    await set("a", { in: "30s" });
    const errors = [];
    const wake = () => schedulerHandler(scheduler)({ scheduledTime: time.now() }, process());
    await wakeUntil("12:05", () => wake().catch((error) => errors.push(error)));
    expect(errors).toMatchObject([{ code: "TICKGUARD_ALERT", alerts: [{ type: "gave-up" }] }]);
  });
});

describe.each([true, false])("with the consumers stopped, and rows in the index: %s,", (hasRows) => {
  async function stopped({ lost, waiting, grace }) {
    const world = queued({ maxAttempts: 1, grace, run: fail });
    const { keys } = world.rows;
    const list = keys.listAttention;
    keys.listAttention = async (...query) => {
      const page = await list(...query);
      return hasRows ? page : { ...page, entries: page.entries.map(({ key }) => ({ key })) };
    };
    for (const key of lost) await world.set(key, { in: "30s" });
    for (const key of waiting) await world.set(key, { at: today("12:10") });
    await world.wakeUntil("12:05");
    world.queue.isStopped = true;
    await world.wakeUntil("12:30");
    return world;
  }

  test("a key that waits is told of, though many others are failing", async () => {
    const { told } = await stopped({ lost: "abcdefgh", waiting: "z", grace: "3m" });
    expect(told()).toEqual(["gave-up", "overdue"]);
  });

  test("a job with a lost key does not recover, though many others only wait", async () => {
    const { told, status } = await stopped({ lost: "z", waiting: "abcdefgh", grace: "2h" });
    expect(told()).toEqual(["gave-up"]);
    expect(await status()).toMatchObject({ health: "failing", keys: { examples: ["z"] } });
  });
});

import { createGuard } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { describe, expect, test } from "vitest";
import { StoreError } from "../../src/options/errors.ts";
import { onCall } from "../cli/terminal.ts";
import { keyed } from "../support/keyed.ts";
import { queued } from "../support/queued.ts";
import { clockOf, today } from "../support/scheduled.ts";
import { answer, site } from "./site.ts";

const at = (clock) => ({ at: today(clock) });
const TOKYO = { cron: "0 9 * * *", timeZone: "Asia/Tokyo" };
const declined = () => Promise.reject(new Error("declined"));
const failsIfBad = { maxAttempts: 1, run: ({ key }) => key.startsWith("bad") && declined() };
const refusal = (change) =>
  change.then(
    () => "accepted",
    ({ reason }) => reason,
  );

async function all(items) {
  const taken = [];
  for await (const item of items) taken.push(item);
  return taken;
}
const ticksOf = async ({ admin }, key) =>
  (await all(admin.ticks("job", { key }))).map(({ tick, status }) => `${clockOf(tick)} ${status}`);

/** Its bad keys have each lost a timer, and its good ones wait for tomorrow. */
async function withKeys(bad: number, good: number) {
  const world = keyed({ ...failsIfBad, concurrency: 100 });
  for (let n = 0; n < bad; n++) await world.set(`bad-${n}`, at("12:00"), { email: "ada@example.com" });
  for (let n = 0; n < good; n++) await world.set(`good-${n}`, { in: 86_400_000 + n * 1000 });
  await world.wake();
  return world;
}

/** Counts the calls to a store and to its keys. */
function counting({ read, swap, list, keys }) {
  const calls = [];
  const counted = (methods) =>
    Object.fromEntries(
      Object.entries(methods).map(([name, method]) => [name, (...args) => calls.push(name) && method(...args)]),
    );
  return { calls, store: { ...counted({ read, swap, list }), keys: counted(keys) } };
}

describe("a dynamic job's health", () => {
  test("is that of its keys in the status, the list, /health, the metrics and the CLI, and never shows data", async () => {
    const { admin, rows } = await withKeys(2, 1);
    const failing = { health: "failing", explanation: expect.stringContaining('2 keys are failing, such as "bad-0"') };
    const keys = { failing: 2, isCapped: false, examples: ["bad-0", "bad-1"] };
    expect(await admin.status("job")).toMatchObject({ ...failing, keys, lastError: { message: "declined" } });
    expect(await all(admin.list())).toMatchObject([failing]);
    expect(await admin.pause("job")).toMatchObject(failing);

    const { get } = site({ store: rows });
    expect(await answer(get("/health"))).toMatchObject({ status: 503, unhealthy: [failing] });
    expect(await (await get("/metrics")).text()).toMatch(/health="failing"} 1\n.*_failing_keys{[^}]*} 2\n/s);
    for (const path of ["/health?name=job&key=bad-0", "/metrics"]) {
      expect(await (await get(path)).text()).not.toMatch(/ada@|declined/);
    }
    for (const path of ["/api/jobs", "/api/keys?name=job&attention=true", "/?name=job"]) {
      expect(await (await get(path)).text()).not.toContain("ada@");
    }
    const { cli } = await onCall(rows, "default");
    expect(await cli("status")).toMatchObject({ code: 3, out: expect.stringContaining("2 keys are failing") });
  });

  test("is overdue once a key has waited for a wake-up, and well again after one", async () => {
    const { set, skipTo, wake, health } = keyed();
    await set("a", at("12:01"));
    expect(await health()).toBe("ok");
    await skipTo("12:10");
    expect(await health()).toBe("overdue");
    await wake();
    expect(await health()).toBe("ok");
  });

  test("takes the same calls with many keys as with few, and counts up to 1,000", async () => {
    const callsFor = async ({ rows }) => {
      const { calls, store } = counting(rows);
      await site({ store }).get("/health");
      return calls;
    };
    expect(await callsFor(await withKeys(300, 1500))).toEqual(await callsFor(await withKeys(3, 7)));
    expect(await (await withKeys(1001, 0)).status()).toMatchObject({
      explanation: expect.stringContaining("1,000+ keys"),
      keys: { failing: 1000, isCapped: true },
    });
  });

  test("is unknown if its index cannot be read, which hides no other job and fails no pause", async () => {
    const { rows } = await withKeys(0, 1);
    await createAdmin({ store: rows }).pause("other");
    const listAttention = () => Promise.reject(new StoreError("Query is denied.", { kind: "refused" }));
    const admin = createAdmin({ store: { ...rows, keys: { ...rows.keys, listAttention } } });
    const unknown = { health: "unknown", explanation: expect.stringContaining("Query is denied.") };
    expect(await all(admin.list())).toMatchObject([unknown, { name: "other" }]);
    expect(await admin.pause("job")).toMatchObject({ ...unknown, state: "paused" });
    await expect(admin.remove("job")).rejects.toThrow("Query is denied.");
  });
});

describe("where the index has no rows, as on DynamoDB, five other keys do not hide one", () => {
  function withoutRows({ rows }) {
    async function listAttention(...query) {
      const page = await rows.keys.listAttention(...query);
      return { ...page, entries: page.entries.map(({ row, ...entry }) => entry) };
    }
    return { ...rows, keys: { ...rows.keys, listAttention } };
  }
  const statusOf = (job) => createAdmin({ store: withoutRows(job) }).status("job");
  const turnOff = (job) => job.wake(job.build({ jobs: { job: { schedule: false } } }));

  async function withFailingKeys(count) {
    const job = keyed({ run: declined, concurrency: 100 });
    for (let n = 0; n < count; n++) await job.set(n, at("12:00"));
    await job.wake();
    return job;
  }

  test("that has lost a tick, while the job is off", async () => {
    const job = keyed({ maxAttempts: 2, run: declined });
    await job.set("lost", at("12:00"));
    for (const key of "abcdef") await job.set(key, at("12:05"));
    await job.wakeUntil("12:05");
    await turnOff(job);
    expect(await statusOf(job)).toMatchObject({ health: "failing", explanation: expect.stringContaining('"lost"') });
    await job.admin.resolve("job", { key: "lost", tick: today("12:00") });
    expect(await statusOf(job)).toMatchObject({ health: "ok" });
  });

  test.each([
    ["has lost a tick", false, "failing"],
    ["has waited in the queue for longer than grace", true, "overdue"],
  ])("that %s, while they wait in the queue", async (_, isStopped, health) => {
    const job = queued({ grace: "30m", maxAttempts: 1, run: declined });
    job.queue.isStopped = isStopped;
    await job.set("last", at("12:00"));
    await job.wakeUntil("12:30");
    job.queue.isStopped = true;
    for (const key of "abcde") await job.set(key, at("12:31"));
    await job.wakeUntil("12:40");
    expect([await job.health(), await statusOf(job)]).toMatchObject([health, { health }]);
  });

  test("and a job that is turned off with six keys failing has recovered", async () => {
    const job = keyed({ run: declined });
    for (const key of "abcdef") await job.set(key, at("12:00"));
    await job.wakeUntil("12:01");
    await job.wake(job.build({ jobs: { job: { schedule: false } }, store: withoutRows(job) }));
    expect(job.told()).toEqual(["failing"]);
    await createAdmin({ store: withoutRows(job) }).sendAlerts((alert) => void job.alerts.push(alert));
    expect(job.told()).toEqual(["failing", "recovered"]);
  });

  test("and more rows are read only where five do not decide, and never over 100", async () => {
    const job = await withFailingKeys(120);
    async function readsOfStatus() {
      const { calls, store } = counting(withoutRows(job));
      const { readMany, ...keys } = store.keys;
      await createAdmin({ store: { ...store, keys } }).status("job");
      return calls.filter((name) => name === "read").length;
    }
    expect(await readsOfStatus()).toBe(1 + 5);
    await turnOff(job);
    expect(await readsOfStatus()).toBe(1 + 100);
  });

  test("and past 100, a job that is off says what may be hidden, and how to clear it", async () => {
    const job = await withFailingKeys(102);
    await turnOff(job);
    expect(await statusOf(job)).toMatchObject({
      health: "unknown",
      explanation: expect.stringMatching(/may have lost a tick.*Resolve their ticks or unschedule them/),
    });
    await job.admin.resolve("job", { key: "0", tick: today("12:00") });
    await job.cancel(1);
    expect(await statusOf(job)).toMatchObject({ health: "ok" });
  });

  test.each([
    ["unknown", "2h"],
    ["overdue", "3m"],
  ])("and past 100 that only wait, the CLI and the page of a job that is %s lead to them", async (health, grace) => {
    const job = queued({ grace });
    job.queue.isStopped = true;
    for (let n = 0; n < 101; n++) await job.set(n, at("12:00"));
    await job.wakeUntil("12:07");
    expect(await statusOf(job)).toMatchObject({ health, keys: { failing: 0 } });
    const { cli } = await onCall(withoutRows(job), "default");
    expect((await cli("status job")).out).toMatch(/keys job .*--attention/);
    expect(await (await site({ store: withoutRows(job) }).get("/?name=job")).text()).toContain(
      "Keys that need attention",
    );
  });
});

describe("a dynamic job's own row", () => {
  test("takes no change to ticks or runs, and says to name a key", async () => {
    const { admin, state } = await withKeys(1, 1);
    const [tick, before] = [today("12:00"), await state()];
    const calls = [
      () => admin.trigger("job"),
      () => admin.retry("job", { tick }),
      () => admin.backfill("job", { from: tick, to: tick }),
      () => admin.resolve("job", { tick }),
      () => admin.release("job", { fence: 0 }),
      () => all(admin.ticks("job")),
    ];
    for (const call of calls) {
      await expect(call()).rejects.toMatchObject({
        reason: "needs-key",
        message: expect.stringContaining("Name a key"),
      });
    }
    expect(await state()).toBe(before);
  });

  test.each([
    ["bad-0", 1, 0],
    ["good-0", 0, 1],
  ])("is removed only once %s is unscheduled", async (key, bad, good) => {
    const { admin, status } = await withKeys(bad, good);
    await expect(admin.remove("job")).rejects.toMatchObject({
      reason: "has-keys",
      message: expect.stringContaining("unschedule each"),
    });
    await expect(admin.remove("job", { key })).rejects.toThrow("Unschedule it");
    await admin.unschedule("job", { key });
    await admin.remove("job");
    expect(await status()).toBeUndefined();
  });

  test("does not hide a guard's tenant of the same name, which can be removed", async () => {
    const { admin, rows } = await withKeys(0, 1);
    await createGuard({ store: rows }).run({ name: "job", key: "old", tick: today("12:00") }, () => {});
    expect((await admin.status("job", { key: "old" })).runs).toHaveLength(1);
    await admin.remove("job", { key: "old" });
    expect(await admin.status("job", { key: "old" })).toBeUndefined();
  });
});

describe("a key", () => {
  test("that is a timer is not due before its time, and is finished after it", async () => {
    const { admin, set, wakeUntil } = keyed();
    await set("a", at("12:05"), { n: 1 });
    const tick = new Date(today("12:05"));
    expect(await admin.status("job", { key: "a" })).toMatchObject({
      ...{ health: "ok", owed: 0, backlog: undefined, nextDue: tick },
      dynamicKey: { stage: "scheduled", at: tick, next: tick, data: { n: 1 } },
    });
    await wakeUntil("12:06");
    expect(await admin.status("job", { key: "a" })).toMatchObject({ health: "ok", dynamicKey: { stage: "finished" } });
  });

  test("has its lost tick run again by trigger, retry or backfill, or resolved, and its job is then well", async () => {
    let isBroken = true;
    const world = keyed({ maxAttempts: 1, run: () => isBroken && Promise.reject(new Error("declined")) });
    const { admin, set, wake, health } = world;
    const tick = today("12:00");
    for (const key of "abcd") await set(key, { at: tick });
    await wake();
    expect([await ticksOf(world, "a"), await health()]).toEqual([["12:00 failed"], "failing"]);
    isBroken = false;
    await admin.trigger("job", { key: "a", tick });
    await admin.retry("job", { key: "b", tick });
    await admin.backfill("job", { key: "c", from: tick, to: tick });
    await admin.resolve("job", { key: "d", tick });
    await wake();
    const fates = await Promise.all([..."abcd"].map((key) => ticksOf(world, key)));
    expect(fates.flat()).toEqual([...Array(3).fill("12:00 succeeded"), "12:00 resolved"]);
    expect(await health()).toBe("ok");
  });

  test("gets an extra run now, and its timer still fires", async () => {
    const { admin, set, wakeUntil, runs } = keyed();
    await set("a", at("12:05"));
    await admin.trigger("job", { key: "a" });
    await wakeUntil("12:06");
    expect(runs()).toEqual(["a 12:00@12:00", "a 12:05@12:05"]);
  });

  test("is paused alone, and its timer runs once it is resumed", async () => {
    const { admin, set, wakeUntil, runs, health } = keyed();
    for (const key of "ab") await set(key, at("12:01"));
    await admin.pause("job", { key: "a" });
    await wakeUntil("12:09");
    expect(await health()).toBe("ok");
    await admin.resume("job", { key: "a" });
    await wakeUntil("12:10");
    expect(runs()).toEqual(["b 12:01@12:01", "a 12:01@12:10"]);
  });

  test("that is paused is listed last, is not due, and keeps its job from being removed", async () => {
    const { admin, set, wakeUntil, status, told } = keyed();
    await set("paused", at("12:01"), { email: "ada@example.com" });
    await set("later", at("13:00"));
    await admin.pause("job", { key: "paused" });
    expect((await admin.keys("job")).keys.map(({ key, state }) => `${key} ${state}`)).toEqual([
      "later idle",
      "paused paused",
    ]);
    await wakeUntil("13:10");
    expect(await status()).toMatchObject({ health: "ok", nextDue: undefined, keys: { failing: 0 } });
    expect([told(), await refusal(admin.remove("job"))]).toEqual([[], "has-keys"]);
    await admin.unschedule("job", { key: "paused" });
    expect(await refusal(admin.remove("job"))).toBe("accepted");
  });

  test("that was unscheduled during a run that hangs is released, and not tried again", async () => {
    const world = keyed({ run: () => new Promise(() => {}) });
    const { admin } = world;
    await world.set("a", at("12:00"));
    world.launch();
    await world.time.advance(1000);
    await world.cancel("a");
    const { fence } = await admin.status("job", { key: "a" });
    const released = await admin.release("job", { key: "a", fence });
    expect(released).toMatchObject({ health: "ok", lease: undefined, runs: [{ result: "abandoned" }] });
    expect(released.message).not.toContain("may start");
    expect([await ticksOf(world, "a"), await world.health()]).toEqual([["12:00 cancelled"], "ok"]);
    await world.wakeUntil("12:10");
    expect([world.started.length, world.told(), await refusal(admin.remove("job"))]).toEqual([1, [], "accepted"]);
  });

  test("of a paused job is not overdue, and no message promises that it runs", async () => {
    const { admin, set, skipTo } = keyed();
    await set("a", at("12:01"));
    await admin.pause("job");
    await skipTo("12:30");
    const paused = { health: "ok", state: "paused", pausedAt: undefined, dynamicKey: { isJobPaused: true } };
    expect(await admin.status("job", { key: "a" })).toMatchObject(paused);
    expect((await admin.trigger("job", { key: "a" })).message).toContain("once the job is resumed");
    expect((await admin.schedule("job", { key: "b", schedule: TOKYO })).message).toContain("whole job is paused");
    await admin.resume("job");
    expect(await admin.status("job", { key: "a" })).toMatchObject({ health: "ok", state: "idle" });
  });

  test("is released from a run that hangs, and is then tried again", async () => {
    const { admin, set, launch, time, wakeUntil, started } = keyed({
      run: ({ attempt }) => attempt === 1 && new Promise(() => {}),
    });
    await set("a", at("12:00"));
    launch();
    await time.advance(1000);
    const { fence } = await admin.status("job", { key: "a" });
    expect((await admin.release("job", { key: "a", fence })).runs).toMatchObject([{ result: "abandoned" }]);
    await wakeUntil("12:05");
    expect(started.map(({ run }) => run.attempt)).toEqual([1, 2]);
  });

  test("that is unscheduled shows its tick as cancelled, and like an unknown one takes no change", async () => {
    const world = await withKeys(1, 0);
    const { admin, rowOf, rows } = world;
    expect(await admin.unschedule("job", { key: "bad-0" })).toMatchObject({ wasScheduled: true, isRunning: false });
    expect(await ticksOf(world, "bad-0")).toEqual(["12:00 cancelled"]);
    expect(await (await site({ store: rows }).get("/?name=job&key=bad-0")).text()).toMatch(
      /1 cancelled.*badge cancelled/s,
    );
    const [tick, before] = [today("12:00"), await rowOf("bad-0")];
    const changes = {
      pause: {},
      resume: {},
      trigger: {},
      retry: { tick, force: true },
      resolve: { tick },
      backfill: { from: tick, to: tick },
    };
    for (const [verb, options] of Object.entries(changes)) {
      expect(await refusal(admin[verb]("job", { key: "bad-0", ...options })), verb).toBe("unscheduled");
      expect(await refusal(admin[verb]("job", { key: "typo", ...options })), verb).toBe("unknown");
    }
    expect(await refusal(admin.release("job", { key: "typo", fence: 0 }))).toBe("unknown");
    expect([await rowOf("bad-0"), await rowOf("typo")]).toEqual([before, undefined]);
    expect(await admin.status("job", { key: "typo" })).toBeUndefined();
  });
});

describe("the admin's schedule", () => {
  test("makes a key that runs as the scheduler's own would, with its data and jitter", async () => {
    const [byAdmin, byCode] = [keyed({ jitter: "10m" }), keyed({ jitter: "10m" })];
    const request = { key: "acme", schedule: "5 * * * *", data: { n: 1 } };
    await byAdmin.wake();
    expect((await byAdmin.admin.schedule("job", request)).next).toEqual(new Date(today("12:05")));
    await byCode.set(request.key, request.schedule, request.data);
    for (const world of [byAdmin, byCode]) await world.wakeUntil("12:20");
    expect(byAdmin.runs()).toEqual(byCode.runs());
    expect(byAdmin.runs()).not.toEqual(["acme 12:05@12:05"]);
    expect(byAdmin.started.map(({ run }) => run.data)).toEqual([{ n: 1 }]);
  });

  test("refuses a job that is unknown or not dynamic, and bad input, and writes nothing", async () => {
    const { admin, rows, wake, rowOf } = keyed();
    await wake();
    await admin.pause("fixed");
    for (const [name, reason] of [
      ["typo", "unknown"],
      ["fixed", "not-dynamic"],
    ]) {
      expect(await refusal(admin.schedule(name, { key: "a", schedule: TOKYO }))).toBe(reason);
      expect(await refusal(admin.unschedule(name, { key: "a" }))).toBe(reason);
      expect(await refusal(admin.keys(name))).toBe(reason);
      expect((await rows.keys.read(`default/job/${name}/a`)).row).toBeUndefined();
    }
    const bad = { name: "job", key: "a", schedule: { ...TOKYO, timeZone: "Asia/Tokio" } };
    expect(await answer(site({ store: rows }).post("/api/schedule", bad))).toMatchObject({
      status: 400,
      error: { message: expect.stringContaining("Asia/Tokio") },
    });
    expect(await rowOf("a")).toBeUndefined();
  });
});

describe("the list of keys", () => {
  test("gives all that need attention, page by page, and reads no other", async () => {
    const { calls, store } = counting((await withKeys(30, 200)).rows);
    const admin = createAdmin({ store });
    const found = [];
    let cursor: string | undefined;
    do {
      const page = await admin.keys("job", { attention: true, limit: 12, cursor });
      found.push(...page.keys.map(({ key, health }) => `${key.slice(0, 3)} ${health}`));
      cursor = page.cursor;
    } while (cursor);
    expect(found).toEqual(Array(30).fill("bad failing"));
    expect(calls).toEqual(Array(3).fill(["read", "listAttention"]).flat());
  });

  test("gives those that are due next in order, and refuses the cursor of another list", async () => {
    const { admin } = await withKeys(1, 3);
    const { keys, cursor } = await admin.keys("job", { limit: 2 });
    const rest = await admin.keys("job", { limit: 2, cursor });
    expect([...keys, ...rest.keys].map(({ key }) => key)).toEqual(["good-0", "good-1", "good-2"]);
    expect(rest.cursor).toBeUndefined();
    await expect(admin.keys("job", { attention: true, cursor })).rejects.toThrow(
      "the cursor that the previous page gave",
    );
  });
});

describe("the CLI", () => {
  test("schedules a key, shows its next tick in its zone, and keeps its data to the letter when it moves", async () => {
    const { rows, wake, get } = keyed();
    await wake();
    const { cli } = await onCall(rows, "default");
    const data = { to: "ada@example.com", createdAt: "today", link: "https://example.com/?token=1" };
    const made = await cli(
      `schedule job --key 'a/b 007' --schedule '0 9 * * *' --time-zone Asia/Tokyo --data '${JSON.stringify(data)}'`,
    );
    expect(made.out).toMatch(/Next due +2026-01-06 00:00:00 UTC.*\nIn its zone +2026-01-06 09:00 Asia\/Tokyo/);
    expect((await cli("keys job")).out).toMatch(
      /a\/b 007 +ok +idle +2026-01-06T00:00:00Z +2026-01-06 09:00 Asia\/Tokyo/,
    );
    expect((await cli("schedule job --key 'a/b 007' --at 2026-01-05T13:00Z")).out).toContain(
      "was: 0 9 * * * (unix, Asia/Tokyo)",
    );
    expect(await get("a/b 007")).toMatchObject({ data, next: new Date(today("13:00")) });
    expect(await cli("unschedule job --key 7")).toMatchObject({ code: 1, err: expect.stringContaining('no key "7"') });
    expect((await cli("unschedule job --key 'a/b 007' --json")).json.wasScheduled).toBe(true);
    expect(await get("a/b 007")).toBeUndefined();
  });

  test("leads from a failing job to its keys, page by page", async () => {
    const { cli } = await onCall((await withKeys(3, 1)).rows, "default");
    expect((await cli("status job")).out).toContain("tickguard keys job --attention");
    const first = await cli("keys job --attention --limit 2");
    expect(first.out).toMatch(/bad-0 +failing.*Error: declined\nbad-1/);
    expect((await cli(first.out.split("For more: tickguard ")[1])).out).toMatch(/^KEY.*\nbad-2[^\n]*$/);
  });

  test.each([
    ["trigger job", "Name one with --key"],
    ["ticks job", "Name one with --key"],
    ["resolve job", "needs --key"],
    ["release job", "needs --key"],
    ["remove job", "tickguard unschedule"],
    ["schedule job --in 1h", "needs --key"],
    ["schedule job --key a --in 1h --every 2h", "exactly one of"],
    ["schedule job --key a --in 1h --time-zone Asia/Tokyo", "only with --schedule"],
    ["schedule job --key a --in 1h --data {a:1}", "must be JSON"],
  ])("answers %s with what to do", async (line, advice) => {
    const { cli } = await onCall((await withKeys(0, 1)).rows, "default");
    const { code, err } = await cli(line);
    expect([code > 0, err]).toEqual([true, expect.stringContaining(advice)]);
  });
});

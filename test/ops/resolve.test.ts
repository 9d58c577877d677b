import { ConfigError } from "tickguard";
import { createAdmin, RefusedError } from "tickguard/admin";
import { catchUp } from "tickguard/catch-up";
import { expect, test } from "vitest";
import { deployment, hour, hourOf } from "../support/deployment.ts";
import { failing } from "../support/world.ts";

const range = (from, to = from) => ({ from: hour(from), to: hour(to) });
const RESOLVED = { status: "skipped", reason: "resolved", unfinished: false };

/** An hourly job under catch-up, which ran at noon and dropped 13:00 to 17:00 for their age. */
async function withLostTicks(options = {}) {
  const job = deployment({ schedule: "0 * * * *", missedTicks: catchUp({ maxAge: "30m" }), ...options });
  for (const hours of [0, 6]) await job.deliver(hours);
  return job;
}

test("a resolved range no longer counts against health, and none of its ticks runs", async () => {
  const { admin, deliver, hours } = await withLostTicks();
  expect(await admin.resolve("job", range(1, 5))).toMatchObject({ health: "ok", lost: [] });
  for (const each of [1, 3, 5]) expect(await deliver(each)).toMatchObject(RESOLVED);
  expect(await deliver(3, { via: "Lambda" })).toMatchObject(RESOLVED);
  await deliver(7);
  expect(hours()).toEqual([0, 6, 7]);
});

test.each([[[1, 2, 3, 4, 5]], [[5, 4, 3, 2, 1]], [[3, 1, 5, 2, 4]]])(
  "lost ticks that are resolved in the order %j keep the job failing until the last",
  async (order) => {
    const { admin } = await withLostTicks();
    const healths = [];
    for (const hours of order) healths.push((await admin.resolve("job", { tick: hour(hours) })).health);
    expect(healths).toEqual(["failing", "failing", "failing", "failing", "ok"]);
  },
);

test("what is left of a lost range still starts and ends at ticks", async () => {
  const { admin } = await withLostTicks();
  const { lost } = await admin.resolve("job", range(1.5, 3));
  expect(lost.toSorted((left, right) => left.from - right.from)).toEqual([range(1), range(4, 5)]);
});

test("a range may cover ticks that succeeded, which stay successes", async () => {
  const { admin, deliver } = await withLostTicks();
  expect(await admin.resolve("job", range(0, 6))).toMatchObject({ health: "ok", lost: [] });
  expect(await deliver(6)).toMatchObject({ reason: "duplicate" });
});

test("ticks that are still owed can be resolved, and catch-up runs the others", async () => {
  const { admin, deliver, at, hours, status } = deployment({ schedule: "0 * * * *", missedTicks: catchUp() });
  await deliver(0);
  await at(5.5);
  await admin.resolve("job", range(2, 4));
  await deliver(6);
  expect(hours()).toEqual([0, 1, 5, 6]);
  expect(await status()).toMatchObject({ health: "ok", lost: [] });
});

test.each([
  ["failed", failing],
  ["failed after a save", (run) => run.save("half").then(failing)],
  ["is between legs", (run) => run.continueLater("half")],
])("the latest tick, which %s, is not taken up again once it is resolved", async (_, work) => {
  for (const missedTicks of [undefined, catchUp()]) {
    const { admin, deliver, runs } = deployment({ schedule: "0 * * * *", missedTicks });
    await deliver(0, { work });
    expect(await admin.resolve("job", { tick: hour(0) })).toMatchObject({ health: "ok", progress: undefined });
    expect(await deliver(0)).toMatchObject(RESOLVED);
    await deliver(1);
    expect(runs.slice(1).map(({ tick, checkpoint }) => [hourOf(tick), checkpoint])).toEqual([[1, undefined]]);
  }
});

test("a tick that was reopened and then resolved does not run", async () => {
  const { admin, deliver } = await withLostTicks();
  await admin.retry("job", { tick: hour(2) });
  expect(await admin.resolve("job", { tick: hour(2) })).toMatchObject({ reopened: [] });
  expect(await deliver(2)).toMatchObject(RESOLVED);
});

test("it is safe to repeat, also when the reply to its write is lost", async () => {
  const { admin, process, time } = await withLostTicks();
  const link = process();
  link.failNext(undefined, "lost-reply");
  const { lost } = await time.finish(createAdmin({ store: link.store }).resolve("job", { tick: hour(1) }));
  expect(lost).toEqual([range(2, 5)]);
  expect((await admin.resolve("job", { tick: hour(1) })).lost).toEqual(lost);
});

test("it changes only the tenant that it names", async () => {
  const { admin, deliver } = deployment({ maxAttempts: 1 }, failing);
  for (const key of ["acme", "globex"]) await deliver(0, { key });
  expect(await admin.resolve("job", { key: "acme", tick: hour(0) })).toMatchObject({ key: "acme", health: "ok" });
  expect(await admin.status("job", { key: "globex" })).toMatchObject({ health: "failing" });
});

test("an unknown job, a tick that succeeded and one that is running are refused", async () => {
  const { admin, deliver } = await withLostTicks();
  const reasonFor = (name, options) =>
    admin.resolve(name, options).catch((error) => error instanceof RefusedError && error.reason);
  expect(await reasonFor("jbo", { tick: hour(1) })).toBe("unknown");
  expect(await reasonFor("job", { tick: hour(6) })).toBe("succeeded");
  const work = async () => [await reasonFor("job", { tick: hour(7) }), await reasonFor("job", range(1, 7))];
  expect(await deliver(7, { work })).toMatchObject({ value: ["running", "running"] });
});

test.each([
  [range(3, 2), /from.*to|to.*from/],
  [range(1, 9), /future|ahead|not yet|has not come/],
  [{ tick: hour(9) }, /future|ahead|not yet|has not come/],
  [{}, /tick.*from/],
  [{ from: hour(1) }, /\bto\b/],
  [{ tick: hour(1), ...range(1, 2) }, /tick.*from/],
  [{ tick: "2026-01-05 13:00" }, /zone/],
])("%j is refused with its cause, and nothing is written", async (options, cause) => {
  const { admin, rows } = await withLostTicks();
  const before = (await rows.read("default/job/job")).row;
  const error = await admin.resolve("job", options).catch((error) => error);
  expect(error).toSatisfy((error) => error instanceof ConfigError || error instanceof RefusedError);
  expect(error.message).toMatch(cause);
  expect((await rows.read("default/job/job")).row).toEqual(before);
});

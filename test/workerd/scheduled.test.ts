import { afterAll, beforeAll, expect, test } from "vitest";
import { type RunningWorker, startWorker } from "../../harness/servers/workerd.ts";
import { RACE_ROUNDS } from "../support/race-rounds.ts";

let worker: RunningWorker;
beforeAll(async () => {
  worker = await startWorker(new URL("fixtures/scheduled.ts", import.meta.url));
});
afterAll(() => worker.stop());

let namespace = "";
function use(handler, scene) {
  namespace = crypto.randomUUID();
  return worker.call("arrange", { handler, namespace, ...scene });
}
const at = (time) => `2026-01-05T${time}.000Z`;
const fire = (time, cron = "* * * * *") => worker.scheduled(cron, new Date(at(time)));
const runs = (field) => worker.call("runs").then((all) => all.map((run) => run[field]));
const soon = (look) => expect.poll(look, { timeout: 20_000 });
const lines = () =>
  worker.logs.filter(({ message }) => message.includes(namespace)).map(({ message }) => JSON.parse(message));

test("the Worker under test has no Node compatibility", async () => {
  expect(await worker.call("globals")).toEqual({ process: "undefined", Buffer: "undefined" });
});

test("a tick that is delivered 20 times at once runs once, and every invocation succeeds", async () => {
  for (let round = 0; round < RACE_ROUNDS; round++) {
    await use("racing", { awaitedReads: 20 });
    const outcomes = await Promise.all(Array.from({ length: 20 }, () => fire("12:00:00")));
    expect(outcomes).toEqual(Array(20).fill("ok"));
    expect(await runs("attempt")).toEqual([1]);
  }
}, 300_000);

test("deliveries that differ only in their seconds are one tick, and each logs one line", async () => {
  await use("plain");
  for (const time of ["09:00:49", "09:00:04", "09:03:49"]) expect(await fire(time, "*/3 * * * *")).toBe("ok");
  expect(await runs("tick")).toEqual([at("09:00:00"), at("09:03:00")]);
  await soon(lines).toMatchObject([{ status: "ran" }, { status: "skipped", reason: "duplicate" }, { status: "ran" }]);
});

test("lockAtLeastFor stops a rapid re-run", async () => {
  await use("held");
  expect([await fire("09:00:00"), await fire("09:01:00")]).toEqual(["ok", "ok"]);
  expect(await runs("tick")).toEqual([at("09:00:00")]);
  await soon(lines).toMatchObject([{ status: "ran" }, { reason: "too-soon" }]);
});

test("staging and production both run one tick of one job", async () => {
  await use("plain", { namespace: "staging" });
  await fire("09:00:00");
  await worker.call("arrange", { namespace: "production" });
  await fire("09:00:00");
  expect(await runs("attempt")).toEqual([1, 1]);
});

test("two crons that fire together both run as two jobs", async () => {
  await use("routed");
  await Promise.all([fire("02:00:00", "*/5 * * * *"), fire("02:00:00", "0 2 * * *")]);
  expect((await runs("name")).sort()).toEqual(["invoices", "sync"]);
});

test("two crons that fire together under one name get a warning that names both", async () => {
  await use("plain");
  await fire("02:00:00", "*/5 * * * *");
  await fire("02:00:00", "0 2 * * *");
  expect(await runs("name")).toEqual(["sync"]);
  await soon(lines).toMatchObject([{ level: "info" }, { level: "warn" }]);
  for (const words of ["*/5 * * * *", "0 2 * * *", "scheduledJobs"]) expect(lines()[1].warnings[0]).toContain(words);
});

test("a job that fails fails the invocation, and stops no other job on its cron", async () => {
  await use("routed");
  expect(await fire("03:00:00", "0 3 * * *")).toBe("exception");
  expect(await runs("name")).toEqual(["report"]);
});

test("a cron that no job names fails the invocation", async () => {
  await use("routed");
  expect(await fire("04:00:00", "0 4 * * *")).toBe("exception");
  expect(await runs("name")).toEqual([]);
});

test("work given to waitUntil keeps the lease after the handler has returned", async () => {
  await use("background", { stalls: true });
  const first = fire("09:00:00");
  await soon(() => runs("tick")).toHaveLength(1);
  expect(await fire("09:01:00")).toBe("ok");
  await worker.call("arrange", { stalls: false });
  expect(await first).toBe("ok");
  await soon(lines).toMatchObject([{ reason: "running" }, { status: "ran", lease: "released" }]);
});

test("work given to waitUntil that rejects fails the tick, which can then be retried", async () => {
  await use("background", { rejects: true });
  const outcomes = [await fire("09:00:00"), await fire("09:00:00"), await fire("09:00:00")];
  expect(outcomes).toEqual(["exception", "ok", "ok"]);
  expect(await runs("attempt")).toEqual([1, 2]);
});

test("a missing binding fails the invocation, and the log says how to bind it", async () => {
  await use("unbound");
  expect(await fire("09:00:00")).toBe("exception");
  expect(await runs("name")).toEqual([]);
  await soon(() => worker.logs.map(({ message }) => message).join("\n")).toMatch(/"level":"error".*LeaseObject/);
});

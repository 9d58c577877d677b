import { expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { failing, MINUTE, never, SECOND, world } from "../support/world.ts";

test("the first reason that matches wins", async () => {
  const { start, attempt, at, pause } = world();
  const [succeeded, failed, latest] = [NOON - 2 * MINUTE, NOON - MINUTE, NOON];
  const reasons = async () => {
    const found = [];
    for (const tick of [succeeded, failed, latest, NOON + 1]) found.push(await attempt({ tick, maxAttempts: 1 }));
    return found;
  };
  await attempt({ tick: succeeded });
  await attempt({ tick: failed }, failing);
  start({ tick: latest, lockAtLeastFor: "1h" }, (_run, self) => self.sleep(SECOND).then(failing));
  await at(0);
  expect(await reasons()).toEqual(["duplicate", "running", "running", "running"]);
  await at(SECOND);
  expect(await reasons()).toEqual(["duplicate", "superseded", "exhausted", "too-soon"]);
  await pause();
  expect(await reasons()).toEqual(["paused", "paused", "paused", "paused"]);
});

test("a skip for a running job says who holds the lease and until when", async () => {
  const { start, at } = world();
  start({ holder: "worker-7", lockAtMostFor: "10m" }, never);
  await at(SECOND);
  const outcome = await start().finish();
  expect(outcome).toMatchObject({ reason: "running", holder: "worker-7", until: new Date(NOON + 10 * MINUTE) });
  expect(outcome.message).toMatch(/worker-7.*12:10:00/);
});

test("by default, two calls have different holder labels", async () => {
  const { start, at } = world();
  const both = [start({ key: 1 }), start({ key: 2 })];
  await at(0);
  expect(new Set(both.map(({ events }) => events[0].holder)).size).toBe(2);
});

test("a skip for a spent tick names the job, its key and maxAttempts", async () => {
  const { start, attempt } = world();
  const options = { name: "billing", key: "tenant-42", tick: NOON, maxAttempts: 1 };
  await attempt(options, failing);
  expect((await start(options).finish()).message).toMatch(/billing.*tenant-42.*maxAttempts/);
});

test("a run is one read and two swaps, and a skip is one read", async () => {
  const { start } = world();
  const methods = async () => {
    const call = start({ tick: NOON, idleAtLeastFor: "1s", faulty: { requestMs: 7, replyMs: 3 } }, SECOND);
    await call.finish();
    return call.calls.map(({ method }) => method);
  };
  expect(await methods()).toEqual(["read", "swap", "swap"]);
  expect(await methods()).toEqual(["read"]);
});

test("a run that is paused meanwhile records its result, and the pause stays", async () => {
  const { start, attempt, at, pause, history } = world();
  const job = start({ heartbeat: "1s" }, 5 * SECOND);
  await at(SECOND);
  await pause();
  expect(await job.finish()).toMatchObject({ lease: "released" });
  expect(await history()).toEqual(["succeeded"]);
  expect(await attempt()).toBe("paused");
});

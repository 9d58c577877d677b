import { inspect } from "node:util";
import { FanOutError, fanOut } from "tickguard/fan-out";
import { guardLambda } from "tickguard/lambda";
import { expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { lambdaContext, ruleEvent } from "../../harness/lambda-fixtures.ts";
import { HOUR, MINUTE, SECOND, world } from "../support/world.ts";
import { billing, pagesOf } from "./billing.ts";

test("on Lambda, 1,000 tenants take four invocations, and the platform's retry does only the one that failed", async () => {
  const { time, process } = world();
  const service = billing(1000);
  service.takesMs = () => 28 * SECOND;
  service.declines = (id) => id === service.ids[13];
  function invoke() {
    const self = process();
    const options = { name: "billing", store: self.store, abortBefore: "50s", log: false };
    const handler = guardLambda(options, (_event, _context, run) => service.run(run, self));
    return time.finish(handler(ruleEvent(), lambdaContext(time.now, 15 * MINUTE)));
  }

  for (const done of [299, 599, 899]) {
    expect(await invoke()).toEqual({ status: "continued", tick: new Date(NOON) });
    expect(service.charges).toHaveLength(done);
  }
  await expect(invoke()).rejects.toThrow(FanOutError);
  service.declines = () => false;
  expect(await invoke()).toEqual({ status: "done", done: 1000 });
  expect(service.charged()).toEqual(service.ids);
  expect(await invoke()).toMatchObject({ reason: "duplicate" });
});

test("a tenant that always fails uses up no later tick", async () => {
  const { start, at } = world();
  const service = billing(30);
  service.declines = (id) => id === service.ids[7];
  for (const hours of [0, 1, 2]) {
    await at(hours * HOUR);
    const tick = NOON + hours * HOUR;
    await expect(start({ tick }, service.run).finish()).rejects.toThrow(FanOutError);
    expect(service.charged(tick)).toEqual(service.ids.toSpliced(7, 1));
  }
});

test("a walk that has not ended goes before a later tick", async () => {
  const { start, at } = world();
  const service = billing(30, { perLeg: 20 });
  await start({ tick: NOON }, service.run).finish();
  await at(HOUR);
  await start({ tick: NOON + HOUR }, service.run).finish();
  expect(service.charged(NOON)).toEqual(service.ids);
});

test("tickless work keeps each id's key through a crash, and a number stays a number", async () => {
  const { start, at, time } = world();
  const tries = [];
  const job = (run, self) =>
    fanOut(run, {
      next: pagesOf([0, -1]),
      work(id, { idempotencyKey }) {
        tries.push([id, idempotencyKey]);
        return self.sleep(SECOND);
      },
    });
  const first = start({}, job);
  await time.advance(500);
  first.crash();
  await at(16 * MINUTE);
  expect(await start({}, job).finish()).toMatchObject({ value: { status: "done", done: 2 } });
  expect(tries.map(([id]) => id)).toEqual([0, -1, 0, -1]);
  expect(tries.slice(2)).toEqual(tries.slice(0, 2));

  await start({}, job).finish();
  expect(new Set(tries.map(([, key]) => key)).size).toBe(4);
});

test("no ids are a success that saves nothing", async () => {
  const caller = world().start({ tick: NOON }, billing(0).run);
  expect(await caller.finish()).toMatchObject({ value: { status: "done", done: 0 } });
  expect(caller.calls).toHaveLength(3);
});

test("a run that is logged shows nothing of its store", async () => {
  const { value } = await world()
    .start({}, (run) => inspect(run, { depth: 9 }))
    .finish();
  expect(value).not.toMatch(/swap/);
});

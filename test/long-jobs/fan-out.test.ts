import { join } from "node:path";
import { createGuard, StoreError } from "tickguard";
import { guardLambda } from "tickguard/lambda";
import { expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { lambdaContext, ruleEvent } from "../../harness/lambda-fixtures.ts";
import { writePageFiles } from "../docs/page-files.ts";
import { MINUTE, SECOND, world } from "../support/world.ts";

const { fanOut } = await import(join(writePageFiles("docs/fan-out.md").folder, "fan-out.ts"));

/** Each tenant takes 28 s, so 300 fit in one invocation. Tenant 0013 always throws. */
function billing(count: number) {
  const base = world();
  const ids = Array.from({ length: count }, (_, index) => String(index).padStart(4, "0"));
  const seen = { done: [], failed: [], atOnce: 0, mostAtOnce: 0 };
  function invoke() {
    const self = base.process();
    const { store } = self;
    const tenants = {
      after: async (id, limit) => ids.filter((each) => each > (id ?? "")).slice(0, limit),
      onFailure: (id) => seen.failed.push(id),
      async work(id) {
        seen.mostAtOnce = Math.max(seen.mostAtOnce, ++seen.atOnce);
        await self.sleep(id.endsWith("9") ? 28 * SECOND : 14 * SECOND);
        seen.atOnce--;
        if (id === "0013") throw new Error("The card was declined.");
        seen.done.push(id);
      },
    };
    const handler = guardLambda({ name: "billing", store, abortBefore: "70s", log: false }, (_event, _context, run) =>
      fanOut(createGuard({ store }), run, tenants),
    );
    const result = handler(ruleEvent(), lambdaContext(base.time.now, 15 * MINUTE));
    return { ...self, finish: () => base.time.finish(result) };
  }
  return { ...base, invoke, seen, healthy: ids.filter((id) => id !== "0013") };
}

test("1,000 tenants take four invocations, ten at a time, and the one that throws stops no other", async () => {
  const { invoke, seen, healthy, history } = billing(1000);
  for (const done of [299, 599, 899]) {
    expect(await invoke().finish()).toEqual({ status: "continued", tick: new Date(NOON) });
    expect(seen.done).toHaveLength(done);
  }
  expect(await invoke().finish()).toEqual({ failed: 1 });
  expect(seen).toMatchObject({ done: healthy, failed: ["0013"], mostAtOnce: 10 });
  expect(await history("default/job/billing-tenant/0013")).toEqual(["failed"]);
  expect(await invoke().finish()).toMatchObject({ reason: "duplicate" });
});

test("a crash in the middle of a batch repeats no tenant that had succeeded", async () => {
  const { invoke, seen, healthy, at } = billing(40);
  const first = invoke();
  await at(2 * 28 * SECOND + 20 * SECOND);
  first.crash();
  expect(seen.done).toHaveLength(28);
  await at(16 * MINUTE);
  expect(await invoke().finish()).toEqual({ failed: 1 });
  expect(seen.done).toEqual(healthy);
});

test("an outage fails the parent, and passes no tenant over", async () => {
  const { invoke, seen, healthy, at } = billing(20);
  const first = invoke();
  first.failNext({}, {});
  first.failFor(5 * SECOND, OUTAGE);
  await expect(first.finish()).rejects.toThrow(StoreError);
  await at(MINUTE);
  await invoke().finish();
  expect(seen).toMatchObject({ done: healthy, failed: ["0013"] });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { lambdaContext, ruleEvent, schedulerEvent, testStore } from "tickguard/testing";
import { createHandler } from "./billing.ts";

test("a tick that comes twice bills once", async () => {
  const store = testStore();
  const handler = createHandler(store, async () => "billed");
  const event = schedulerEvent(store.now());

  assert.equal(await handler(event, lambdaContext({ store })), "billed");
  assert.equal((await handler(event, lambdaContext({ store }))).reason, "duplicate");
});

test("after a timeout, Lambda's retry bills under the same idempotency key", async () => {
  const store = testStore({ now: "2026-01-01T03:00:00Z" });
  const runs = [];
  // The first attempt never returns, as when Lambda kills it.
  const handler = createHandler(store, async (run) => (runs.push(run) === 1 ? new Promise(() => {}) : "billed"));
  const event = ruleEvent(store.now());
  const invoke = () => handler(event, lambdaContext({ store, timeout: "30s", requestId: "first" }));

  invoke();
  await store.advance("90s");
  assert.equal(runs[0].signal.aborted, true);
  assert.equal(await invoke(), "billed");
  assert.equal(runs[1].idempotencyKey, runs[0].idempotencyKey);
});

test("an outage fails the invocation and bills nobody", async (t) => {
  const store = testStore();
  const bill = t.mock.fn();
  store.failFor("1m");

  const invocation = createHandler(store, bill)(ruleEvent(store.now()), lambdaContext({ store }));
  await assert.rejects(store.advanceUntil(invocation), { code: "TICKGUARD_STORE" });
  assert.equal(bill.mock.callCount(), 0);
});

import { LeaseLostError, UnfinishedTickError } from "tickguard";
import { testStore } from "tickguard/testing";
import { describe, expect, test, vi } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { logLines } from "../support/log-lines.ts";
import { failing, MINUTE, never } from "../support/world.ts";
import { platforms } from "./platforms.ts";

function setUp(platform) {
  const store = testStore({ now: NOON });
  const deliver = (options, job, tick = NOON, request?) =>
    platforms[platform]({ name: "export", store, ...options }, tick, job, request);
  return { store, deliver, lines: logLines() };
}

const leg = (run) => run.continueLater(1);

describe.each(Object.keys(platforms))("under %s", (platform) => {
  test("40 minutes of pages take three legs and one success, though a continuation comes twice", async () => {
    const { store, deliver } = setUp(platform);
    const pages = [];
    const results = [];
    const deliveries = [];
    const job = async (run) => {
      for (let page = run.checkpoint ?? 0; page < 40; page++) {
        if (run.deadline - store.now() < MINUTE) return run.continueLater(page);
        await store.sleep("1m");
        pages.push(page);
      }
    };
    const options = {
      lockAtLeastFor: "15m",
      maxAttempts: 1,
      onEvent: ({ result, reason }) => results.push(result ?? reason ?? []),
      onContinue: ({ tick }) => Array.from({ length: deliveries.length === 1 ? 2 : 1 }, () => send(tick)),
    };
    const send = (tick) => deliveries.push(deliver(options, job, tick));
    send(NOON);
    await store.advance("40m");
    await Promise.all(deliveries);
    expect(pages).toEqual([...Array(40).keys()]);
    expect(results.flat()).toEqual(["continued", "running", "continued", "succeeded"]);
  });

  test("the invocation fails when the job has used its legs", async () => {
    await expect(setUp(platform).deliver({ maxLegs: 1 }, leg)).rejects.toThrow("has used its maxLegs");
  });

  test("the invocation fails when onContinue does", async () => {
    await expect(setUp(platform).deliver({ onContinue: failing }, leg)).rejects.toThrow("The job failed.");
  });

  test("the invocation fails when the place could not be saved", async () => {
    const { store, deliver } = setUp(platform);
    const call = deliver({}, (run) => leg(run, store.failFor("1m")));
    await expect(store.advanceUntil(call)).rejects.toThrow(LeaseLostError);
  });
});

describe.each(["Lambda", "Middy"])("under %s", (platform) => {
  test("a leg answers and logs that it continued, and onContinue gets the event and the context", async () => {
    const { deliver, lines } = setUp(platform);
    const onContinue = vi.fn();
    expect(await deliver({ onContinue }, leg, NOON, "request-1")).toEqual({
      status: "continued",
      tick: new Date(NOON),
    });
    expect(onContinue.mock.calls).toMatchObject([
      [{ name: "export" }, { source: "aws.events" }, { awsRequestId: "request-1" }],
    ]);
    expect(lines).toMatchObject([{ level: "info", status: "continued" }]);
  });

  test.each([
    ["failed", failing],
    ["died", never],
  ])("the refused retry of a later tick whose leg %s is no success", async (_, job) => {
    const { store, deliver } = setUp(platform);
    const send = (work) => deliver({ lockAtLeastFor: "10m" }, work, NOON + MINUTE, "later");
    await deliver({}, leg);
    send(job).catch(() => {});
    await store.advance("70s");
    await expect(send(leg)).rejects.toThrow(UnfinishedTickError);
  });
});

test("on Workers, a place is not saved past background work that failed", async () => {
  const { deliver } = setUp("Workers");
  const onContinue = vi.fn();
  await deliver({ onContinue }, leg);
  expect(onContinue.mock.calls).toMatchObject([[{ tick: new Date(NOON) }, "env", { waitUntil: expect.any(Function) }]]);
  const call = deliver({}, (run, ctx) => {
    ctx.waitUntil(Promise.resolve().then(failing));
    return run.continueLater(2);
  });
  await expect(call).rejects.toThrow("The job failed.");
  const job = vi.fn();
  await deliver({}, job);
  expect(job.mock.calls[0][0].checkpoint).toBe(1);
});

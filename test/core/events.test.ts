import { LeaseLostError } from "tickguard";
import { describe, expect, test, vi } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { failing, MINUTE, never, SECOND, world } from "../support/world.ts";

describe("events", () => {
  test("follow a run from its start to its end", async () => {
    const options = { namespace: "prod", key: 7, tick: NOON, holder: "worker-1", heartbeat: "10s" };
    const job = world().start(options, 15 * SECOND);
    await job.finish();
    const { fence } = job.run;
    const source = { namespace: "prod", name: "job", key: "7", tick: new Date(NOON), runId: job.events[0].runId };
    expect(job.run).toMatchObject({ name: "job", key: "7", tick: new Date(NOON) });
    expect(job.events).toMatchObject([
      { ...source, type: "started", attempt: 1, fence, holder: "worker-1" },
      { ...source, type: "renewed", expiresAt: new Date(NOON + 40 * SECOND) },
      { ...source, type: "finished", result: "succeeded", attempt: 1, fence, durationMs: 15_000, lease: "released" },
    ]);
  });

  test("keep their tick when the job does date arithmetic on its own", async () => {
    const job = world().start({ tick: NOON }, (run) => run.tick.setUTCDate(1));
    await job.finish();
    expect(job.events.at(-1).tick).toEqual(new Date(NOON));
  });

  test.each([new Error("mine"), undefined, "text"])("and the caller get what the job threw: %s", async (error) => {
    const job = world().start({}, () => Promise.reject(error));
    await expect(job.finish()).rejects.toBe(error);
    expect(job.events.at(-1)).toMatchObject({ type: "finished", result: "failed", error, lease: "released" });
  });

  test("tell of a skip", async () => {
    const { start, attempt } = world();
    await attempt({ tick: NOON });
    const again = start({ tick: NOON });
    const { message } = await again.finish();
    expect(again.events).toMatchObject([{ type: "skipped", reason: "duplicate", message, unfinished: false }]);
  });

  test("tell of each failed renewal, and once of the lost lease", async () => {
    const { start, attempt, at } = world();
    const job = start({ heartbeat: "10s" }, MINUTE);
    await at(SECOND);
    job.failFor(40 * SECOND, OUTAGE);
    await at(45 * SECOND);
    await attempt();
    await job.finish();
    expect(job.events).toMatchObject([
      { type: "started" },
      { type: "store-error", operation: "renew" },
      { type: "store-error", operation: "renew" },
      { type: "lease-lost", error: expect.any(LeaseLostError) },
      { type: "finished", lease: "lost" },
    ]);
  });
});

describe("a listener", () => {
  test("that throws or rejects changes nothing, and stops no other", async () => {
    const { start } = world();
    const last = vi.fn();
    const onEvent = [failing, async () => failing(), last];
    expect(await start({ onEvent }).finish()).toEqual({ status: "ran", value: "done", lease: "released" });
    expect(last).toHaveBeenCalledTimes(2);
    const error = new Error("mine");
    await expect(start({ onEvent }, () => Promise.reject(error)).finish()).rejects.toBe(error);
  });

  test("that takes 300 ms is done before the call returns, however the call ends", async () => {
    const { start, time } = world();
    const lastHeard = async (options, work?) => {
      const heard = [];
      const onEvent = ({ type }) => time.sleep(300).then(() => heard.push(type));
      await Promise.allSettled([start({ ...options, onEvent }, work).finish()]);
      return heard.at(-1);
    };
    expect(await lastHeard({ tick: NOON }, failing)).toBe("finished");
    expect(await lastHeard({ tick: NOON })).toBe("finished");
    expect(await lastHeard({ tick: NOON })).toBe("skipped");
    expect(await lastHeard({ faulty: OUTAGE })).toBe("store-error");
  });

  test("that hangs is cut off after 2 s, and delays neither the job nor the release", async () => {
    const { start, at, time, history } = world();
    const job = start({ onEvent: never });
    await at(0);
    expect(await history()).toEqual(["succeeded"]);
    expect(await job.finish()).toMatchObject({ value: "done" });
    expect(time.now() - NOON).toBe(2 * SECOND);
  });
});

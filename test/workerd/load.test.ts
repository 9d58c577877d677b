import { expect, onTestFinished, test, vi } from "vitest";
import { findRedis } from "../../harness/servers/redis.ts";
import { startUpstash } from "../../harness/servers/upstash-bridge.ts";
import { startWorker } from "../../harness/servers/workerd.ts";

async function start(bindings = {}) {
  const worker = await startWorker(new URL("fixtures/load.ts", import.meta.url), { durableObjects: {}, bindings });
  onTestFinished(worker.stop);
  return worker;
}

test("an invocation that vanishes with many calls on their way holds up no later one on the same store", async () => {
  const worker = await start();
  await worker.call("vanish", { keys: 200 });
  expect(await worker.call("burst", { keys: 200 })).toBe(200);
  expect(worker.logs).toEqual([]);
});

test("only calls of one invocation are joined, and one that vanishes holds up no other", async () => {
  const worker = await start();
  const names = ["a", "b", "c", "d"];
  const [, ...released] = await Promise.all([
    worker.call("vanishJoined", { name: "gone" }),
    ...names.map((name) => worker.call("joined", { name })),
  ]);
  expect(released).toEqual([50, 50, 50, 50]);
  const batches = (await worker.call("batches")).map((keys) =>
    [...new Set(keys.map((key) => key.split("/")[2]))].join(),
  );
  expect(batches.filter((name) => name !== "gone").sort()).toEqual(names.flatMap((name) => [name, name, name]));
  expect(worker.logs).toEqual([]);
});

test.skipIf(!(await findRedis()))(
  "30 jobs that are due together on Upstash fit the Free plan's 50 subrequests",
  async () => {
    const upstash = await startUpstash();
    onTestFinished(upstash.stop);
    const worker = await start({ UPSTASH_REDIS_REST_URL: upstash.url, UPSTASH_REDIS_REST_TOKEN: upstash.token });
    const { succeeded, subrequests } = await worker.call("wake");
    expect(succeeded).toBe(30);
    expect(subrequests).toBeLessThanOrEqual(5);
  },
);

test.skipIf(!(await findRedis()))(
  "a job that leaves no subrequest for its result is told the limit and the cure",
  async () => {
    const upstash = await startUpstash();
    onTestFinished(upstash.stop);
    const worker = await start({ UPSTASH_REDIS_REST_URL: upstash.url, UPSTASH_REDIS_REST_TOKEN: upstash.token });
    await worker.scheduled("* * * * *", new Date("2026-01-05T12:00:00Z"));
    const { level, message } = await vi.waitUntil(
      () => worker.logs.find((log) => log.message.includes("greedy")),
      10_000,
    );
    expect(level).toBe("warn");
    expect(JSON.parse(message)).toMatchObject({
      lease: "unconfirmed",
      warnings: [expect.stringMatching(/limit on subrequests \(50 .*durableObjectStore/)],
    });
  },
);

import { inspect } from "node:util";
import { Redis } from "@upstash/redis";
import { ConfigError, createGuard } from "tickguard";
import { guardLambda } from "tickguard/lambda";
import { createScheduler } from "tickguard/scheduler";
import { upstashStore } from "tickguard/upstash";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startFaultProxy } from "../../harness/proxies/fault-proxy.ts";
import { findRedis } from "../../harness/servers/redis.ts";
import { startUpstash, type UpstashServer } from "../../harness/servers/upstash-bridge.ts";
import { listRows } from "./conforms.ts";

test("a URL in place of a client is refused at once", () => {
  expect(() => upstashStore("https://example.upstash.io")).toThrow(ConfigError);
});

describe.skipIf(!(await findRedis()))("on a real Redis", () => {
  let upstash: UpstashServer;
  beforeAll(async () => {
    upstash = await startUpstash();
  });
  afterAll(() => upstash.stop());

  const connect = (options) => upstashStore(new Redis({ url: upstash.url, token: upstash.token, ...options }));

  async function failureOf(store, { storeTimeout = "30s", ...options } = {}) {
    const job = vi.fn();
    const error = await createGuard({ store, storeTimeout })
      .run({ name: "job", ...options }, job)
      .catch((thrown) => thrown);
    expect(job).not.toHaveBeenCalled();
    return error;
  }

  test("an idle wake-up of 100 jobs is one request of three commands", async () => {
    const proxy = await startFaultProxy(upstash.url);
    onTestFinished(proxy.stop);
    // Half a day away, so that no tick comes during the test.
    const job = { schedule: `0 ${(new Date().getUTCHours() + 12) % 24} * * *`, run() {} };
    const jobs = Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`idle-${at}`, job]));
    const wake = () =>
      createScheduler({ store: connect({ url: proxy.url }), storeTimeout: "40s", jobs, log: false }).runDue();
    await wake();
    proxy.requests.length = 0;
    await upstash.redis.config("RESETSTAT");
    await wake();
    const commands = (await upstash.redis.info("commandstats")).match(/(?<=cmdstat_)(?!config)\S+:calls=\d+/g);
    expect([proxy.requests.length, commands.sort()]).toEqual([1, ["eval:calls=1", "mget:calls=1", "time:calls=1"]]);
  });

  describe.for([true, false])("with enableAutoPipelining %s", (enableAutoPipelining) => {
    test.for([
      ["is wrong", "hush-wrong"],
      ["has a line break in it", "hush-one\nhush-two"],
    ])("a token that %s gets an error that says what to mend, and is not shown", async ([, token]) => {
      const error = await failureOf(connect({ token, enableAutoPipelining, retry: false }));
      expect(error).toMatchObject({ kind: "refused", message: expect.stringContaining("UPSTASH_REDIS_REST_TOKEN") });
      expect(inspect(error, { depth: null })).not.toContain("hush");
    });

    test.for([
      ["a string", "set", "theirs"],
      ["an empty string", "set", ""],
      ["JSON", "set", '{"v":1}'],
      ["a look-alike", "set", "tickguard is great"],
      ["a hash", "hset", "field", "value"],
    ])("%s at our key is never overwritten", async ([, command, ...args]) => {
      const name = crypto.randomUUID();
      const key = `default/job/${name}`;
      await upstash.redis.call(command, `tickguard:${key}`, ...args);
      const before = await upstash.redis.dumpBuffer(`tickguard:${key}`);
      const store = connect({ enableAutoPipelining });
      expect(await failureOf(store, { name, onStoreError: "run" })).toMatchObject({ kind: "unreadable" });
      // As when the key appears between the read and the write.
      await Promise.allSettled([undefined, "stale"].map((rev) => store.swap(key, rev, { rev: "a", state: "{}" })));
      expect(await upstash.redis.dumpBuffer(`tickguard:${key}`)).toEqual(before);
    });

    test("a client whose signal has aborted gives a StoreError, and neither a run nor a skip", async () => {
      const store = connect({ signal: AbortSignal.abort(), enableAutoPipelining });
      expect(await failureOf(store, { storeTimeout: 200 })).toMatchObject({ name: "StoreError", kind: "unavailable" });
    });
  });

  test("the null that an aborted client resolves to does not pass for a missing row", async () => {
    const store = connect({ signal: AbortSignal.abort(), enableAutoPipelining: false });
    await expect(store.read("key")).rejects.toThrow(/signal/);
  });

  test("a full database gets an error that says so", async () => {
    await upstash.redis.config("SET", "maxmemory", "1");
    onTestFinished(() => upstash.redis.config("SET", "maxmemory", "0"));
    expect(await failureOf(connect())).toMatchObject({ kind: "refused", message: expect.stringContaining("memory") });
  });

  test("words in a job's name are not taken for the server's", async () => {
    const proxy = await startFaultProxy(upstash.url);
    onTestFinished(proxy.stop);
    proxy.injectOnce({ status: 500, body: '{"error":"ERR try again"}' });
    const guard = createGuard({ store: connect({ url: proxy.url }) });
    expect(await guard.run({ name: "WRONGTYPE unauthorized" }, () => {})).toMatchObject({ lease: "released" });
  });

  test("a row is one key, which expires at its deleteAt", async () => {
    await connect().swap("expiring", undefined, { rev: "a", state: "{}", deleteAt: 4_102_444_800_001 });
    expect(await upstash.redis.get("tickguard:expiring")).toBe("tickguard a {}");
    expect(await upstash.redis.pexpiretime("tickguard:expiring")).toBe(4_102_444_800_001);
  });

  test("a list leaves out keys that are not ours", async () => {
    await upstash.redis.mset("mixed/1", "tickguard a {}", "tickguard:mixed/2", "42");
    await upstash.redis.hset("tickguard:mixed/3", "field", "value");
    await connect().swap("mixed/4", undefined, { rev: "a", state: "{}" });
    expect(await listRows(connect(), "mixed/")).toEqual([{ key: "mixed/4", rev: "a", state: "{}" }]);
  });

  test("a lease and its record outlive a restart of the server", async () => {
    const guard = createGuard({ store: connect(), storeTimeout: "30s" });
    const job = { name: "restarted", tick: Date.now() };
    const outcome = await guard.run(job, async () => {
      await upstash.server.restart();
      return guard.run(job, () => {});
    });
    expect(outcome).toMatchObject({ lease: "released", value: { reason: "running" } });
    expect(await guard.run(job, () => {})).toMatchObject({ reason: "duplicate" });
  });

  test("a Lambda's failed tick is retried, and then not repeated", async () => {
    const handler = guardLambda({ name: "billing", store: connect(), log: false }, (_event, _context, run) => {
      if (run.attempt === 1) throw new Error("declined");
      return run.tick;
    });
    const event = { "detail-type": "Scheduled Event", source: "aws.scheduler", time: "2026-01-05T12:00:07Z" };
    const invoke = () => handler(event, { awsRequestId: "request-1", getRemainingTimeInMillis: () => 60_000 });
    await expect(invoke()).rejects.toThrow("declined");
    expect(await invoke()).toEqual(new Date("2026-01-05T12:00:00Z"));
    expect(await invoke()).toMatchObject({ status: "skipped", reason: "duplicate" });
  });
});

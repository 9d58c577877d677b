import { Redis } from "@upstash/redis";
import { createGuard, StoreError } from "tickguard";
import { dynamoDbStore } from "tickguard/dynamodb";
import { guardLambda } from "tickguard/lambda";
import { upstashStore } from "tickguard/upstash";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import type { Listening } from "../../harness/loopback.ts";
import { type FaultProxy, startFaultProxy } from "../../harness/proxies/fault-proxy.ts";
import { startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { findRedis } from "../../harness/servers/redis.ts";
import { startUpstash } from "../../harness/servers/upstash-bridge.ts";
import { RACE_ROUNDS } from "../support/race-rounds.ts";

const dynamoDb = {
  async start() {
    const server = await startDynamoDb();
    await server.createTable("leases");
    return server;
  },
  connect: (server, endpoint, resends) =>
    dynamoDbStore(server.client({ endpoint, maxAttempts: resends ? 3 : 1 }), { table: "leases" }),
  isWrite: ({ headers }) => !headers["x-amz-target"].endsWith(".GetItem"),
};
const upstash = {
  isMissing: !(await findRedis()),
  start: startUpstash,
  connect: ({ token }, url, resends) => upstashStore(new Redis({ url, token, retry: { retries: resends ? 5 : 0 } })),
  isWrite: ({ body }) => body.includes("SET"),
};

const tick = new Date("2026-01-05T12:00:00Z");

for (const [title, { isMissing, start, connect, isWrite }] of Object.entries({
  DynamoDB: dynamoDb,
  Upstash: upstash,
})) {
  describe.skipIf(isMissing)(title, () => {
    let server: Listening;
    let proxy: FaultProxy;
    let name = "";
    beforeAll(async () => {
      server = await start();
    });
    afterAll(() => server.stop());
    beforeEach(async () => {
      name = crypto.randomUUID();
      proxy = await startFaultProxy(server.url, { addOldItem: true });
    });
    afterEach(() => proxy.stop());

    const guardAt = (url, { resends = true, ...options } = {}) =>
      createGuard({ store: connect(server, url, resends), storeTimeout: "40s", ...options });
    const proxied = (options) => guardAt(proxy.url, options);
    const direct = (options) => guardAt(server.url, options);
    const traffic = () => proxy.requests.splice(0).map((request) => (isWrite(request) ? "write" : "read"));

    test("a run is a read and two writes, and a skip is one read", async () => {
      const guard = proxied({ lockAtLeastFor: "5m" });
      await guard.run({ name, tick }, async () => {
        expect(traffic()).toEqual(["read", "write"]);
        expect(await guard.run({ name }, () => {})).toMatchObject({ reason: "running" });
        expect(traffic()).toEqual(["read"]);
      });
      expect(traffic()).toEqual(["write"]);
      expect(await guard.run({ name, tick }, () => {})).toMatchObject({ reason: "duplicate" });
      expect(await guard.run({ name }, () => {})).toMatchObject({ reason: "too-soon" });
      expect(traffic()).toEqual(["read", "read"]);
    });

    test("the loser of a race learns the row from its refused write", async () => {
      proxy.injectOnce("hold-request", { matches: isWrite });
      const loser = proxied().run({ name, tick }, () => {});
      await expect.poll(() => proxy.requests.length, { timeout: 20_000 }).toBe(2);
      await direct().run({ name, tick }, () => {});
      await proxy.release();
      expect(await loser).toMatchObject({ reason: "duplicate" });
      expect(traffic()).toEqual(["read", "write"]);
    });

    test("an event that reaches 20 Lambda instances at once runs once, and every handler resolves", async () => {
      const stores = Array.from({ length: 20 }, () => connect(server, server.url, true));
      const event = { "detail-type": "Scheduled Event", source: "aws.events", time: tick.toISOString() };
      const context = () => ({ awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => 60_000 });
      for (let round = 0; round < RACE_ROUNDS; round++) {
        const job = vi.fn(() => "billed");
        const options = { name, key: round, storeTimeout: "40s", log: false };
        const results = await Promise.all(
          stores.map((store) => guardLambda({ ...options, store }, job)(event, context())),
        );
        expect(job).toHaveBeenCalledOnce();
        expect(results.filter((result) => result.status !== "skipped")).toEqual(["billed"]);
      }
    }, 300_000);

    test("two namespaces run one tick of one job name side by side", async () => {
      const outcome = await direct({ namespace: "staging" }).run({ name, tick }, () =>
        direct({ namespace: "production" }).run({ name, tick }, () => "both"),
      );
      expect(outcome).toMatchObject({ lease: "released", value: { lease: "released", value: "both" } });
    });

    describe.for([
      ["the client", true],
      ["the guard", false],
    ])("when %s resends", ([, resends]) => {
      test.for([
        ["the read", "drop-reply", 1],
        ["the acquire", "drop-request", 2],
        ["the acquire", "drop-reply", 2],
        ["the release", "drop-request", 3],
        ["the release", "drop-reply", 3],
      ])("a fault in %s (%s) still gives one run, recorded once", async ([, fault, nth]) => {
        proxy.injectOnce(fault, { nth });
        const job = vi.fn((run) => run.attempt);
        const outcome = await proxied({ resends }).run({ name, tick, maxAttempts: 1 }, job);
        expect(outcome).toEqual({ status: "ran", value: 1, lease: "released", tick: new Date(tick) });
        expect(proxy.requests).toHaveLength(4);
        expect(await direct().run({ name, tick }, job)).toMatchObject({ reason: "duplicate" });
        expect(job).toHaveBeenCalledOnce();
      });
    });

    test("a renewal whose reply is lost keeps the lease", async () => {
      proxy.injectOnce("drop-reply", { nth: 2, matches: isWrite });
      const renewed = Promise.withResolvers();
      const onEvent = ({ type }) => type === "renewed" && renewed.resolve();
      const outcome = await proxied({ onEvent }).run({ name, tick, heartbeat: "3s" }, async (run) => {
        await renewed.promise;
        expect(traffic()).toEqual(["read", "write", "write", "write"]);
        await run.assertHeld();
      });
      expect(outcome).toMatchObject({ lease: "released" });
    });

    test.for(["hold-reply", "hold-request"])(
      "a silent acquire (%s) is resent, and its late copy does nothing",
      async (fault) => {
        proxy.injectOnce(fault, { matches: isWrite });
        const outcome = await proxied({ storeTimeout: "8s" }).run({ name, tick }, (run) => run.attempt);
        expect(outcome).toEqual({ status: "ran", value: 1, lease: "released", tick: new Date(tick) });
        await proxy.release();
        expect(await direct().run({ name }, (run) => run.lastSucceededTick)).toMatchObject({ value: tick });
      },
    );

    test.for(["hangs", "is down"])("a store that %s gives a StoreError in time, or an unguarded run", async (how) => {
      if (how === "hangs") proxy.inject(() => "hang");
      else await proxy.down();
      const guard = proxied({ storeTimeout: 150 });
      const job = vi.fn((run) => run.fence);
      const startedAt = performance.now();
      const error = await guard.run({ name, tick }, job).catch((thrown) => thrown);
      // Left alone, neither client would give up on a hang.
      expect(performance.now() - startedAt).toBeLessThan(4000);
      expect(error).toBeInstanceOf(StoreError);
      expect(error).toMatchObject({ kind: "unavailable", message: expect.stringContaining("storeTimeout") });
      expect(job).not.toHaveBeenCalled();
      expect(await guard.run({ name, onStoreError: "run" }, job)).toEqual({ status: "ran", value: 0, lease: "none" });
    });

    test("a gateway's error page is retried", async () => {
      proxy.injectOnce({ status: 502, body: "<html>Bad Gateway</html>" }, { nth: 2 });
      expect(await proxied({ resends: false }).run({ name, tick }, () => {})).toMatchObject({ lease: "released" });
    });
  });
}

import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Listening } from "../../harness/loopback.ts";
import { type FaultProxy, startFaultProxy } from "../../harness/proxies/fault-proxy.ts";
import { type RunningWorker, startWorker } from "../../harness/servers/workerd.ts";
import { storeConformance } from "../../src/testing/conformance.ts";
import { REMOTE_STORES } from "./remote-stores.ts";

for (const [title, { isMissing, start, bind }] of Object.entries(REMOTE_STORES)) {
  describe.skipIf(isMissing)(`a Worker on ${title}`, () => {
    let server: Listening;
    let proxy: FaultProxy;
    let worker: RunningWorker;
    beforeAll(async () => {
      server = await start();
      proxy = await startFaultProxy(server.url, { addOldItem: true });
      const fixture = new URL("fixtures/remote-stores.ts", import.meta.url);
      worker = await startWorker(fixture, { durableObjects: {}, bindings: bind(proxy.url, server) });
    });
    afterAll(() => Promise.all([worker?.stop(), proxy.stop(), server.stop()]));

    const fire = (time) => worker.scheduled("* * * * *", new Date(time));

    test("runs a tick once when it is delivered five times at once", async () => {
      const tick = "2026-01-05T12:00:00.000Z";
      expect(await Promise.all(Array(5).fill(tick).map(fire))).toEqual(Array(5).fill("ok"));
      expect(await worker.call("ticks")).toEqual([tick]);
    });

    test("runs a tick once when the acquire's reply is lost", async () => {
      const tick = "2026-01-05T12:01:00.000Z";
      proxy.requests.length = 0;
      proxy.injectOnce("drop-reply", { nth: 2 });
      expect([await fire(tick), await fire(tick)]).toEqual(["ok", "ok"]);
      expect(await worker.call("ticks")).toEqual([tick]);
      expect(proxy.requests).toHaveLength(5);
    });

    describe.concurrent("conformance", () => {
      for (const { name } of storeConformance) test(name, () => worker.call("conformance", { name }));
    });
  });
}

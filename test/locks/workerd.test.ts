import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type RunningWorker, startWorker } from "../../harness/servers/workerd.ts";
import { times } from "./support.ts";

let worker: RunningWorker;
beforeAll(async () => {
  // On this date a promise that another request settles goes on as part of that request.
  const options = { compatibilityDate: "2024-04-03", compatibilityFlags: ["nodejs_als"] };
  worker = await startWorker(new URL("fixtures/worker.ts", import.meta.url), options);
});
afterAll(() => worker.stop());

describe.concurrent("on workerd with Durable Objects", () => {
  test.for([
    { name: "a store for each request" },
    { name: "one store for all requests", isShared: true },
    { name: "one store and a fair lock", isShared: true, options: { fair: true } },
  ])("requests lose no update with $name", async (input) => {
    const counts = await Promise.all(times(15, () => worker.call("count", input)));
    expect(counts.sort((a, b) => a - b)).toEqual(times(15, (index) => index + 1));
    expect(worker.logs).toEqual([]);
  });

  test("a nested call re-enters, and an upgrade is refused", async () => {
    expect(await worker.call("nest")).toMatchObject({ reentered: true, upgrade: { name: "ConfigError" } });
  });

  test("a handle on two names is renewed and disposed of", async () => {
    expect(await worker.call("handle")).toBe("released");
  });
});

test("a request that vanishes during its turn does not block the requests after it", async () => {
  await worker.call("vanish", { name: "gone" });
  expect(await worker.call("count", { name: "gone", isShared: true })).toBe(1);
});

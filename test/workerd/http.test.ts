import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../harness/loopback.ts";
import { startWorker } from "../../harness/servers/workerd.ts";

test("on workerd with no Node compatibility, a route finds its tick in a zone, runs it once and pings a monitor", async () => {
  const pings = [];
  const monitor = await listen(createServer((request, response) => response.end(`${pings.push(request.url)}`)));
  onTestFinished(monitor.stop);
  const bindings = { CRON_SECRET: "s3cret", PING_URL: `${monitor.url}/ping` };
  const { miniflare, stop } = await startWorker(new URL("fixtures/http.ts", import.meta.url), { bindings });
  onTestFinished(stop);
  const url = new URL("/digest", await miniflare.ready);
  const call = async (token) => (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).json();

  expect([await call("wrong"), await call("s3cret"), await call("s3cret")]).toMatchObject([
    { status: "unauthorized" },
    { status: "ran", value: "2020-07-01T07:00:00.000Z" },
    { status: "skipped", reason: "duplicate" },
  ]);
  expect(pings).toEqual(["/ping"]);
});

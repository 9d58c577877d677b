import { createServer } from "node:http";
import { ConfigError, createGuard, memoryStore } from "tickguard";
import { pingMonitor } from "tickguard/telemetry";
import { expect, onTestFinished, test, vi } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { listen } from "../../harness/loopback.ts";
import { logLines } from "../support/log-lines.ts";
import { failing, MINUTE, SECOND, world } from "../support/world.ts";

async function monitor(answer = (response) => response.end("OK")) {
  const paths = [];
  const { url, stop } = await listen(createServer((request, response) => answer(response, paths.push(request.url))));
  onTestFinished(stop);
  return { paths, stop, url, urls: { url: `${url}/hunter2`, failureUrl: `${url}/hunter2/fail` } };
}

const guardWith = (options) => createGuard({ store: memoryStore(), onEvent: pingMonitor(options) });

test("a success and a failure have each reached their URL when the call returns", async () => {
  const { paths, urls } = await monitor();
  const guard = guardWith(urls);
  await guard.run({ name: "job" }, () => {});
  expect(paths).toEqual(["/hunter2"]);
  await expect(guard.run({ name: "job" }, failing)).rejects.toThrow();
  expect(paths).toEqual(["/hunter2", "/hunter2/fail"]);
});

test("a job that skips its tick is alive, and has not failed", async () => {
  const { paths, urls } = await monitor();
  await guardWith(urls).run({ name: "job" }, (run) => run.skip("Bank holiday"));
  expect(paths).toEqual(["/hunter2"]);
});

test("a run of several legs pings once, after the last, and its duplicate not at all", async () => {
  const { paths, urls } = await monitor();
  const guard = guardWith(urls);
  const call = () => guard.run({ name: "job", tick: NOON }, (run) => run.checkpoint ?? run.continueLater(1));
  await call();
  expect(paths).toEqual([]);
  await call();
  await call();
  expect(paths).toEqual(["/hunter2"]);
});

test("while a run hangs no skipped tick pings, and once it was replaced its end is no success", async () => {
  const { paths, urls } = await monitor();
  const { start, attempt, at } = world();
  const listener = pingMonitor(urls);
  const deliveries = [];
  const onEvent = (event) => void deliveries.push(listener(event));
  const hung = start({ onEvent, tick: NOON, lockAtMostFor: "10m" }, 20 * MINUTE);
  for (const minute of [1, 2, 3, 4, 5]) {
    await at(minute * MINUTE);
    expect(await attempt({ onEvent, tick: NOON + minute * MINUTE })).toBe("running");
  }
  await at(11 * MINUTE);
  await attempt({}, SECOND);
  await hung.finish();
  await Promise.all(deliveries);
  expect(paths).toEqual(["/hunter2/fail"]);
});

test("a function gives each tenant its URL, and with no URL nothing is sent or logged", async () => {
  const lines = logLines();
  const { paths, url } = await monitor();
  const guard = guardWith({ url: ({ key }) => (key === "acme" ? `${url}/${key}` : undefined) });
  for (const key of ["acme", "globex"]) await guard.run({ name: "job", key }, () => {});
  for (const unset of [undefined, " "]) await guardWith({ url: unset }).run({ name: "job" }, () => {});
  expect([paths, lines]).toEqual([["/acme"], []]);
});

test("a ping that fails is sent once more", async () => {
  const lines = logLines();
  const { paths, urls } = await monitor((response, count) => (count === 1 ? response.destroy() : response.end()));
  await guardWith(urls).run({ name: "job" }, () => {});
  expect([paths.length, lines]).toEqual([2, []]);
});

test.each([
  ["status 404", (response) => response.writeHead(404).end()],
  ["could not be reached", (response) => response.destroy()],
  ["did not answer", () => {}],
])("a monitor's fault leaves the job's value alone, and the warning says %j without the URL", async (words, answer) => {
  const lines = logLines();
  const { urls } = await monitor(answer);
  expect(await guardWith(urls).run({ name: "job" }, () => 7)).toMatchObject({ value: 7 });
  await vi.waitUntil(() => lines.length, 30_000);
  expect(lines).toMatchObject([{ level: "warn", name: "job", error: expect.stringContaining(words) }]);
  expect(JSON.stringify(lines)).not.toMatch(/hunter2|127\.0/);
});

test.each([
  { url: "127.0.0.1/hunter2" },
  { url: "ftp://127.0.0.1/hunter2" },
  { url: "http://me:hunter2@127.0.0.1/" },
  "http://127.0.0.1/hunter2",
])("%j is refused at once, without being shown", (options) => {
  expect(() => pingMonitor(options)).toThrow(ConfigError);
  expect(() => pingMonitor(options)).not.toThrow("hunter2");
});

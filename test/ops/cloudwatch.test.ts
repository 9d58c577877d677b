import { createLocks } from "tickguard/locks";
import { cloudWatchMetrics } from "tickguard/telemetry";
import { expect, onTestFinished, test, vi } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { SECOND, world } from "../support/world.ts";

function stdout() {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () => write.mock.calls.map(([line]) => (/^.+\n$/.test(line) ? JSON.parse(line) : line));
}

const line = (Namespace, Name, Unit, value, dimensions) => ({
  _aws: {
    Timestamp: expect.closeTo(Date.now(), -6),
    CloudWatchMetrics: [{ Namespace, Dimensions: [Object.keys(dimensions)], Metrics: [{ Name, Unit }] }],
  },
  ...dimensions,
  [Name]: value,
});

test("a run and a skip are lines of embedded metrics, in ASCII and with no tenant's key", async () => {
  const lines = stdout();
  const { attempt } = world();
  const options = { name: 'été "1"', key: "acme", tick: NOON, onEvent: cloudWatchMetrics() };
  await attempt(options, 2 * SECOND);
  await attempt(options);
  const job = { Namespace: "default", Job: '%C3%A9t%C3%A9 "1"' };
  expect(lines()).toEqual([
    line("tickguard", "Runs", "Count", 1, { ...job, Result: "succeeded" }),
    line("tickguard", "RunDuration", "Milliseconds", 2000, job),
    line("tickguard", "Skips", "Count", 1, { ...job, Reason: "duplicate" }),
  ]);
});

test("a lock's times carry its family and not its name", async () => {
  const lines = stdout();
  const { process, time } = world();
  const { store, sleep } = process();
  const locks = createLocks({ store, onEvent: cloudWatchMetrics({ metricNamespace: " Shop/Jobs " }) });
  await time.finish(locks.withLock("order:1", { family: "order" }, () => sleep(SECOND)));
  const family = { Namespace: "default", Family: "order" };
  expect(lines()).toEqual([
    line("Shop/Jobs", "LockWait", "Milliseconds", 0, { ...family, Result: "acquired" }),
    line("Shop/Jobs", "LockHeld", "Milliseconds", 1000, family),
  ]);
});

test.each(["", "AWS/Lambda", "Läden"])("the metric namespace %j is refused", (metricNamespace) => {
  expect(() => cloudWatchMetrics({ metricNamespace })).toThrow("metricNamespace");
});

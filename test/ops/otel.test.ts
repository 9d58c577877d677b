import { context, metrics, SpanStatusCode } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { createLocks } from "tickguard/locks";
import { openTelemetry } from "tickguard/otel";
import { expect, onTestFinished, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { failing, MINUTE, SECOND, world } from "../support/world.ts";

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}

function sdk() {
  const [reader, exporter] = [new Reader(), new InMemorySpanExporter()];
  const meterProvider = new MeterProvider({ readers: [reader] });
  const tracerProvider = new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] });
  onTestFinished(() => Promise.all([meterProvider.shutdown(), tracerProvider.shutdown()]));
  /** Each series, as its name and labels, with its sum. */
  const series = async () =>
    Object.fromEntries(
      (await reader.collect()).resourceMetrics.scopeMetrics
        .flatMap((scope) => scope.metrics)
        .flatMap(({ descriptor, dataPoints }) =>
          dataPoints.map(({ attributes, value }) => [
            [descriptor.name, ...Object.values(attributes)].join(" "),
            value.sum ?? value,
          ]),
        ),
    );
  const spans = () => tracerProvider.forceFlush().then(() => exporter.getFinishedSpans());
  return { meterProvider, tracerProvider, series, spans, onEvent: openTelemetry({ meterProvider, tracerProvider }) };
}

test("a run is one span as long as the run, under the caller's span, and a skip is none", async () => {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  onTestFinished(() => context.disable());
  const { onEvent, spans, tracerProvider } = sdk();
  const { attempt } = world();
  const options = { onEvent, tick: NOON, key: "acme" };
  const parent = await tracerProvider.getTracer("app").startActiveSpan("request", async (span) => {
    await attempt(options, 3 * SECOND);
    await attempt(options);
    return span.spanContext().spanId;
  });
  expect(await spans()).toMatchObject([
    {
      name: "job",
      duration: [3, 0],
      parentSpanContext: { spanId: parent },
      status: { code: SpanStatusCode.UNSET },
      attributes: {
        "tickguard.key": "acme",
        "tickguard.tick": "2026-01-05T12:00:00.000Z",
        "tickguard.result": "succeeded",
      },
    },
  ]);
});

test("a failed run's span has the error's name but not its message", async () => {
  const { onEvent, spans } = sdk();
  await world().attempt({ onEvent }, failing);
  const [{ status, attributes, events }] = await spans();
  expect([status.code, attributes["error.type"]]).toEqual([SpanStatusCode.ERROR, "Error"]);
  expect(JSON.stringify([status, attributes, events])).not.toContain("The job failed");
});

test("runs, skips, lost leases, store errors and the time held are measured, with all tenants in one series", async () => {
  const { onEvent, series } = sdk();
  const { attempt, start, time } = world();
  for (const key of ["acme", "globex", "acme"]) await attempt({ onEvent, key, tick: NOON }, 2 * SECOND);
  await attempt({ onEvent }, failing);
  const slow = start({ onEvent, lockAtMostFor: "10s" }, MINUTE);
  await time.advance(20 * SECOND);
  await attempt();
  await slow.finish();
  await expect(attempt({ onEvent, faulty: "lost-request" })).rejects.toThrow();
  expect(await series()).toEqual({
    "tickguard.runs default job succeeded": 3,
    "tickguard.runs default job failed": 1,
    "tickguard.run.duration default job": 64,
    "tickguard.skips default job duplicate": 1,
    "tickguard.leases.lost default job": 1,
    "tickguard.store.errors default job acquire": 1,
  });
});

test("locks are measured by family, never by name", async () => {
  const { onEvent, series } = sdk();
  const { process, time } = world();
  const { store, sleep } = process();
  const locks = createLocks({ store, onEvent });
  const hold = (name, options) => locks.withLock(name, options, () => sleep(4 * SECOND));
  await time.finish(
    Promise.all([hold("order:1", { family: "order" }), hold("order:2", { family: "order" }), hold("user:3", {})]),
  );
  await time.finish(Promise.allSettled([hold("user:4", {}), sleep(1).then(() => hold("user:4", { waitFor: "2s" }))]));
  expect(await series()).toEqual({
    "tickguard.lock.wait default order acquired": 0,
    "tickguard.lock.held default order": 8,
    "tickguard.lock.wait default other acquired": 0,
    "tickguard.lock.wait default other held": expect.closeTo(2, 0),
    "tickguard.lock.held default other": 8,
  });
});

test("an SDK that starts after the listener was first used still gets the metrics", async () => {
  const onEvent = openTelemetry();
  const { attempt } = world();
  await attempt({ onEvent });
  const { meterProvider, series } = sdk();
  metrics.setGlobalMeterProvider(meterProvider);
  onTestFinished(() => metrics.disable());
  await attempt({ onEvent });
  expect(await series()).toMatchObject({ "tickguard.runs default job succeeded": 1 });
});

test("a provider of the wrong kind is refused at once", () => {
  expect(() => openTelemetry({ meterProvider: sdk().tracerProvider })).toThrow("meterProvider");
});

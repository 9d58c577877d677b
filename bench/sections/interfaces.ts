// Each feature through each interface that users call, on a small installation and on a large one.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { adminHandler, createAdmin } from "../../dist/admin/index.js";
import type { Store } from "../../dist/index.js";
import { schedulerHandler as onHttp } from "../../dist/platforms/http/index.js";
import { schedulerHandler as onLambda } from "../../dist/platforms/lambda/index.js";
import { createScheduler } from "../../dist/scheduler/index.js";
import { redisStore } from "../../dist/stores/redis.js";
import { urlOf } from "../../harness/processes/sql-backends.ts";
import { startRedis } from "../../harness/servers/redis.ts";
import { MINUTE } from "../../src/options/duration.ts";
import { ahead } from "../ahead.ts";
import { startLink } from "../link.ts";
import { median, noWork, repeat } from "../measure.ts";
import { table } from "../report.ts";

interface Size {
  jobs: number;
  keys: number;
  /** Of the job "sync", which runs each minute. */
  ticks: number;
}

const SIZES: Size[] = [
  { jobs: 7, keys: 13, ticks: 20 },
  { jobs: 900, keys: 37_000, ticks: 2500 },
];
const ADDED_MS = 5;
const ROUNDS = 3;
const BIN = join(import.meta.dirname, "../../dist/cli/bin.js");
const ZONES = ["Europe/Berlin", "America/New_York", "Asia/Kolkata", "Australia/Sydney", "UTC"];
const TOKEN = crypto.randomUUID();
const HEADERS = { authorization: `Bearer ${TOKEN}` };

const SYNC = { schedule: "* * * * *", run: noWork };
const daily = (at: number) => ({ cron: `${at % 59} ${at % 23} * * *`, timeZone: ZONES[at % ZONES.length] });

function schedulerOf(store: Store, size: Size) {
  const others = Array.from({ length: size.jobs - 2 }, (_, at) => [`job-${at}`, { schedule: daily(at), run: noWork }]);
  const jobs = { sync: SYNC, report: { schedule: "dynamic", run: noWork }, ...Object.fromEntries(others) };
  return createScheduler({ store, jobs, log: false });
}

async function fill(store: Store, size: Size): Promise<void> {
  const past = ahead(store, -(size.ticks + 1) * MINUTE);
  const alone = createScheduler({ store: past.store, jobs: { sync: SYNC }, log: false });
  await repeat(size.ticks, () => {
    past.nextMinute();
    return alone.runDue();
  });
  const scheduler = schedulerOf(store, size);
  await scheduler.runDue();
  const schedule = (key: number) => scheduler.schedule("report", { key, schedule: daily(key), data: { key } });
  await Promise.all(Array.from({ length: size.keys }, (_, key) => schedule(key)));
}

async function read(answer: Promise<Response>): Promise<void> {
  const response = await answer;
  const body = await response.text();
  if (!response.ok) throw new Error(`A request was answered with ${response.status}: ${body.slice(0, 200)}`);
}

function callsOn(store: Store, url: string, size: Size): Record<string, () => Promise<unknown>> {
  const scheduler = schedulerOf(store, size);
  const route = onHttp(scheduler, { secret: TOKEN });
  const lambda = onLambda(scheduler);
  const context = { awsRequestId: "request", functionName: "jobs", getRemainingTimeInMillis: () => MINUTE };
  const admin = createAdmin({ store });
  const handler = adminHandler({ store, token: TOKEN });
  const request = (path: string): Request => new Request(`http://localhost${path}`, { headers: HEADERS });
  const get = (path: string) => () => read(handler(request(path)));
  const cli = (words: string) => () =>
    promisify(execFile)(process.execPath, [BIN, ...words.split(" "), "--store", url], { maxBuffer: 1e8 });
  const range = { from: Date.now() - size.ticks * MINUTE, to: Date.now() - 2 * MINUTE };
  return {
    "A wake-up by `runDue`": () => scheduler.runDue(),
    "A wake-up by a route": () => read(route(request("/"))),
    "A wake-up by Lambda's handler": () => lambda({}, context),
    "`scheduler.schedule`": () => scheduler.schedule("report", { key: "new", schedule: { in: "3d" } }),
    "`scheduler.get`": () => scheduler.get("report", { key: 1 }),
    "`admin.list`": () => Array.fromAsync(admin.list()),
    "`admin.status` of the dynamic job": () => admin.status("report"),
    "`admin.keys`": () => admin.keys("report"),
    "`admin.ticks`, all of them": () => Array.fromAsync(admin.ticks("sync")),
    "`admin.backfill` of them all, as a dry run": () => admin.backfill("sync", { ...range, force: true, dryRun: true }),
    "`admin.pause` and `resume`": () => admin.pause("job-0").then(() => admin.resume("job-0")),
    "`admin.sendAlerts`": () => admin.sendAlerts(noWork),
    "The page's overview": get("/"),
    "The page of a job": get("/?name=sync"),
    "The page of the dynamic job": get("/?name=report"),
    "`/health`": get("/health"),
    "`/metrics`": get("/metrics"),
    "`tickguard status`": cli("status"),
    "`tickguard ticks`": cli("ticks sync"),
    "`tickguard keys`": cli("keys report"),
  };
}

async function timeCalls(size: Size): Promise<Map<string, string>> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await startRedis(), ({ stop }) => stop());
  const connect = (url: string): Store => redisStore(stack.adopt(new Redis(url), (redis) => redis.disconnect()));
  await fill(connect(server.url), size);
  const link = stack.use(await startLink(server.port, ADDED_MS));
  const url = urlOf({ port: link.port, detail: server.url });

  const cells = new Map<string, string>();
  for (const [name, call] of Object.entries(callsOn(connect(url), url, size))) {
    await call();
    const tripsBefore = link.trips();
    const samples: number[] = [];
    await repeat(ROUNDS, async () => {
      const startedAt = performance.now();
      await call();
      samples.push(performance.now() - startedAt);
    });
    cells.set(name, `${Math.round(median(samples))} (${Math.round((link.trips() - tripsBefore) / ROUNDS)})`);
  }
  return cells;
}

export async function interfaces(): Promise<string> {
  const columns: Map<string, string>[] = [];
  for (const size of SIZES) columns.push(await timeCalls(size));
  const heads = SIZES.map((size) =>
    Object.entries(size)
      .map(([noun, count]) => `${count.toLocaleString("en")} ${noun}`)
      .join(", "),
  );
  const names = [...(columns[0]?.keys() ?? [])];
  return table(
    ["ms (round trips)", ...heads],
    names.map((name) => [name, ...columns.map((cells) => cells.get(name) ?? "")]),
  );
}

// Each scheduler, set up to run many empty jobs that come due at one moment.

import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { Logger, run as runGraphile } from "graphile-worker";
import { Redis } from "ioredis";
import pg from "pg";
import { PgBoss } from "pg-boss";
import type { KeyStore, Store } from "../dist/index.js";
import { createScheduler } from "../dist/scheduler/index.js";
import { createTableSql, postgresStore } from "../dist/stores/postgres.js";
import { redisStore } from "../dist/stores/redis.js";
import { startPostgres } from "../harness/servers/postgres.ts";
import { startRedis } from "../harness/servers/redis.ts";
import type { Server } from "../harness/servers/server.ts";
import { SECOND } from "../src/options/duration.ts";
import { ahead } from "./ahead.ts";
import { runBare } from "./bare-keys.ts";
import { FULL_HISTORY_RUNS } from "./measure.ts";

export interface Setting {
  /** Through the link that is measured, and around it. */
  url: string;
  directUrl: string;
  jobs: number;
  /** Each runs once, and has no schedule. */
  areTimers: boolean;
  /** Each job calls it, and does nothing else. */
  onRun(): void;
  /** Resolves once every job of this round has called `onRun`. */
  allRan(): Promise<void>;
  stack: AsyncDisposableStack;
}

export interface Round {
  /** On the wall clock. */
  dueAt: number;
  /** How long it took to set them, with a call for each and all at once. */
  setMs?: number;
  /** Is called then, and resolves once every result is in the store. */
  finish(): Promise<unknown>;
}

export interface Contestant {
  name: string;
  warmUps: number;
  rounds: number;
  /** Gives the function that prepares one round. That gets how long it took last time, or a guess. */
  open(setting: Setting): Promise<(lastSetMs: number) => Promise<Round>>;
}

const POOL_SIZE = 10;
const POLL_MS = 500;
const PEER_ROUNDS = { warmUps: 1, rounds: 3 };

/** How far ahead to make jobs due, so that all are stored by then. */
const leadMs = (lastSetMs: number): number => 1.5 * lastSetMs + SECOND;

const indexes = (count: number): number[] => Array.from({ length: count }, (_, at) => at);

function openPool(stack: AsyncDisposableStack, connectionString: string): pg.Pool {
  const pool = new pg.Pool({ connectionString, max: POOL_SIZE }).on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return stack.adopt(pool, () => pool.end());
}

async function untilNone(pool: pg.Pool, query: string): Promise<void> {
  while ((await pool.query(`${query} limit 1`)).rowCount) await sleep(2);
}

async function timeAll(count: number, set: (at: number) => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await Promise.all(indexes(count).map(set));
  return performance.now() - startedAt;
}

/** A cron with seconds, for a moment that leaves time to store the schedules. */
function cronIn(ms: number): { cron: string; dueAt: number } {
  const due = new Date(Math.ceil((Date.now() + ms) / SECOND) * SECOND);
  return { cron: `${due.getUTCSeconds()} ${due.getUTCMinutes()} * * * *`, dueAt: due.getTime() };
}

const nameOf = (concurrency: number | undefined): string =>
  concurrency ? `tickguard, \`concurrency: ${concurrency}\`` : "tickguard";

type Connect = (setting: Setting) => Promise<Store>;

function fixedJobs(connect: Connect, concurrency?: number): Contestant {
  return {
    name: nameOf(concurrency),
    warmUps: FULL_HISTORY_RUNS,
    rounds: 11,
    async open(setting) {
      const { store, nextMinute } = ahead(await connect(setting));
      const job = { schedule: "* * * * *", run: setting.onRun };
      const jobs = Object.fromEntries(indexes(setting.jobs).map((at) => [`job-${at}`, job]));
      const scheduler = createScheduler({ store, namespace: crypto.randomUUID(), jobs, log: false, concurrency });
      return async () => {
        nextMinute();
        return { dueAt: Date.now(), finish: () => scheduler.runDue() };
      };
    },
  };
}

function keys(connect: Connect, { concurrency, isBare }: { concurrency?: number; isBare?: boolean }): Contestant {
  return {
    name: isBare ? "our store's calls alone" : nameOf(concurrency),
    ...PEER_ROUNDS,
    async open(setting) {
      const { store, now, nextMinute } = ahead(await connect(setting));
      const jobs = { job: { schedule: "dynamic", missedTicks: "latest", concurrency, run: setting.onRun } } as const;
      const namespace = crypto.randomUUID();
      const scheduler = createScheduler({ store, namespace, jobs, log: false, concurrency });
      const bare = () => runBare(store.keys as KeyStore, { ...setting, group: `${namespace}/job/job/`, now: now() });
      let round = 0;
      // So that no tick comes while they are being set.
      nextMinute();
      return async () => {
        round++;
        const set = (at: number) =>
          setting.areTimers
            ? scheduler.schedule("job", { key: `${round}-${at}`, schedule: { in: "30s" } })
            : scheduler.schedule("job", { key: at, schedule: "* * * * *" });
        const setMs = await timeAll(setting.jobs, set);
        nextMinute();
        return { setMs, dueAt: Date.now(), finish: isBare ? bare : () => scheduler.runDue() };
      };
    },
  };
}

async function onPostgres({ stack, url }: Setting): Promise<Store> {
  const pool = openPool(stack, url);
  await pool.query(createTableSql());
  await pool.query(createTableSql({ schedules: true }));
  return postgresStore(pool);
}

const onRedis = async ({ stack, url }: Setting): Promise<Store> =>
  redisStore(stack.adopt(new Redis(url), (redis) => redis.disconnect()));

const pgBoss: Contestant = {
  name: "pg-boss",
  ...PEER_ROUNDS,
  async open({ stack, url, directUrl, jobs, areTimers, onRun, allRan }) {
    const direct = openPool(stack, directUrl);
    const boss = new PgBoss({
      connectionString: url,
      max: POOL_SIZE,
      useListenNotify: true,
      cronMonitorIntervalSeconds: 1,
    });
    // A warning of its own may name thousands of schedules.
    boss.on("error", ({ message }) => console.error(`pg-boss: ${message.slice(0, 80)}`));
    await boss.start();
    stack.defer(() => boss.stop({ graceful: false }));
    await boss.createQueue("jobs", { notify: true });
    const polls = { pollingIntervalSeconds: POLL_MS / SECOND, notifyPollingIntervalSeconds: POLL_MS / SECOND };
    await boss.work(
      "jobs",
      { batchSize: 500, localConcurrency: 4, burstWhenBatchFull: true, ...polls },
      async (batch) => {
        for (const _ of batch) onRun();
      },
    );

    // Storing thousands can take longer than any lead, so they are stored once, and then all moved in one statement.
    if (!areTimers) {
      await boss.schedule("jobs", "0 0 0 29 2 *", null, { key: "job-0", precision: "second" });
      stack.defer(async () => void (await direct.query("delete from pgboss.schedule")));
      const copy = `insert into pgboss.schedule (name, key, cron, timezone, data, options)
        select name, 'job-' || at, cron, timezone, data, options from pgboss.schedule, generate_series(1, $1 - 1) as at`;
      await direct.query(copy, [jobs]);
    }
    return async (lastSetMs) => {
      const { cron, dueAt } = cronIn(areTimers ? leadMs(lastSetMs) : 3 * SECOND + jobs / 2);
      const setMs = areTimers
        ? await timeAll(jobs, () => boss.send("jobs", null, { startAfter: new Date(dueAt) }))
        : await timeAll(1, () => direct.query("update pgboss.schedule set cron = $1, updated_on = now()", [cron]));
      const finish = () =>
        allRan().then(() => untilNone(direct, "select from pgboss.job where name = 'jobs' and state < 'completed'"));
      return { setMs, dueAt, finish };
    };
  },
};

// Its cron has no seconds. So the benchmark adds the jobs when they are due, in one statement as that cron does,
// and spares it the cron's own bookkeeping.
const graphileWorker: Contestant = {
  name: "Graphile Worker",
  ...PEER_ROUNDS,
  async open({ stack, url, directUrl, jobs, areTimers, onRun, allRan }) {
    const direct = openPool(stack, directUrl);
    const pgPool = openPool(stack, url);
    const runner = await runGraphile({
      pgPool,
      taskList: { job: onRun },
      logger: new Logger(() => () => {}),
      noHandleSignals: true,
      preset: {
        worker: { concurrentJobs: 24, localQueue: { size: 500 }, completeJobBatchDelay: 0, pollInterval: POLL_MS },
      },
    });
    stack.defer(() => runner.stop());
    async function finish(): Promise<void> {
      if (!areTimers) await pgPool.query("select graphile_worker.add_job('job') from generate_series(1, $1)", [jobs]);
      await allRan();
      await untilNone(direct, "select from graphile_worker.jobs");
    }
    return async (lastSetMs) => {
      if (!areTimers) return { dueAt: Date.now() + POLL_MS, finish };
      const runAt = new Date(Date.now() + leadMs(lastSetMs));
      const setMs = await timeAll(jobs, () => runner.addJob("job", {}, { runAt }));
      return { setMs, dueAt: runAt.getTime(), finish };
    };
  },
};

const bullMq: Contestant = {
  name: "BullMQ",
  ...PEER_ROUNDS,
  async open({ stack, url, jobs, areTimers, onRun }) {
    const connect = (to: string): Redis =>
      stack.adopt(new Redis(to, { maxRetriesPerRequest: null }), (redis) => redis.disconnect());
    const name = crypto.randomUUID();
    const queue = new Queue(name, { connection: connect(url) });
    stack.defer(() => queue.close());
    const worker = new Worker(name, async () => onRun(), { connection: connect(url), concurrency: 100 });
    stack.defer(() => worker.close());
    let onCompleted = (): void => {};
    worker.on("completed", () => onCompleted());
    return async (lastSetMs) => {
      const { cron, dueAt } = cronIn(leadMs(lastSetMs));
      const repeat = { pattern: cron, tz: "UTC" };
      let left = jobs;
      const completed = new Promise<void>((resolve) => {
        onCompleted = () => void (--left === 0 && resolve());
      });
      const setMs = await timeAll(jobs, (at) =>
        areTimers
          ? queue.add("job", {}, { delay: Math.max(0, dueAt - Date.now()), timestamp: Date.now() })
          : queue.upsertJobScheduler(`job-${at}`, repeat),
      );
      return { setMs, dueAt, finish: () => completed };
    };
  },
};

// As many as pg-boss has in flight.
const TUNED_CONCURRENCY = 2000;

export interface Field {
  store: string;
  start(): Promise<Server>;
  ours: Record<"jobs" | "keys", Contestant[]>;
  peers: Contestant[];
}

const oursOn = (connect: Connect): Field["ours"] => ({
  jobs: [fixedJobs(connect), fixedJobs(connect, TUNED_CONCURRENCY)],
  keys: [{}, { concurrency: TUNED_CONCURRENCY }, { isBare: true }].map((how) => keys(connect, how)),
});

export const FIELDS: Field[] = [
  { store: "PostgreSQL", start: startPostgres, ours: oursOn(onPostgres), peers: [pgBoss, graphileWorker] },
  { store: "Redis", start: startRedis, ours: oursOn(onRedis), peers: [bullMq] },
];

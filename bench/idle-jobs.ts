// A scheduler with nothing to do. Node and workerd both load this.

import type { Store } from "../dist/index.js";
import { createScheduler, type Scheduler, type SchedulerJob } from "../dist/scheduler/index.js";

export type Rows = Record<string, Parameters<Store["swap"]>[2]>;

const ZONES = ["Europe/Berlin", "America/New_York", "Asia/Tokyo", "Australia/Sydney", "America/Sao_Paulo"];
const DAY_MS = 86_400_000;
// Enough runs for a full row.
const DAYS_RUN = 12;
const NOW = Date.parse("2026-01-20T12:00:00Z");

/** Each has a daily schedule of its own, in one of five zones. */
export function dailyJobs(count: number): Scheduler<Store> {
  const jobs: Record<string, SchedulerJob<Store>> = {};
  for (let job = 0; job < count; job++) {
    const cron = `${job % 60} ${Math.floor(job / 60) % 24} * * *`;
    jobs[`job-${job}`] = { schedule: { cron, timeZone: ZONES[job % ZONES.length] }, run() {} };
  }
  return createScheduler<Store>({ store: (store) => store, jobs, log: false });
}

/** A store in memory whose clock stands still, and which counts its calls. */
export function stillStore(rows: Rows, now = NOW) {
  const calls = { reads: 0, writes: 0 };
  const snapshot = (key: string) => ({ row: rows[key], time: { earliest: now, latest: now } });
  const store: Store = {
    async read(key) {
      calls.reads++;
      return snapshot(key);
    },
    async swap(key, rev, next) {
      calls.writes++;
      if (rows[key]?.rev === rev) rows[key] = next;
      return snapshot(key);
    },
    list: () => Promise.reject(new Error("A wake-up lists nothing.")),
  };
  return { store, calls };
}

/** The rows of so many jobs that have run each day up to now. */
export async function idleRows(count: number): Promise<Rows> {
  const scheduler = dailyJobs(count);
  const rows: Rows = {};
  for (let day = -DAYS_RUN; day <= 0; day++) await scheduler.runDue(stillStore(rows, NOW + day * DAY_MS).store);
  return rows;
}

/** Throws unless the wake-up made one read a job and no write. */
export async function wakeIdle(scheduler: Scheduler<Store>, rows: Rows, jobs: number): Promise<void> {
  const { store, calls } = stillStore(rows);
  await scheduler.runDue(store);
  if (calls.reads === jobs && calls.writes === 0) return;
  throw new Error(`An idle wake-up of ${jobs} jobs made ${calls.reads} reads and ${calls.writes} writes.`);
}

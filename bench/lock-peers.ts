// Each library is set up as its own docs advise for a caller that waits, with a minute to wait and to hold.

import type { Redis } from "ioredis";
import type { Pool } from "pg";
import { Mutex, Semaphore } from "redis-semaphore";
import type { Store } from "../src/index.ts";
import { createLocks, type LockOptions } from "../src/locks/index.ts";

export type WithLock = (name: string, work: () => Promise<void>) => Promise<unknown>;

const MINUTE_MS = 60_000;

export function tickguardLock(store: Store, options: LockOptions = {}): WithLock {
  const locks = createLocks({ store, waitFor: MINUTE_MS, lockAtMostFor: MINUTE_MS });
  return (name, work) => locks.withLock(name, options, work);
}

export function redisSemaphoreLock(client: Redis, permits = 1): WithLock {
  const options = { lockTimeout: MINUTE_MS, acquireTimeout: MINUTE_MS };
  return async (name, work) => {
    const lock = permits > 1 ? new Semaphore(client, name, permits, options) : new Mutex(client, name, options);
    await lock.acquire();
    try {
      await work();
    } finally {
      await lock.release();
    }
  };
}

/** The lock belongs to the session, so it keeps a connection while it is held. */
export function advisoryLock(pool: Pool): WithLock {
  return async (name, work) => {
    const session = await pool.connect();
    try {
      await session.query("select pg_advisory_lock(hashtextextended($1, 0))", [name]);
      await work().finally(() => session.query("select pg_advisory_unlock(hashtextextended($1, 0))", [name]));
    } finally {
      session.release();
    }
  };
}

// Each library is set up as its own docs advise for a job that should be skipped, not queued, while the lock is taken.
// Each is imported when it is needed, because a killed contender is started again and again.

import type { CreateTableCommandInput } from "@aws-sdk/client-dynamodb";
import type { LockFactory } from "@verrou/core";
import type { Context } from "aws-lambda";
import type { Pool } from "pg";
import type { Address } from "../harness/processes/backend.ts";
import {
  dynamoDb,
  dynamoDbClientAt,
  ioredisAt,
  redis,
  upstash,
  upstashClientAt,
} from "../harness/processes/backends.ts";
import { postgres } from "../harness/processes/sql-backends.ts";
import type { Contender, JobSettings, Report, Subject } from "../harness/processes/subject.ts";

async function createTableAt(address: Address, TableName: string, AttributeName: string): Promise<void> {
  const { createTable } = await import("../harness/servers/dynamodb.ts");
  const table: CreateTableCommandInput = {
    TableName,
    KeySchema: [{ AttributeName, KeyType: "HASH" }],
    AttributeDefinitions: [{ AttributeName, AttributeType: "S" }],
    BillingMode: "PAY_PER_REQUEST",
  };
  const client = await dynamoDbClientAt(address);
  // Two subjects on one server may ask for the same table.
  await createTable(client, table).catch((error) => error.name === "ResourceInUseException" || Promise.reject(error));
  client.destroy();
}

const upstashLock: Subject = {
  library: "@upstash/lock",
  backend: upstash,
  async connect(address, { name, leaseMs }) {
    const { Lock } = await import("@upstash/lock");
    const client = await upstashClientAt(address);
    return {
      async deliver(_tick, job) {
        // It names the CommonJS types of the same client.
        const lock = new Lock({ id: name, redis: client as never, lease: leaseMs, retry: { attempts: 1, delay: 0 } });
        if (!(await lock.acquire())) return "skipped";
        await job();
        return (await lock.release()) ? "confirmed" : "unconfirmed";
      },
      close() {},
    };
  },
};

const redisSemaphore: Subject = {
  library: "redis-semaphore",
  backend: redis,
  async connect(address, { name, leaseMs }) {
    const { Mutex } = await import("redis-semaphore");
    const client = await ioredisAt(address);
    return {
      async deliver(_tick, job) {
        const mutex = new Mutex(client, name, { lockTimeout: leaseMs, acquireAttemptsLimit: 1, onLockLost() {} });
        if (!(await mutex.tryAcquire())) return "skipped";
        try {
          await job();
          return mutex.isAcquired ? "confirmed" : "unconfirmed";
        } finally {
          await mutex.release();
        }
      },
      close: () => client.disconnect(),
    };
  },
};

/** Its release throws when the lock was lost. */
const throughVerrou =
  (locks: LockFactory, { name, leaseMs }: JobSettings): Contender["deliver"] =>
  async (_tick, job) => {
    const [hasRun] = await locks.createLock(name, leaseMs).runImmediately(job);
    return hasRun ? "confirmed" : "skipped";
  };

const verrouOnRedis: Subject = {
  library: "Verrou",
  backend: redis,
  async connect(address, job) {
    const { LockFactory } = await import("@verrou/core");
    const { redisStore } = await import("@verrou/core/drivers/redis");
    const connection = await ioredisAt(address);
    const locks = new LockFactory(redisStore({ connection }).factory());
    return { deliver: throughVerrou(locks, job), close: () => connection.disconnect() };
  },
};

const verrouOnDynamoDb: Subject = {
  library: "Verrou",
  backend: dynamoDb,
  prepare: (address) => createTableAt(address, "verrou", "key"),
  async connect(address, job) {
    const { LockFactory } = await import("@verrou/core");
    const { dynamodbStore } = await import("@verrou/core/drivers/dynamodb");
    const connection = await dynamoDbClientAt(address);
    const store = dynamodbStore({ connection, table: { name: "verrou" } }).factory();
    // Waits for the request with which every new store tries to create its table.
    await store.exists(job.name);
    return { deliver: throughVerrou(new LockFactory(store), job), close: () => connection.destroy() };
  },
};

const powertools: Subject = {
  library: "Powertools",
  backend: dynamoDb,
  prepare: (address) => createTableAt(address, "idempotency", "id"),
  async connect(address, { name, leaseMs }) {
    const { IdempotencyConfig, makeIdempotent } = await import("@aws-lambda-powertools/idempotency");
    const { DynamoDBPersistenceLayer } = await import("@aws-lambda-powertools/idempotency/dynamodb");
    const client = await dynamoDbClientAt(address);
    const config = new IdempotencyConfig({});
    // Without the time that Lambda has left, a dead holder's record would stay in progress for an hour.
    config.registerLambdaContext({ getRemainingTimeInMillis: () => leaseMs } as Context);
    const runOnce = makeIdempotent((_tick: number, job: () => Promise<void>) => job(), {
      persistenceStore: new DynamoDBPersistenceLayer({ tableName: "idempotency", awsSdkV3Client: client }),
      config,
      keyPrefix: name,
    });
    return {
      async deliver(tick, job) {
        let report: Report = "skipped";
        await runOnce(tick, async () => {
          await job();
          report = "confirmed";
        }).catch((error) => error.name === "IdempotencyAlreadyInProgressError" || Promise.reject(error));
        return report;
      },
      close: () => client.destroy(),
    };
  },
};

/** What both guarantees take without tickguard. The lock is outside, or a tick that it refused would be recorded as done. */
export const lockPlusPowertools: Subject = {
  library: "Verrou + Powertools",
  backend: dynamoDb,
  async prepare(address) {
    await verrouOnDynamoDb.prepare?.(address);
    await powertools.prepare?.(address);
  },
  async connect(address, settings) {
    const lock = await verrouOnDynamoDb.connect(address, settings);
    const once = await powertools.connect(address, settings);
    return {
      async deliver(tick, job) {
        let report: Report = "skipped";
        await lock.deliver(tick, async () => {
          report = await once.deliver(tick, job);
        });
        return report;
      },
      close: () => Promise.all([lock.close(), once.close()]),
    };
  },
};

export async function postgresPoolAt({ port, detail = "" }: Address): Promise<Pool> {
  const { Pool } = await import("pg");
  return new Pool({ connectionString: Object.assign(new URL(detail), { port: String(port) }).href, max: 2 });
}

/** It has no lease: the lock lasts as long as the session. So the trial of faults, which judges leases, leaves it out. */
export const advisoryLock: Subject = {
  library: "advisory lock",
  backend: postgres,
  async connect(address, { name }) {
    const pool = await postgresPoolAt(address);
    return {
      async deliver(_tick, job) {
        const session = await pool.connect();
        const call = async (lockFunction: string): Promise<boolean> =>
          (await session.query(`select ${lockFunction}(hashtextextended($1, 0)) as ok`, [name])).rows[0].ok;
        try {
          if (!(await call("pg_try_advisory_lock"))) return "skipped";
          await job();
          return (await call("pg_advisory_unlock")) ? "confirmed" : "unconfirmed";
        } finally {
          session.release();
        }
      },
      close: () => pool.end(),
    };
  },
};

export const subjects: Subject[] = [
  verrouOnDynamoDb,
  powertools,
  lockPlusPowertools,
  upstashLock,
  redisSemaphore,
  verrouOnRedis,
];

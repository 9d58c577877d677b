// One consumer process. As on Lambda, it has one invocation at a time, with one message. A Redis list is its queue.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { queueHandler } from "../dist/platforms/lambda/index.js";
import { createScheduler } from "../dist/scheduler/index.js";
import { redisStore } from "../dist/stores/redis.js";

const [port, namespace = "", workMs] = process.argv.slice(2);
const redis = new Redis(Number(port), "127.0.0.1");
let runs = 0;

async function run(): Promise<void> {
  runs++;
  if (Number(workMs) > 0) await sleep(Number(workMs));
}

const jobs = { job: { schedule: "dynamic", run } } as const;
const consumer = queueHandler(createScheduler({ store: redisStore(redis), namespace, jobs, log: false }));
const context = { awsRequestId: "bench", getRemainingTimeInMillis: () => 300_000 };

process.send?.("ready");
await once(process, "message");
for (let body = await redis.lpop(namespace); body !== null; body = await redis.lpop(namespace)) {
  await consumer({ Records: [{ messageId: "message", body }] }, context);
}
redis.disconnect();
process.send?.(runs, () => process.disconnect?.());

import { randomUUID } from "node:crypto";
import { redis } from "../../harness/processes/backends.ts";
import { postgres } from "../../harness/processes/sql-backends.ts";
import { redisStore } from "../../src/stores/redis.ts";
import { distantRedis } from "../distant-redis.ts";
import { advisoryLock, redisSemaphoreLock, tickguardLock, type WithLock } from "../lock-peers.ts";
import { interleave, median, noWork, startDelayingProxy } from "../measure.ts";
import { postgresPoolAt } from "../peers.ts";
import { type Cell, table } from "../report.ts";

// A process that takes locks all day runs compiled code.
const WARM_UP_LOCKS = 3000;
const SAMPLES = { rounds: 150, warmUp: 10 };

interface Pair {
  ours: WithLock;
  peer: WithLock;
  distance: { addedMs: number };
}

async function compare(label: string, { ours, peer, distance }: Pair, addedMs: number): Promise<Cell[]> {
  distance.addedMs = addedMs;
  const takes = [() => ours(randomUUID(), noWork), () => ours("used", noWork), () => peer("peer", noWork)];
  const [fresh = NaN, used = NaN, theirs = NaN] = (await interleave(takes, SAMPLES)).map(median);
  return [label, addedMs, theirs.toFixed(2), (fresh / theirs).toFixed(2), (used / theirs).toFixed(2)];
}

async function warmUp({ ours, peer }: Pair): Promise<void> {
  for (const withLock of [ours, peer]) {
    await Promise.all(Array.from({ length: WARM_UP_LOCKS }, () => withLock(randomUUID(), noWork)));
  }
}

async function onRedis(): Promise<Cell[][]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await redis.start(), ({ stop }) => stop());
  const distance = { addedMs: 0, trips: 0 };
  const client = await distantRedis(stack, server, distance);
  const pair = { ours: tickguardLock(redisStore(client)), peer: redisSemaphoreLock(client), distance };
  await warmUp(pair);
  return [await compare("Redis, redis-semaphore", pair, 1), await compare("Redis, redis-semaphore", pair, 5)];
}

async function onPostgres(): Promise<Cell[]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await postgres.start(), ({ stop }) => stop());
  const distance = { addedMs: 0 };
  const { port } = stack.adopt(await startDelayingProxy(server.port, distance), ({ stop }) => stop());
  const address = { port, detail: server.detail };
  const { store } = stack.adopt(await postgres.connect(address), async ({ close }) => void (await close()));
  const pool = stack.adopt(await postgresPoolAt(address), (each) => each.end());
  return await compare(
    "PostgreSQL, advisory lock",
    { ours: tickguardLock(store), peer: advisoryLock(pool), distance },
    5,
  );
}

export async function locks(): Promise<string> {
  const head = ["Store and peer", "ms away", "Peer, ms", "New name ÷ peer", "Used name ÷ peer"];
  return table(head, [...(await onRedis()), await onPostgres()]);
}

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { redis } from "../../harness/processes/backends.ts";
import { postgres } from "../../harness/processes/sql-backends.ts";
import { memoryStore, type Store } from "../../src/index.ts";
import { HOUR } from "../../src/options/duration.ts";
import { redisStore } from "../../src/stores/redis.ts";
import { distantRedis } from "../distant-redis.ts";
import { advisoryLock, redisSemaphoreLock, tickguardLock, type WithLock } from "../lock-peers.ts";
import { heapBytes, interleave, median, noWork, repeat, startDelayingProxy } from "../measure.ts";
import { postgresPoolAt } from "../peers.ts";
import { type Cell, table } from "../report.ts";

// A process that takes locks all day runs compiled code.
const WARM_UP_LOCKS = 3000;
const SAMPLES = { rounds: 150, warmUp: 10 };
const WAITING_FOR_STORE = 50_000;
const WAITING_FOR_LOCK = 2000;
const SETTLE_MS = 500;

interface Pair {
  store: Store;
  ours: WithLock;
  peer: WithLock;
  distance: { addedMs: number };
}

/** What any lock on this store must do: two swaps of a row, with no rules, lease or time limit. */
function twoSwaps(store: Store): () => Promise<void> {
  const key = randomUUID();
  let rev: string | undefined;
  return () =>
    repeat(2, async (at) => {
      const next = { rev: `${at}`, state: "", deleteAt: Date.now() + HOUR };
      rev = (await store.swap(key, rev, next)).row?.rev;
      if (rev !== next.rev) throw new Error("A bare swap was refused.");
    });
}

async function compare(label: string, { store, ours, peer, distance }: Pair, addedMs: number): Promise<Cell[]> {
  distance.addedMs = addedMs;
  const takes = [
    () => peer("peer", noWork),
    () => ours(randomUUID(), noWork),
    () => ours("used", noWork),
    twoSwaps(store),
  ];
  const [theirs = NaN, ...others] = (await interleave(takes, SAMPLES)).map(median);
  return [label, addedMs, theirs.toFixed(2), ...others.map((ms) => (ms / theirs).toFixed(2))];
}

async function warmUp({ ours, peer }: Pair): Promise<void> {
  // One at a time, since calls that come together go in batches, which is other code.
  for (const withLock of [ours, peer]) await repeat(WARM_UP_LOCKS, () => withLock(randomUUID(), noWork));
}

async function onRedis(): Promise<Cell[][]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await redis.start(), ({ stop }) => stop());
  const distance = { addedMs: 0, trips: 0 };
  const client = await distantRedis(stack, server, distance);
  const store = redisStore(client);
  const pair = { store, ours: tickguardLock(store), peer: redisSemaphoreLock(client), distance };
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
  const pair = { store, ours: tickguardLock(store), peer: advisoryLock(pool), distance };
  await warmUp(pair);
  return await compare("PostgreSQL, advisory lock", pair, 5);
}

/** The heap that each call takes while it waits. `unblock` lets them all go on. */
async function heapKbEach(calls: number, call: (at: number) => Promise<unknown>, unblock: () => unknown) {
  const before = await heapBytes();
  const waiting = Array.from({ length: calls }, (_, at) => call(at));
  await sleep(SETTLE_MS);
  const bytes = (await heapBytes()) - before;
  await unblock();
  await Promise.all(waiting);
  return (bytes / calls / 1024).toFixed(1);
}

async function behindSlowStore(): Promise<Cell[]> {
  const rows = memoryStore();
  const answer = Promise.withResolvers<void>();
  const withLock = tickguardLock({ ...rows, read: (key) => answer.promise.then(() => rows.read(key)) });
  const call = (at: number) => withLock(`order:${at}`, noWork);
  return ["a slow store", WAITING_FOR_STORE, await heapKbEach(WAITING_FOR_STORE, call, answer.resolve)];
}

async function behindHolder(): Promise<Cell[]> {
  const withLock = tickguardLock(memoryStore());
  const end = Promise.withResolvers<void>();
  const call = () => withLock("busy", () => end.promise);
  return ["a busy lock", WAITING_FOR_LOCK, await heapKbEach(WAITING_FOR_LOCK, call, end.resolve)];
}

export async function locks(): Promise<string> {
  const head = [
    "Store and peer",
    "ms away",
    "Peer, ms",
    "New name ÷ peer",
    "Used name ÷ peer",
    "Two swaps alone ÷ peer",
  ];
  const free = table(head, [...(await onRedis()), await onPostgres()]);
  const heap = table(["Waiting for", "Calls", "Heap KB a call"], [await behindSlowStore(), await behindHolder()]);
  return `${free}\n\n${heap}`;
}

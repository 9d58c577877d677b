import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "../../harness/processes/backend.ts";
import { redis } from "../../harness/processes/backends.ts";
import { redisStore } from "../../src/stores/redis.ts";
import { distantRedis } from "../distant-redis.ts";
import { redisSemaphoreLock, tickguardLock, type WithLock } from "../lock-peers.ts";
import { interleave, median } from "../measure.ts";
import { type Cell, table } from "../report.ts";

const WAITERS = 100;
const HOLD_MS = 5;

interface Crowd {
  label: string;
  clients: number;
  addedMs: number;
  permits?: number;
  fair?: boolean;
  rounds: number;
}

// The quick ones come first, and warm the code up for the slow ones.
const CROWDS: Crowd[] = [
  { label: "mutex", clients: 100, addedMs: 1, rounds: 5 },
  { label: "`fair`", clients: 100, addedMs: 1, fair: true, rounds: 3 },
  { label: "10 permits", clients: 4, addedMs: 20, permits: 10, rounds: 9 },
  { label: "mutex", clients: 4, addedMs: 20, rounds: 3 },
  { label: "`fair`", clients: 4, addedMs: 20, fair: true, rounds: 1 },
  { label: "mutex", clients: 100, addedMs: 20, rounds: 1 },
  { label: "`fair`", clients: 100, addedMs: 20, fair: true, rounds: 1 },
];

/** All the waiters come at once, spread evenly over the clients. */
async function drain(clients: WithLock[], permits: number): Promise<void> {
  const name = randomUUID();
  let inside = 0;
  async function work(): Promise<void> {
    if (++inside > permits) throw new Error(`${inside} callers held a lock of ${permits} permits.`);
    await sleep(HOLD_MS);
    inside--;
  }
  await Promise.all(Array.from({ length: WAITERS }, (_, at) => clients[at % clients.length]?.(name, work)));
}

async function compare(server: Server, crowd: Crowd): Promise<Cell[]> {
  const { label, addedMs, permits = 1, fair = false, rounds } = crowd;
  await using stack = new AsyncDisposableStack();
  const distance = { addedMs, trips: 0 };
  const clients = await Promise.all(Array.from({ length: crowd.clients }, () => distantRedis(stack, server, distance)));
  const sides = [
    clients.map((client) => tickguardLock(redisStore(client), { permits, fair })),
    clients.map((client) => redisSemaphoreLock(client, permits)),
  ].map((locks) => ({ locks, trips: [] as number[] }));

  const works = sides.map(({ locks, trips }) => async () => {
    distance.trips = 0;
    await drain(locks, permits);
    trips.push(distance.trips / WAITERS);
  });
  const [ours = NaN, peer = NaN] = (await interleave(works, { rounds, warmUp: 0 })).map(median);
  const rate = Math.round((1000 * WAITERS) / ours);
  const requests = sides.map(({ trips }) => median(trips).toFixed(1)).join(" : ");
  return [label, crowd.clients, addedMs, rate, (peer / ours).toFixed(2), requests];
}

export async function contention(): Promise<string> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await redis.start(), ({ stop }) => stop());
  const rows: Cell[][] = [];
  for (const crowd of CROWDS) rows.push(await compare(server, crowd));
  return table(["Lock", "Clients", "ms away", "Holders a second", "÷ peer", "Requests a holder, ours : peer's"], rows);
}

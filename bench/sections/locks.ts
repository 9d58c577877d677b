import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "../../harness/processes/backend.ts";
import { ioredisAt, redis } from "../../harness/processes/backends.ts";
import { deliverThrough } from "../../harness/processes/subject.ts";
import { redisStore } from "../../src/stores/redis.ts";
import { type Locker, lockers } from "../lock-peers.ts";
import { expectReport, FULL_HISTORY_RUNS, interleave, median, noWork, repeat, ticker } from "../measure.ts";
import { METERS } from "../meters.ts";
import { against, type Cell, table } from "../report.ts";

const ADDED_MS = 1;
const HOLD_MS = 5;
const SAMPLES = { rounds: 100, warmUp: 30 };

interface Crowd {
  waiters: number;
  clients: number;
  /** The round with the median time to drain is shown. */
  rounds: number;
}

const CROWDS: Crowd[] = [
  { waiters: 10, clients: 1, rounds: 3 },
  { waiters: 10, clients: 10, rounds: 3 },
  { waiters: 100, clients: 1, rounds: 1 },
  { waiters: 100, clients: 4, rounds: 1 },
  { waiters: 100, clients: 100, rounds: 1 },
];

/** Counts and delays each request. A proxy could not tell apart those that share a connection. */
async function distantClient(stack: AsyncDisposableStack, server: Server, tally: { trips: number }) {
  const client = stack.adopt(await ioredisAt(server), (each) => each.disconnect());
  await client.ping();
  const send = client.sendCommand.bind(client);
  client.sendCommand = (command, stream) => {
    tally.trips++;
    setTimeout(send, ADDED_MS, command, stream);
    return command.promise;
  };
  return client;
}

async function free(server: Server): Promise<string> {
  await using stack = new AsyncDisposableStack();
  const tally = { trips: 0 };
  const client = await distantClient(stack, server, tally);
  async function costOf(work: () => Promise<unknown>) {
    tally.trips = 0;
    const billed = await METERS.Redis?.(server, work, []);
    return { trips: tally.trips, billed };
  }

  const deliver = deliverThrough(redisStore(client), { name: "job", leaseMs: 600_000 });
  const nextTick = ticker();
  const run = () => expectReport("confirmed", deliver(nextTick(), noWork));
  await repeat(FULL_HISTORY_RUNS, run);
  const job = await costOf(run);

  const takes = lockers.map(({ library, connect }) => {
    const withLock = connect(client);
    return () => withLock(library, noWork);
  });
  const samples = await interleave(takes, SAMPLES);
  const rows: Cell[][] = [];
  for (const [at, take] of takes.entries()) {
    const library = lockers[at]?.library ?? "";
    const { trips, billed } = await costOf(take);
    const target = library.startsWith("tickguard") ? against(`a job's ${job.trips}`, trips <= job.trips) : "";
    rows.push([library, median(samples[at] ?? []).toFixed(1), `${trips} (${billed})`, target]);
  }
  return table(["A free lock and its release", "Median ms", "Round trips", "Target"], rows);
}

async function drain(server: Server, { library, connect }: Locker, { waiters, clients }: Crowd) {
  await using stack = new AsyncDisposableStack();
  const tally = { trips: 0 };
  const callers = await Promise.all(
    Array.from({ length: clients }, async () => connect(await distantClient(stack, server, tally))),
  );
  const name = randomUUID();
  const waits: number[] = [];
  let counter = 0;
  const startedAt = performance.now();
  async function work(): Promise<void> {
    waits.push(performance.now() - startedAt);
    const read = counter;
    await sleep(HOLD_MS);
    counter = read + 1;
  }
  await Promise.all(Array.from({ length: waiters }, (_, at) => callers[at % clients]?.(name, work)));
  const drainMs = performance.now() - startedAt;
  if (counter !== waiters) throw new Error(`Under ${library}, ${waiters} waiters counted to ${counter}.`);
  return { drainMs, waits, trips: tally.trips };
}

async function crowdRow(server: Server, locker: Locker, crowd: Crowd): Promise<Cell[]> {
  const { waiters, clients, rounds } = crowd;
  const results: Awaited<ReturnType<typeof drain>>[] = [];
  await repeat(rounds, async () => results.push(await drain(server, locker, crowd)));
  const middle = median(results.map(({ drainMs }) => drainMs));
  const { waits = [], trips = NaN } = results.find(({ drainMs }) => drainMs === middle) ?? {};
  const times = [middle, median(waits), Math.max(...waits)].map(Math.round);
  return [waiters, clients, locker.library, ...times, (trips / waiters).toFixed(1)];
}

async function crowded(server: Server): Promise<string> {
  const cases = CROWDS.flatMap((crowd) => lockers.map((locker) => ({ crowd, locker })));
  const rows: Cell[][] = [];
  const sleepy: (() => Promise<void>)[] = [];
  for (const [at, { crowd, locker }] of cases.entries()) {
    const measure = async (): Promise<void> => {
      rows[at] = await crowdRow(server, locker, crowd);
    };
    if (locker.isSleepy) sleepy.push(measure);
    else await measure();
  }
  await Promise.all(sleepy.map((measure) => measure()));
  return table(
    ["Waiters", "Clients", "Library", "Drained in ms", "Median wait", "Worst wait", "Round trips a grant"],
    rows,
  );
}

export async function locks(): Promise<string> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await redis.start(), ({ stop }) => stop());
  return `${await free(server)}\n\n${await crowded(server)}`;
}

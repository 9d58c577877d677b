import type { Backend, Connection } from "../../harness/processes/backend.ts";
import { backends } from "../../harness/processes/backends.ts";
import { deliverThrough } from "../../harness/processes/subject.ts";
import { startTcpProxy } from "../../harness/proxies/tcp-proxy.ts";
import { jobFor, subjectsOn } from "../field.ts";
import { expectReport, FULL_HISTORY_RUNS, interleave, median, noWork, quantile, repeat, ticker } from "../measure.ts";
import { lockPlusPowertools } from "../peers.ts";
import { against, type Cell, table } from "../report.ts";

const ADDED_MS = 5;
const SAMPLES = { rounds: 200, warmUp: 60 };
const FLOOR_TARGET = 1.1;
const PEER_TARGET = 0.85;

const neverSet = new Int32Array(new SharedArrayBuffer(4));

// A timer fires on whole milliseconds, which would hide or inflate what is being measured. Only one request is in flight.
function delay(): undefined {
  Atomics.wait(neverSet, 0, 0, ADDED_MS);
}

/** A read and two conditional writes, of the very states that a run writes. */
async function bareRun({ store, bareRow }: Connection): Promise<() => Promise<void>> {
  if (!bareRow) throw new Error("A store with a network needs a bareRow.");
  const states: string[] = [];
  const swap: typeof store.swap = (key, rev, next, call) => {
    states.push(next.state);
    return store.swap(key, rev, next, call);
  };
  const deliver = deliverThrough({ ...store, swap }, { name: "specimen", leaseMs: 600_000 });
  const nextTick = ticker();
  await repeat(FULL_HISTORY_RUNS, () => expectReport("confirmed", deliver(nextTick(), noWork)));

  await bareRow.create("");
  let version = 0;
  return async () => {
    await bareRow.read();
    for (const state of states.slice(-2))
      if (!(await bareRow.write(version++, state))) throw new Error("A bare write was refused.");
  };
}

async function rowsFor(backend: Backend): Promise<Cell[][]> {
  console.error(`Timing ${backend.name}`);
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await backend.start(), ({ stop }) => stop());
  const proxy = stack.adopt(await startTcpProxy(server.port, delay), ({ stop }) => stop());
  const address = { port: proxy.port, detail: server.detail };
  const connection = await backend.connect(address);
  stack.defer(async () => void (await connection.close()));
  const floors = [() => repeat(3, connection.ping), await bareRun(connection)];

  const subjects = subjectsOn(backend);
  const runs = [];
  for (const subject of subjects) {
    await subject.prepare?.(server);
    const { deliver, close } = await subject.connect(address, jobFor(subject));
    stack.defer(async () => void (await close()));
    const nextTick = ticker();
    runs.push(() => expectReport("confirmed", deliver(nextTick(), noWork)));
  }

  const [floor = [], likeFloor = [], ...samples] = await interleave([...floors, ...runs], SAMPLES);
  const ours = median(samples[0] ?? []);
  const row = (label: string, times: number[]): Cell[] => [
    backend.name,
    label,
    median(times).toFixed(1),
    quantile(times, 0.95).toFixed(1),
    (ours / median(times)).toFixed(2),
  ];
  const target = (limit: number, times: number[]): string => against(limit.toFixed(2), ours / median(times) <= limit);
  return [
    [...row("three bare round trips", floor), target(FLOOR_TARGET, floor)],
    [...row("a bare read and two bare writes", likeFloor), ""],
    ...samples.map((times, at) => [
      ...row(subjects[at]?.library ?? "", times),
      subjects[at] === lockPlusPowertools ? target(PEER_TARGET, times) : "",
    ]),
  ];
}

export async function latency(): Promise<string> {
  const rows: Cell[][] = [];
  for (const backend of backends) if (backend.protocol !== "file") rows.push(...(await rowsFor(backend)));
  return table(["Store", "A run of", "Median ms", "95th percentile", "tickguard ÷ this", "Target"], rows);
}

import type { Backend, Connection } from "../../harness/processes/backend.ts";
import { backends } from "../../harness/processes/backends.ts";
import { deliverThrough } from "../../harness/processes/subject.ts";
import { jobFor, subjectsOn } from "../field.ts";
import {
  expectReport,
  FULL_HISTORY_RUNS,
  interleave,
  median,
  noWork,
  repeat,
  startDelayingProxy,
  ticker,
} from "../measure.ts";
import { type Cell, table } from "../report.ts";

const ADDED_MS = 5;
// With no delay, so that they are quick. A process that runs jobs all day runs compiled code.
const WARM_UP_RUNS = 300;
const SAMPLES = { rounds: 100, warmUp: 5 };

/** Two conditional writes, of the very states that a run writes. */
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
    for (const state of states.slice(-2))
      if (!(await bareRow.write(version++, state))) throw new Error("A bare write was refused.");
  };
}

async function rowFor(backend: Backend): Promise<Cell[]> {
  console.error(`Timing ${backend.name}`);
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await backend.start(), ({ stop }) => stop());
  const distance = { addedMs: 0 };
  const proxy = stack.adopt(await startDelayingProxy(server.port, distance), ({ stop }) => stop());
  const address = { port: proxy.port, detail: server.detail };
  const connection = await backend.connect(address);
  stack.defer(async () => void (await connection.close()));

  const subjects = subjectsOn(backend);
  const runs = [await bareRun(connection)];
  for (const subject of subjects) {
    await subject.prepare?.(server);
    const { deliver, close } = await subject.connect(address, jobFor(subject));
    stack.defer(async () => void (await close()));
    const nextTick = ticker();
    runs.push(() => expectReport("confirmed", deliver(nextTick(), noWork)));
  }

  await interleave(runs, { rounds: 0, warmUp: WARM_UP_RUNS });
  distance.addedMs = ADDED_MS;
  const [bare = NaN, ours = NaN, ...others] = (await interleave(runs, SAMPLES)).map(median);
  const ratioTo = (ms: number): string => (ours / ms).toFixed(2);
  const peers = others.map((ms, at) => `${subjects[at + 1]?.library} ${ratioTo(ms)}`);
  return [backend.name, ours.toFixed(1), ratioTo(bare), peers.join(", ")];
}

export async function latency({ store }: { store: string | undefined }): Promise<string> {
  const rows: Cell[][] = [];
  const isChosen = ({ name }: Backend): boolean => !store || name.toLowerCase() === store.trim().toLowerCase();
  const distant = backends.filter(({ protocol }) => protocol !== "file");
  if (!distant.some(isChosen)) throw new Error(`--store takes one of ${distant.map(({ name }) => name).join(", ")}.`);
  for (const backend of distant.filter(isChosen)) rows.push(await rowFor(backend));
  return table(["Store", "A warm run, ms", "÷ two bare writes", "÷ each peer"], rows);
}

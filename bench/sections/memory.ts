import { setFlagsFromString } from "node:v8";
import { createGuard, memoryStore, type Store } from "../../dist/index.js";
import { createLocks } from "../../dist/locks/index.js";
import { expectReport, FIRST_TICK, heapBytes, noWork, repeat } from "../measure.ts";
import { type Cell, table } from "../report.ts";

const COUNTS = [10_000, 100_000, 1_000_000];
const BATCH = 1000;

type Call = (name: string) => Promise<unknown>;

/** The heap's growth after so many calls, each with a name of its own. */
async function growthKb(open: (store: Store) => Call, names: number): Promise<Cell[]> {
  // The rows are dropped after each batch, since they are the server's memory and not the library's.
  let rows = memoryStore();
  const call = open({
    read: (key) => rows.read(key),
    swap: (key, rev, next) => rows.swap(key, rev, next),
    list: (prefix) => rows.list(prefix),
  });
  const before = await heapBytes();
  const grown: Cell[] = [];
  for (let done = BATCH; done <= names; done += BATCH) {
    await repeat(BATCH, (at) => call(`order:${done + at}`));
    rows = memoryStore();
    if (COUNTS.includes(done)) grown.push(Math.round(((await heapBytes()) - before) / 1024));
  }
  // Keeps what the library remembers alive until here.
  await call("last");
  return grown;
}

function takeLocks(store: Store): Call {
  const locks = createLocks({ store });
  return (name) => locks.withLock(name, noWork);
}

function runJobs(store: Store): Call {
  const guard = createGuard({ store });
  const statusOf = async (name: string) => (await guard.run({ name, tick: FIRST_TICK }, noWork)).status;
  return (name) => expectReport("ran", statusOf(name));
}

export async function memory(): Promise<string> {
  // Or the engine would free the code of idle modules meanwhile, which could hide a growth of megabytes.
  setFlagsFromString("--no-flush-bytecode");
  return table(
    ["Heap KB, after", ...COUNTS.map((count) => count.toLocaleString("en"))],
    [
      ["lock names", ...(await growthKb(takeLocks, 1_000_000))],
      ["job names", ...(await growthKb(runJobs, 100_000)), ""],
    ],
  );
}

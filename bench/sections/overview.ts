import { adminHandler } from "../../dist/admin/index.js";
import { createGuard, type Store } from "../../dist/index.js";
import { leaveFreedLocks } from "../../harness/freed-locks.ts";
import type { Backend } from "../../harness/processes/backend.ts";
import { redis } from "../../harness/processes/backends.ts";
import { postgres } from "../../harness/processes/sql-backends.ts";
import { noWork } from "../measure.ts";
import { type Cell, table } from "../report.ts";

const FREED_LOCKS = [0, 6000, 60_000];

/** The most store calls that the overview or `/health` makes. */
async function callsOn(store: Store): Promise<number> {
  let calls = 0;
  function counted<T>(call: T): T {
    calls++;
    return call;
  }
  const handler = adminHandler({
    store: {
      read: (...args) => counted(store.read(...args)),
      swap: (...args) => counted(store.swap(...args)),
      list: (...args) => counted(store.list(...args)),
    },
    authorize: () => "read",
  });
  let most = 0;
  for (const path of ["/", "/health"]) {
    calls = 0;
    const answer = await (await handler(new Request(`http://localhost${path}`))).text();
    if (!answer.includes("The job is healthy.")) throw new Error(`${path} did not find the job healthy.`);
    most = Math.max(most, calls);
  }
  return most;
}

async function rowOf(backend: Backend): Promise<Cell[]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await backend.start(), ({ stop }) => stop());
  const { store } = stack.adopt(await backend.connect(server), async ({ close }) => void (await close()));
  await createGuard({ store }).run({ name: "billing" }, noWork);
  const cells: Cell[] = [backend.name];
  let left = 0;
  for (const freed of FREED_LOCKS) {
    if (freed > left) await leaveFreedLocks(store, left, freed);
    left = freed;
    cells.push(await callsOn(store));
  }
  return cells;
}

export async function overview(): Promise<string> {
  const head = FREED_LOCKS.map((freed) => `${freed.toLocaleString("en")} freed locks`);
  return table(["Store calls", ...head], [await rowOf(postgres), await rowOf(redis)]);
}

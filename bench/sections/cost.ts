import { type Backend, startProxy } from "../../harness/processes/backend.ts";
import { backends } from "../../harness/processes/backends.ts";
import type { Seen } from "../../harness/proxies/fault-proxy.ts";
import { startWorker } from "../../harness/servers/workerd.ts";
import { jobFor, subjectsOn } from "../field.ts";
import { expectReport, FULL_HISTORY_RUNS, noWork, repeat, ticker } from "../measure.ts";
import type { Usage } from "../metered-worker.ts";
import { counted, METERS } from "../meters.ts";
import { against, type Cell, table } from "../report.ts";

interface Cost {
  trips: number;
  billed: string;
}

function row(store: string, library: string, run: Cost, skip: Cost, duplicate?: Cost): Cell[] {
  const show = ({ trips, billed }: Cost): string => (billed ? `${trips} (${billed})` : String(trips));
  const isMet = run.trips <= 3 && skip.trips <= 1 && duplicate?.trips === 1;
  const target = library === "tickguard" ? against("3, 1", isMet) : "";
  return [store, library, show(run), show(skip), duplicate ? show(duplicate) : "runs again", target];
}

async function rowsFor(backend: Backend): Promise<Cell[][]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.adopt(await backend.start(), ({ stop }) => stop());
  let trips = 0;
  const requests: Seen[] = [];
  const proxy = await startProxy(backend, server, (request) => {
    trips++;
    if (request) requests.push(request);
    return undefined;
  });
  stack.defer(proxy.stop);

  async function costOf(work: () => Promise<unknown>): Promise<Cost> {
    trips = requests.length = 0;
    const meter = METERS[backend.name] ?? (() => work().then(() => ""));
    const billed = await meter(server, work, requests);
    return { trips, billed };
  }

  const rows: Cell[][] = [];
  for (const subject of subjectsOn(backend)) {
    await subject.prepare?.(server);
    const { deliver, close } = await subject.connect({ port: proxy.port, detail: server.detail }, jobFor(subject));
    stack.defer(async () => void (await close()));
    const nextTick = ticker();
    const run = () => expectReport("confirmed", deliver(nextTick(), noWork));
    await repeat(FULL_HISTORY_RUNS, run);

    const tick = nextTick();
    let skip: Cost = { trips: NaN, billed: "" };
    await deliver(tick, async () => {
      skip = await costOf(() => expectReport("skipped", deliver(tick, noWork)));
    });
    let ranAgain = false;
    const duplicate = await costOf(async () => {
      ranAgain = (await deliver(tick, noWork)) !== "skipped";
    });
    rows.push(row(backend.name, subject.library, await costOf(run), skip, ranAgain ? undefined : duplicate));
  }
  return rows;
}

async function workerdRow(store: "Durable Objects" | "D1"): Promise<Cell[]> {
  const worker = await startWorker(new URL("../metered-worker.ts", import.meta.url), {
    durableObjects: { TICKGUARD: { className: "MeteredObject", useSQLite: true } },
    d1Databases: ["DB"],
  });
  async function costOf(wanted: string, tick: number, isDuringRun = false): Promise<Cost> {
    const usage = worker.call<Usage>("", { store, tick, isDuringRun });
    await expectReport(
      wanted,
      usage.then(({ report }) => report),
    );
    const { requests, reads, writes } = await usage;
    return {
      trips: requests,
      billed: counted({ ...(store === "D1" ? { "row read": reads } : { request: requests }), "row written": writes }),
    };
  }
  try {
    const nextTick = ticker();
    await repeat(FULL_HISTORY_RUNS, () => costOf("confirmed", nextTick()));
    const tick = nextTick();
    const run = await costOf("confirmed", tick);
    const duplicate = await costOf("skipped", tick);
    return row(store, "tickguard", run, await costOf("skipped", nextTick(), true), duplicate);
  } finally {
    await worker.stop();
  }
}

export async function cost(): Promise<string> {
  const rows = [await workerdRow("Durable Objects"), await workerdRow("D1")];
  for (const backend of backends) if (backend.protocol !== "file") rows.push(...(await rowsFor(backend)));
  return table(["Store", "Library", "A run", "A skip while it runs", "A skip once it is done", "Target"], rows);
}

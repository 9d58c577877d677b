import { type Backend, startProxy } from "../../harness/processes/backend.ts";
import { backends } from "../../harness/processes/backends.ts";
import { deliverThrough } from "../../harness/processes/subject.ts";
import type { Seen } from "../../harness/proxies/fault-proxy.ts";
import { startWorker } from "../../harness/servers/workerd.ts";
import { jobFor, subjectsOn } from "../field.ts";
import { expectReport, FULL_HISTORY_RUNS, noWork, repeat, ticker } from "../measure.ts";
import type { Usage } from "../metered-worker.ts";
import { counted, METERS } from "../meters.ts";
import { type Cell, mergeAlike, table } from "../report.ts";

interface Cost {
  trips: number;
  billed: string;
}

const show = ({ trips, billed }: Cost): string => (billed ? `${trips} (${billed})` : String(trips));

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
    const meter = METERS[backend.name] ?? (() => work().then(() => ({})));
    const billed = counted(await meter(server, work, requests));
    return { trips, billed };
  }

  const rows: Cell[][] = [];
  const address = { port: proxy.port, detail: server.detail };
  for (const subject of subjectsOn(backend)) {
    await subject.prepare?.(server);
    const { deliver, close } = await subject.connect(address, jobFor(subject));
    stack.defer(async () => void (await close()));
    const nextTick = ticker();
    const run = () => expectReport("confirmed", deliver(nextTick(), noWork));
    await repeat(FULL_HISTORY_RUNS, run);

    const tick = nextTick();
    let skip: Cost = { trips: NaN, billed: "" };
    await deliver(tick, async () => {
      const duplicate = () => expectReport("skipped", deliver(tick, noWork));
      // The first may have to open a second connection.
      await duplicate();
      skip = await costOf(duplicate);
    });
    const warm = await costOf(run);
    if (subject.library !== "tickguard") {
      rows.push([`${subject.library} on ${backend.name}`, show(warm), warm.trips, show(skip)]);
      continue;
    }

    // Rows are remembered for each store object, so a copy is cold while its connections are open.
    const { store } = stack.adopt(await backend.connect(address), async ({ close }) => void (await close()));
    const runCold = () => expectReport("confirmed", deliverThrough({ ...store }, jobFor(subject))(nextTick(), noWork));
    await runCold();
    rows.push([backend.name, show(warm), (await costOf(runCold)).trips, show(skip)]);
  }
  return rows;
}

async function workerdRow(store: "Durable Objects" | "D1"): Promise<Cell[]> {
  const worker = await startWorker(new URL("../metered-worker.ts", import.meta.url), {
    durableObjects: { TICKGUARD: { className: "MeteredObject", useSQLite: true } },
    d1Databases: ["DB"],
  });
  async function costOf(wanted: string, tick: number, isCold = false): Promise<Cost> {
    const usage = worker.call<Usage>("", { store, tick, isCold });
    await expectReport(
      wanted,
      usage.then(({ report }) => report),
    );
    const { requests, reads, writes } = await usage;
    return {
      trips: requests,
      billed: counted({ "row read": reads, "row written": writes }),
    };
  }
  try {
    const nextTick = ticker();
    await repeat(FULL_HISTORY_RUNS, () => costOf("confirmed", nextTick()));
    const tick = nextTick();
    const run = await costOf("confirmed", tick);
    const skip = await costOf("skipped", tick);
    const cold = await costOf("confirmed", nextTick(), true);
    return [store, show(run), cold.trips, show(skip)];
  } finally {
    await worker.stop();
  }
}

export async function cost(): Promise<string> {
  const rows = [await workerdRow("Durable Objects"), await workerdRow("D1")];
  for (const backend of backends) if (backend.protocol !== "file") rows.push(...(await rowsFor(backend)));
  return table(["Store", "A warm run", "A cold run", "A skip"], mergeAlike(rows));
}

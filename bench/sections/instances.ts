import { createGuard, memoryStore, type Store } from "../../dist/index.js";
import { noWork, repeat, ticker } from "../measure.ts";
import { type Cell, table } from "../report.ts";

const INSTANCES = 3;
const TICKS = 3000;

type Deliver = () => Promise<unknown>;

async function inOrder(deliveries: Deliver[]): Promise<void> {
  for (const deliver of deliveries) await deliver();
}

const startingAt = (first: number, all: Deliver[]): Deliver[] => [...all.slice(first), ...all.slice(0, first)];

const ARRIVALS: Record<string, (deliveries: Deliver[], at: number) => Promise<unknown>> = {
  "At once": (deliveries, at) => Promise.all(startingAt(at % INSTANCES, deliveries).map((deliver) => deliver())),
  "Any one first": (deliveries) => inOrder(startingAt(Math.floor(Math.random() * INSTANCES), deliveries)),
  "One first, 19 times in 20": (deliveries, at) => inOrder(startingAt(at % 20 === 0 ? 1 : 0, deliveries)),
};

/** A swap that loses is counted, since DynamoDB bills it. */
async function writesATick(arrive: (typeof ARRIVALS)[string], isWarm: boolean): Promise<string> {
  const rows = memoryStore();
  let writes = 0;
  const swap: Store["swap"] = (key, rev, next) => {
    writes++;
    return rows.swap(key, rev, next);
  };
  const stores = Array.from({ length: INSTANCES }, () => ({ ...rows, swap }));
  const nextTick = ticker();
  await repeat(TICKS, (at) => {
    const tick = nextTick();
    // Rows are remembered for each store object, so a copy always reads first.
    const guards = stores.map((store) => createGuard({ store: isWarm ? store : { ...store } }));
    const deliveries = guards.map((guard) => () => guard.run({ name: "job", tick }, noWork));
    return arrive(deliveries, at);
  });
  return (writes / TICKS).toFixed(2);
}

export async function instances(): Promise<string> {
  const rows: Cell[][] = [];
  for (const [label, arrive] of Object.entries(ARRIVALS)) {
    rows.push([label, await writesATick(arrive, true), await writesATick(arrive, false)]);
  }
  return table(["Arrival", "Warm", "Cold"], rows);
}

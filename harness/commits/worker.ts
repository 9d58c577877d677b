// One of the processes that race to write the invoices. It ends once all are written.

import { once } from "node:events";
import { createGuard } from "../../src/index.ts";
import type { Address } from "../processes/backend.ts";
import { JOBS, type JobName, type Stage } from "./jobs.ts";
import { shops } from "./shops.ts";

export interface Setup {
  shop: string;
  address: Address;
  job: JobName;
  count: number;
  from: number;
  leaseMs: number;
}

export interface Reached {
  stage: Stage;
  number: number;
}

async function reach(stage: Stage, number: number): Promise<void> {
  process.send?.({ stage, number } satisfies Reached);
  await once(process, "message");
}

process.on("disconnect", () => process.exit(1));
const { shop, address, job, count, from, leaseMs }: Setup = JSON.parse(process.argv[2] ?? "");
const till = await shops.find(({ backend }) => backend.name === shop)?.open(address);
if (!till) throw new Error(`There is no shop on ${shop}.`);
const guard = createGuard({ store: till.store, lockAtMostFor: leaseMs, storeTimeout: leaseMs });
await JOBS[job]({ guard, till, count, from, reach });
process.exit(0);

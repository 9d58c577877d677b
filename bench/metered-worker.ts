import { deliverThrough } from "../harness/processes/subject.ts";
import type { Store } from "../src/index.ts";
import { createTableSql, d1Store } from "../src/stores/d1.ts";
import { durableObjectStore, type LeaseNamespace, LeaseObject } from "../src/stores/durable-object/index.ts";
import { dailyJobs } from "./idle-jobs.ts";

export interface Usage {
  report: string;
  requests: number;
  reads: number;
  writes: number;
}

// Locally a Worker and its objects share one isolate, so both see this.
const usage = { requests: 0, reads: 0, writes: 0 };

function countCalls<T extends object>(target: T, method: keyof T, unit: keyof typeof usage): void {
  const original = (target[method] as (...args: unknown[]) => unknown).bind(target);
  Object.defineProperty(target, method, {
    value(...args: unknown[]) {
      usage[unit]++;
      return original(...args);
    },
  });
}

export class MeteredObject extends LeaseObject {
  constructor(ctx: DurableObjectState, env: unknown) {
    super(ctx, env);
    countCalls(ctx.storage.kv, "put", "writes");
    countCalls(ctx.storage, "setAlarm", "writes");
  }
}

interface Env {
  TICKGUARD: LeaseNamespace;
  DB: D1Database;
}

function meteredObjects({ TICKGUARD }: Env): Store {
  const namespace = { idFromName: TICKGUARD.idFromName.bind(TICKGUARD), get: TICKGUARD.get.bind(TICKGUARD) };
  // The store takes a new stub for each call.
  countCalls(namespace, "get", "requests");
  return durableObjectStore(namespace);
}

async function meteredD1({ DB }: Env): Promise<Store> {
  await DB.exec(createTableSql());
  async function all(query: string, values: unknown[]): Promise<D1Result> {
    const result = await DB.prepare(query)
      .bind(...values)
      .all();
    usage.requests++;
    usage.reads += result.meta.rows_read;
    usage.writes += result.meta.rows_written;
    return result;
  }
  const prepare = (query: string) => ({ bind: (...values: unknown[]) => ({ all: () => all(query, values) }) });
  return d1Store({ prepare, batch: DB.batch } as D1Database);
}

async function wakeUp(env: Env): Promise<Response> {
  Object.assign(usage, { requests: 0, reads: 0, writes: 0 });
  const { runs } = await dailyJobs(1).runDue(meteredObjects(env));
  return Response.json({ report: runs.length > 0 ? "ran" : "idle", ...usage } satisfies Usage);
}

let kept: Store | undefined;

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    if (new URL(request.url).pathname === "/wake-up") return wakeUp(env);
    const { store, tick, isCold } = await request.json<{ store: string; tick: number; isCold: boolean }>();
    if (!kept || isCold) kept = store === "D1" ? await meteredD1(env) : meteredObjects(env);
    Object.assign(usage, { requests: 0, reads: 0, writes: 0 });
    const report = await deliverThrough(kept, { name: "job", leaseMs: 600_000 })(tick, async () => {});
    return Response.json({ report, ...usage } satisfies Usage);
  },
};

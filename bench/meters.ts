import type { Server } from "../harness/processes/backend.ts";
import { ioredisAt } from "../harness/processes/backends.ts";
import type { Seen } from "../harness/proxies/fault-proxy.ts";
import { itemBytes, WRITE_UNIT_BYTES } from "./item-size.ts";

/** Counts what a vendor would bill for the work, by unit. `requests` fills with its HTTP requests as it goes. */
type Meter = (server: Server, work: () => Promise<unknown>, requests: Seen[]) => Promise<Record<string, number>>;

export const counted = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([unit, count]) => `${count} ${count === 1 ? unit : unit.replace(/( written| read)?$/, "s$1")}`)
    .join(", ");

// Every item here is under the 4 KB of a read unit. A refused write is billed too.
const dynamoDb: Meter = async (_server, work, requests) => {
  await work();
  const units = { "read unit": 0, "write unit": 0 };
  for (const { headers, body } of requests) {
    const { Item, ConsistentRead } = JSON.parse(body);
    if (String(headers["x-amz-target"]).endsWith(".GetItem")) units["read unit"] += ConsistentRead ? 1 : 0.5;
    else units["write unit"] += Item ? Math.ceil(itemBytes(Item) / WRITE_UNIT_BYTES) : 1;
  }
  return units;
};

const redisCommands: Meter = async (server, work) => {
  const redis = await ioredisAt({ port: server.redisPort ?? server.port });
  await redis.config("RESETSTAT");
  await work();
  const stats = await redis.info("commandstats");
  redis.disconnect();
  const calls = [...stats.matchAll(/^cmdstat_(?!config)(\S+):calls=(\d+)/gm)];
  const sum = (isScript: boolean): number =>
    calls.reduce(
      (total, [, name = "", count]) => total + (name.startsWith("eval") === isScript ? Number(count) : 0),
      0,
    );
  return { script: sum(true), command: sum(false) };
};

/** By the store's name. A server that is rented by the hour has none. */
export const METERS: Record<string, Meter> = { DynamoDB: dynamoDb, Upstash: redisCommands, Redis: redisCommands };

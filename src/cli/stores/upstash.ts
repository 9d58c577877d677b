import { Redis } from "@upstash/redis";
import { ConfigError } from "../../options/errors.ts";
import { upstashStore } from "../../stores/upstash.ts";
import { unchecked } from "../finding.ts";
import { type Address, takeOptions } from "./address.ts";
import type { Connection, Context } from "./connection.ts";
import { keyUpkeep } from "./redis-keys.ts";

export async function connect(address: Address, { env }: Context): Promise<Connection> {
  takeOptions(address, []);
  const url = address.host ? `https://${address.host}` : env.UPSTASH_REDIS_REST_URL?.trim();
  const token = (address.password || env.UPSTASH_REDIS_REST_TOKEN)?.trim();
  if (!url || !/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new ConfigError("Write upstash://HOST, or set UPSTASH_REDIS_REST_URL to the database's https:// address.");
  }
  if (!token) throw new ConfigError("Upstash needs its token. Set UPSTASH_REDIS_REST_TOKEN.");
  // The core resends, and pipelining would turn the doctor's race into one request.
  const redis = new Redis({ url, token, retry: false, enableAutoPipelining: false, enableTelemetry: false });
  return {
    store: upstashStore(redis),
    grant: "Use the database's full token, not the read-only one.",
    ...keyUpkeep(redis),
    checkEviction: async () =>
      unchecked("Eviction is a setting of the Upstash account.", "See in the Upstash console that it is off."),
    close() {},
  };
}

import { ConfigError } from "../options/errors.ts";
import type { Store } from "../store/store.ts";
import { SHARED_KEY_PREFIX } from "../store/store.ts";
import { redisRows } from "./redis-rows.ts";
import { COMMANDS, type RedisCommands } from "./redis-script.ts";

/** A client or a cluster client, from `ioredis` or `redis`. */
export interface RedisClient {
  eval(...args: never): unknown;
  sendCommand(...args: never): unknown;
}

interface IoRedis {
  options: { host?: string; port?: number };
  eval(script: string, keyCount: number, ...keysAndArgs: string[]): Promise<unknown>;
  scan(cursor: string, ...options: (string | number)[]): Promise<[string, string[]]>;
  nodes?(role: "master"): IoRedis[];
}

interface NodeRedis {
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
  scan(cursor: string, options: { MATCH: string; COUNT: number }): Promise<{ cursor: unknown; keys: unknown[] }>;
  masters?: { address: string }[];
  nodeClient(node: { address: string }): NodeRedis | Promise<NodeRedis>;
}

interface Driver {
  eval: RedisCommands["eval"];
  /** One for a single server. In a cluster, each holds a share of the keys. */
  primaries(): { address: string; scan: RedisCommands["scan"] }[];
}

const ioRedis = (client: IoRedis): Driver => ({
  eval: (script, keys, args) => client.eval(script, keys.length, ...keys, ...args),
  primaries: () =>
    (client.nodes?.("master") ?? [client]).map((node) => ({
      address: `${node.options.host}:${node.options.port}`,
      scan: (cursor, match, count) => node.scan(cursor, "MATCH", match, "COUNT", count),
    })),
});

const nodeRedis = (client: NodeRedis): Driver => ({
  eval: (script, keys, args) => client.eval(script, { keys, arguments: args }),
  primaries: () =>
    (client.masters ?? [undefined]).map((master) => ({
      address: master?.address ?? "",
      async scan(cursor, MATCH, COUNT) {
        const page = await (master ? await client.nodeClient(master) : client).scan(cursor, { MATCH, COUNT });
        return [String(page.cursor), page.keys.map(String)];
      },
    })),
});

// MGET gives nil for a key of another type, where GET fails. One key a call suits a cluster.
const GET = "return redis.call('MGET', KEYS[1])[1]";

/** Scans one primary after another. The cursor is the server's own, then the primary's number. */
function scanAll(driver: Driver): RedisCommands["scan"] {
  let arrived: string | undefined;
  return async (cursor, match, count) => {
    // A client's keyPrefix applies to keys, but not to SCAN. The server says how a key arrives.
    arrived ??= String(await driver.eval("return KEYS[1]", [SHARED_KEY_PREFIX], []));
    const keyPrefix = arrived.slice(0, -SHARED_KEY_PREFIX.length);
    const primaries = driver.primaries().sort((a, b) => (a.address < b.address ? -1 : 1));
    const [from = "0", number = "0"] = cursor.split("@");
    const at = Number(number);
    const pattern = keyPrefix.replace(/[\\*?[\]]/g, "\\$&") + match;
    const [after, keys] = (await primaries[at]?.scan(from, pattern, count)) ?? ["0", []];
    const nextAt = after === "0" ? at + 1 : at;
    return [nextAt < primaries.length ? `${after}@${nextAt}` : "0", keys.map((key) => key.slice(keyPrefix.length))];
  };
}

/**
 * Keeps each row in one key of a Redis server or cluster. Set `maxmemory-policy` to `noeviction`.
 *
 * @example
 * import { Redis } from "ioredis";
 * import { redisStore } from "tickguard/redis";
 *
 * const store = redisStore(new Redis("redis://localhost:6379"));
 */
export function redisStore(client: RedisClient): Store {
  if (typeof client?.eval !== "function" || typeof client.sendCommand !== "function") {
    throw new ConfigError(
      'redisStore needs a client from "ioredis" or "redis". Await one that is a promise, and give an Upstash client to upstashStore.',
    );
  }
  const given: object = client;
  const driver = "defineCommand" in client ? ioRedis(given as IoRedis) : nodeRedis(given as NodeRedis);
  return redisRows({
    eval: driver.eval,
    scan: scanAll(driver),
    getMany: (keys) => Promise.all(keys.map(async (key) => String(await driver.eval(GET, [key], [])))),
    credentialsHint: `Check the user and password, and that the user may run ${COMMANDS}, on ${SHARED_KEY_PREFIX}* keys.`,
  });
}

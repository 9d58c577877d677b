import { ConfigError } from "../../options/errors.ts";
import { didYouMean } from "../text.ts";
import { type Address, parseAddress } from "./address.ts";
import { type Connection, type Context, needs } from "./connection.ts";

interface Connector {
  connect(address: Address, context: Context): Promise<Connection>;
}

// Each module imports its client, so it is loaded only when its store is asked for.
const etcd = () => import("./etcd.ts");
const mongoDb = () => import("./mongodb.ts").catch(needs("mongodb"));
const redis = () => import("./redis.ts");
const postgres = () => import("./postgres.ts");
const sqlite = () => import("./sqlite.ts").catch(needs("@libsql/client"));

const CONNECTORS = new Map<string, () => Promise<Connector>>([
  ["dynamodb", () => import("./dynamodb.ts").catch(needs("@aws-sdk/client-dynamodb"))],
  ["upstash", () => import("./upstash.ts").catch(needs("@upstash/redis"))],
  ["redis", redis],
  ["rediss", redis],
  ["postgres", postgres],
  ["postgresql", postgres],
  ["mysql", () => import("./mysql.ts").catch(needs("mysql2"))],
  ["sqlite", sqlite],
  ["file", sqlite],
  ["libsql", sqlite],
  ["mongodb", mongoDb],
  ["mongodb+srv", mongoDb],
  ["etcd", etcd],
  ["etcds", etcd],
  ["zookeeper", () => import("./zookeeper.ts").catch(needs("node-zookeeper-client"))],
]);

function unknownScheme(scheme = ""): ConfigError {
  const schemes = [...CONNECTORS.keys()];
  const hint = /^(https?|d1|durable.*)$/.test(scheme)
    ? " An admin handler's address goes after --url, which is the way to Durable Objects and D1."
    : scheme && didYouMean(scheme, schemes);
  return new ConfigError(`The store's address must start with one of ${schemes.join(":, ")}:.${hint}`);
}

export async function connect(text: string, context: Context): Promise<{ label: string; connection: Connection }> {
  const address = parseAddress(text, context.env.TICKGUARD_STORE_PASSWORD?.replace(/[\r\n]+$/, ""));
  const load = address && CONNECTORS.get(address.scheme);
  if (!load) throw unknownScheme(address?.scheme);
  const { scheme, host, path } = address;
  // With its slashes left out, an address has its password in the path.
  if (!host && load !== sqlite && (path || scheme !== "upstash")) {
    throw new ConfigError(`The store's address must be like ${scheme}://${scheme === "dynamodb" ? "TABLE" : "HOST"}.`);
  }
  return {
    label: `${scheme}:${host && "//"}${host}${path}`,
    connection: await (await load()).connect(address, context),
  };
}

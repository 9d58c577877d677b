// Each client is imported when it is needed, because a killed contender is started again and again.

import { LOOPBACK } from "../loopback.ts";
import { findEtcd, startEtcd } from "../servers/etcd.ts";
import { findMongoDb, startMongoDb } from "../servers/mongodb.ts";
import { findRedis, startRedis } from "../servers/redis.ts";
import { findZooKeeper, startZooKeeper } from "../servers/zookeeper.ts";
import { type Address, type Backend, httpUrl } from "./backend.ts";
import { bareDocument, bareEtcdKey, bareItem, bareKey, bareNode } from "./bare-rows.ts";
import { mySql, postgres, sqlite } from "./sql-backends.ts";

const TABLE = "leases";

export async function dynamoDbClientAt(address: Address) {
  const { dynamoDbClient } = await import("../servers/dynamodb.ts");
  return dynamoDbClient(httpUrl(address));
}

export async function upstashClientAt(address: Address) {
  const { Redis } = await import("@upstash/redis");
  return new Redis({ url: httpUrl(address), token: address.detail });
}

export async function ioredisAt({ port }: Address) {
  const { Redis } = await import("ioredis");
  // Each command reports its own failure.
  return new Redis({ host: LOOPBACK, port }).on("error", () => {});
}

export const dynamoDb: Backend = {
  name: "DynamoDB",
  protocol: "http",
  start: async () => (await import("./dynalite.ts")).startDynalite(TABLE),
  async connect(address) {
    const { dynamoDbStore } = await import("../../src/stores/dynamodb/index.ts");
    const client = await dynamoDbClientAt(address);
    return {
      store: dynamoDbStore(client, { table: TABLE }),
      bareRow: await bareItem(client, TABLE),
      close: () => client.destroy(),
    };
  },
};

export const upstash: Backend = {
  name: "Upstash",
  protocol: "http",
  find: findRedis,
  async start() {
    const { port, token, server, stop } = await (await import("../servers/upstash-bridge.ts")).startUpstash();
    return { port, detail: token, redisPort: server.port, restart: server.restart, stop };
  },
  async connect(address) {
    const { upstashStore } = await import("../../src/stores/upstash.ts");
    const client = await upstashClientAt(address);
    return {
      store: upstashStore(client),
      bareRow: bareKey(client, (script, key, args) => client.eval(script, [key], args)),
      close() {},
    };
  },
};

export const redis: Backend = {
  name: "Redis",
  protocol: "tcp",
  find: findRedis,
  start: () => startRedis(),
  async connect(address) {
    const { redisStore } = await import("../../src/stores/redis.ts");
    const client = await ioredisAt(address);
    return {
      store: redisStore(client),
      bareRow: bareKey(client, (script, key, args) => client.eval(script, 1, key, ...args)),
      close: () => client.disconnect(),
    };
  },
};

const zooKeeper: Backend = {
  name: "ZooKeeper",
  protocol: "tcp",
  find: findZooKeeper,
  start: startZooKeeper,
  async connect({ port }) {
    const { default: zookeeper } = await import("node-zookeeper-client");
    const { zooKeeperStore } = await import("../../src/stores/zookeeper/index.ts");
    const open = () => {
      const next = zookeeper.createClient(`${LOOPBACK}:${port}`, { spinDelay: 100 });
      next.once("expired", () => {
        client = open();
      });
      next.connect();
      return next;
    };
    let client = open();
    return {
      store: zooKeeperStore(() => client),
      bareRow: bareNode(client),
      close: () => client.close(),
    };
  },
};

export async function mongoClientAt({ port }: Address) {
  const { MongoClient } = await import("mongodb");
  return new MongoClient(`mongodb://${LOOPBACK}:${port}/shop?directConnection=true`);
}

export const mongoDb: Backend = {
  name: "MongoDB",
  protocol: "tcp",
  find: findMongoDb,
  start: () => startMongoDb(),
  async connect(address) {
    const { mongoDbStore } = await import("../../src/stores/mongodb/index.ts");
    const client = await mongoClientAt(address);
    const leases = client.db().collection<{ _id: string }>(TABLE);
    return {
      store: mongoDbStore(leases),
      bareRow: bareDocument(leases),
      close: () => client.close(),
    };
  },
};

const etcd: Backend = {
  name: "etcd",
  protocol: "http",
  find: findEtcd,
  start: () => startEtcd(),
  async connect(address) {
    const { etcdStore } = await import("../../src/stores/etcd/index.ts");
    const bareRow = bareEtcdKey(httpUrl(address));
    return { store: etcdStore({ url: httpUrl(address) }), bareRow, close() {} };
  },
};

export const backends: Backend[] = [dynamoDb, upstash, redis, postgres, mySql, sqlite, mongoDb, etcd, zooKeeper];

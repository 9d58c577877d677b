import { DUMMY_CREDENTIALS, startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { findRedis } from "../../harness/servers/redis.ts";
import { startUpstash } from "../../harness/servers/upstash-bridge.ts";

const dynamoDb = {
  async start() {
    const server = await startDynamoDb();
    await server.createTable("leases");
    return server;
  },
  bind: (endpoint) => ({ DYNAMODB: { endpoint, region: "us-east-1", credentials: DUMMY_CREDENTIALS } }),
};
const upstash = {
  isMissing: !(await findRedis()),
  start: startUpstash,
  bind: (url, { token }) => ({ UPSTASH_REDIS_REST_URL: url, UPSTASH_REDIS_REST_TOKEN: token }),
};

/** Each starts its server, and gives the bindings with which a Worker reaches it. */
export const REMOTE_STORES = { DynamoDB: dynamoDb, Upstash: upstash };

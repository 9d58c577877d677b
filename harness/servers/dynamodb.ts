import type { Server } from "node:http";
import { createRequire } from "node:module";
import {
  CreateTableCommand,
  type CreateTableCommandInput,
  DescribeTableCommand,
  DynamoDBClient,
  type DynamoDBClientConfig,
} from "@aws-sdk/client-dynamodb";
import { tableDefinition } from "../../src/stores/dynamodb/index.ts";
import { freePort, type Listening, LOOPBACK, listen } from "../loopback.ts";
import { findProgram, startProgram } from "./programs.ts";

// It ships no types.
const dynalite: (options: { createTableMs: number }) => Server = createRequire(import.meta.url)("dynalite");

export const DUMMY_CREDENTIALS = { accessKeyId: "dummy", secretAccessKey: "dummy" };

export const dynamoDbClient = (endpoint: string, config: DynamoDBClientConfig = {}): DynamoDBClient =>
  new DynamoDBClient({ endpoint, region: "us-east-1", credentials: { ...DUMMY_CREDENTIALS }, ...config });

export async function createTable(client: DynamoDBClient, table: string | CreateTableCommandInput): Promise<void> {
  const input = typeof table === "string" ? tableDefinition(table) : table;
  await client.send(new CreateTableCommand(input));
  // The SDK's own waiter sleeps for at least a second.
  const describe = new DescribeTableCommand({ TableName: input.TableName });
  while ((await client.send(describe)).Table?.TableStatus !== "ACTIVE");
}

export interface DynamoDbServer extends Listening {
  /** A new client, closed when the server stops. Pass `endpoint` to go through a proxy. */
  client(config?: DynamoDBClientConfig): DynamoDBClient;
  /** Waits until the table is active. A name alone makes a table from `tableDefinition`. */
  createTable(table: string | CreateTableCommandInput): Promise<void>;
}

function withClients(http: Listening): DynamoDbServer {
  const admin = dynamoDbClient(http.url);
  const clients = [admin];
  return {
    ...http,
    client(config) {
      const client = dynamoDbClient(http.url, config);
      clients.push(client);
      return client;
    },
    createTable: (table) => createTable(admin, table),
    async stop() {
      for (const client of clients) client.destroy();
      await http.stop();
    },
  };
}

/** Runs dynalite in this process. It has no transactions. */
export const startDynamoDb = async (): Promise<DynamoDbServer> =>
  withClients(await listen(dynalite({ createTableMs: 0 })));

/** For `describe.skipIf(!(await findMoto()))`. */
export const findMoto = (): Promise<string | undefined> => findProgram({ command: "moto_server", conda: "moto" });

/** Runs moto, which has transactions. Its conditions are not atomic, so it serves one caller of an item at a time. */
export async function startMoto(): Promise<DynamoDbServer> {
  const path = await findMoto();
  if (!path) throw new Error("moto is not installed.");
  const port = await freePort();
  const running = await startProgram(path, ["-H", LOOPBACK, "-p", String(port)], { ready: /Running on/ });
  return withClients({ port, url: `http://${LOOPBACK}:${port}`, stop: () => running.stop("SIGKILL") });
}

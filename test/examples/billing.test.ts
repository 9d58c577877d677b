import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { quietEnv } from "../../harness/quiet-env.ts";
import { DUMMY_CREDENTIALS, startDynamoDb } from "../../harness/servers/dynamodb.ts";

const folder = await mkdtemp(join(tmpdir(), "tickguard-billing-"));
const dynamoDb = await startDynamoDb();

beforeAll(async () => {
  await dynamoDb.createTable("leases");
  const entryPoints = [join(import.meta.dirname, "../../lambdas/billing.ts")];
  await build({ entryPoints, bundle: true, platform: "node", outfile: join(folder, "index.cjs") });
});

afterAll(async () => {
  await dynamoDb.stop();
  await rm(folder, { recursive: true });
});

/** A cold start of the bundle. Gives the handler's result and the keys of its charges. */
async function invoke(time: string, table = "leases") {
  const event = { "detail-type": "Scheduled Event", source: "aws.events", time, detail: {} };
  const script = `require("./index.cjs")
    .handler(${JSON.stringify(event)}, { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => 60000 })
    .then((result) => console.log(JSON.stringify(result)))`;
  const env = {
    ...quietEnv,
    HOME: folder,
    TICKGUARD_TABLE: table,
    AWS_ENDPOINT_URL: dynamoDb.url,
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: DUMMY_CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: DUMMY_CREDENTIALS.secretAccessKey,
  };
  const { stdout } = await promisify(execFile)(process.execPath, ["--eval", script], { cwd: folder, env });
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { result: lines.at(-1), keys: lines.flatMap((line) => line.idempotencyKey ?? []) };
}

test("a tick delivered twice charges each customer once, and the next tick charges under new keys", async () => {
  const first = await invoke("2026-01-01T02:00:00Z");
  const repeat = await invoke("2026-01-01T02:00:17Z");
  const next = await invoke("2026-01-02T02:00:00Z");

  expect([first.result, next.result]).toEqual([{ charged: 2 }, { charged: 2 }]);
  expect(repeat).toMatchObject({ result: { status: "skipped", reason: "duplicate" }, keys: [] });
  expect(new Set([...first.keys, ...next.keys]).size).toBe(4);
});

test("without a table name, the function says which variable to set", async () => {
  await expect(invoke("2026-01-03T02:00:00Z", "")).rejects.toThrow("Set TICKGUARD_TABLE");
});

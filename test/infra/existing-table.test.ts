import { ScanCommand } from "@aws-sdk/client-dynamodb";
import { AttributeType, Table, TableV2 } from "aws-cdk-lib/aws-dynamodb";
import { lambdaContext } from "tickguard/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { DUMMY_CREDENTIALS, startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { logLines } from "../support/log-lines.ts";
import { newStack } from "./stacks.ts";
import { one } from "./template.ts";

const text = (name) => ({ name, type: AttributeType.STRING });
const layout = { partitionKey: text("PK"), sortKey: text("SK"), timeToLiveAttribute: "expiresAt" };

test.each([Table, TableV2])(
  "the example handler runs on a $name whose names are given only to the table",
  async (Kind) => {
    const { stack, guard, synth } = newStack();
    guard({ table: new Kind(stack, "App", layout) });
    const template = synth();
    const { Variables } = one(template, "Lambda::Function").Environment;
    const TableName = Variables.TICKGUARD_TABLE.Ref;
    const { KeySchema, AttributeDefinitions } = template.Resources[TableName].Properties;

    const dynamoDb = await startDynamoDb();
    onTestFinished(dynamoDb.stop);
    await dynamoDb.createTable({ TableName, KeySchema, AttributeDefinitions, BillingMode: "PAY_PER_REQUEST" });
    const env = {
      ...Variables,
      TICKGUARD_TABLE: TableName,
      AWS_ENDPOINT_URL: dynamoDb.url,
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: DUMMY_CREDENTIALS.accessKeyId,
      AWS_SECRET_ACCESS_KEY: DUMMY_CREDENTIALS.secretAccessKey,
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    onTestFinished(vi.unstubAllEnvs);
    logLines();

    vi.resetModules();
    const { handler } = await import("../../lambdas/billing.ts");
    expect(await handler({ scheduledTime: "2026-01-01T03:00:00Z" }, lambdaContext())).toEqual({ charged: 2 });
    const { Items } = await dynamoDb.client().send(new ScanCommand({ TableName }));
    expect(Object.keys(Items[0])).toEqual(expect.arrayContaining(["PK", "SK", "expiresAt"]));
  },
);

test("a table whose key is a number is refused at synthesis", () => {
  const { stack, guard } = newStack();
  const table = new Table(stack, "App", { ...layout, sortKey: { name: "at", type: AttributeType.NUMBER } });
  expect(() => guard({ table })).toThrow('The key "at" of Test/App must be a string');
});

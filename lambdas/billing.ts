import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { dynamoDbStore } from "tickguard/dynamodb";
import { guardLambda } from "tickguard/lambda";
import { charge, dueSubscriptions } from "./accounts.ts";

const table = process.env.TICKGUARD_TABLE;
if (!table) throw new Error("Set TICKGUARD_TABLE to the name of the DynamoDB table that holds the leases.");

// The CDK and Terraform set these for a table that has its own names.
const store = dynamoDbStore(new DynamoDBClient(), {
  table,
  partitionKey: process.env.TICKGUARD_PARTITION_KEY,
  sortKey: process.env.TICKGUARD_SORT_KEY,
  ttlAttribute: process.env.TICKGUARD_TTL_ATTRIBUTE,
});

// The lease lasts until the function's timeout, so there is no lockAtMostFor to choose.
export const handler = guardLambda({ name: "billing", store }, async (_event, _context, run) => {
  const subscriptions = await dueSubscriptions();
  for (const subscription of subscriptions) {
    // Near the timeout, fail between two charges. Lambda then retries the tick.
    run.signal.throwIfAborted();
    // A retry sends the same keys, so the provider drops the charges that it has already made.
    await charge(subscription, { idempotencyKey: `${run.idempotencyKey}/${subscription.customer}` });
  }
  return { charged: subscriptions.length };
});

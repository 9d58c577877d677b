// One Lambda execution environment: a process that is handed one event at a time.

import { dynamoDbStore } from "tickguard/dynamodb";
import { guardLambda, schedulerHandler } from "tickguard/lambda";
import { dynamoDbClient } from "../../harness/servers/dynamodb.ts";
import { type Instance, isScheduled, JOBS, type JobName, stockJob } from "../job.ts";
import { schedulerOf } from "../scheduled-jobs.ts";

export interface Invocation {
  job: JobName;
  event: { "detail-type": "Scheduled Event"; source: "aws.events"; time: string };
}

const TIMEOUT_MS = 60_000;

const [instance, warehouseUrl, endpoint, table] = process.argv.slice(2) as [Instance, string, string, string];
const store = dynamoDbStore(dynamoDbClient(endpoint), { table });
const { deduct, onEvent } = stockJob(warehouseUrl, instance);

function invoke({ job, event }: Invocation): Promise<unknown> {
  const tick = Date.parse(event.time);
  const endsAt = Date.now() + TIMEOUT_MS;
  const context = { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => endsAt - Date.now() };
  if (isScheduled(job))
    return schedulerHandler(schedulerOf(job, tick, { store, instance, warehouseUrl }))(event, context);

  const options = JOBS[job];
  if (!options) return deduct(tick);
  const handler = guardLambda(
    { name: job, store, holder: `instance ${instance}`, onEvent, log: false, ...options },
    (_event, _context, run) => deduct(tick, run),
  );
  return handler(event, context);
}

process.on("message", async (invocation: Invocation) => {
  try {
    await invoke(invocation);
    process.send?.(true);
  } catch (error) {
    console.error(error);
    process.send?.(false);
  }
});
process.on("disconnect", () => process.exit());
process.send?.(true);

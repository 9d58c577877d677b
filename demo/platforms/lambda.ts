import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { quietEnv } from "../../harness/quiet-env.ts";
import { startDynamoDb } from "../../harness/servers/dynamodb.ts";
import type { Instance } from "../job.ts";
import type { Invocation } from "./lambda-instance.ts";
import type { Platform } from "./platform.ts";

const TABLE = "tickguard-leases";

async function startProcess(args: string[]) {
  const child = fork(join(import.meta.dirname, "lambda-instance.ts"), args, { env: quietEnv });
  const exited = once(child, "exit").then(() => false);
  const succeeds = (): Promise<boolean> => Promise.race([once(child, "message").then(([ok]) => ok === true), exited]);
  if (!(await succeeds())) throw new Error("A Lambda instance did not start.");
  return {
    async invoke(invocation: Invocation): Promise<void> {
      child.send(invocation);
      if (!(await succeeds())) throw new Error("The Lambda handler failed.");
    },
    async kill(): Promise<void> {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Each instance is a Node process, and all use one table on dynalite through the AWS client. */
export async function startLambda(warehouseUrl: string): Promise<Platform> {
  const dynamoDb = await startDynamoDb();
  await dynamoDb.createTable(TABLE);
  const start = (instance: Instance) => startProcess([instance, warehouseUrl, dynamoDb.url, TABLE]);
  const [A, B, C] = await Promise.all([start("A"), start("B"), start("C")]);
  const processes = { A, B, C };

  return {
    title: "Lambda handler, with a local DynamoDB",
    deliver: (job, instance, tick) =>
      processes[instance].invoke({
        job,
        event: { "detail-type": "Scheduled Event", source: "aws.events", time: new Date(tick).toISOString() },
      }),
    async crash(instance) {
      await processes[instance].kill();
      processes[instance] = await start(instance);
    },
    async stop() {
      await Promise.all(Object.values(processes).map(({ kill }) => kill()));
      await dynamoDb.stop();
    },
  };
}

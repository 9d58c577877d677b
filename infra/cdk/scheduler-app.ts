// In this folder: npx aws-cdk deploy --app "npx node scheduler-app.ts" --context email=you@example.com

import { join } from "node:path";
import { App, Duration, Stack } from "aws-cdk-lib";
import { Runtime } from "aws-cdk-lib/aws-lambda";
import { NodejsFunction } from "aws-cdk-lib/aws-lambda-nodejs";
import { LeaseTable, SchedulerWakeUp } from "tickguard/cdk";

const app = new App();
const stack = new Stack(app, "Jobs");

new SchedulerWakeUp(stack, "WakeUp", {
  function: new NodejsFunction(stack, "Function", {
    entry: join(import.meta.dirname, "../../lambdas/scheduler.ts"),
    runtime: Runtime.NODEJS_24_X,
    // The longest that a run may take.
    timeout: Duration.minutes(5),
    // Deploys the client that was tested, not the one that the runtime happens to have.
    bundling: { bundleAwsSDK: true },
  }),
  table: new LeaseTable(stack, "Leases"),
  notify: app.node.tryGetContext("email"),
});

import { Duration, Stack } from "aws-cdk-lib";
import { type Alias, CfnEventInvokeConfig, type Function as LambdaFunction } from "aws-cdk-lib/aws-lambda";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import type { Construct } from "constructs";

const QUEUE_ID = "TickguardFailures";

/** Keeps a message for as long as SQS can. */
export const createQueue = (scope: Construct, id: string): Queue =>
  new Queue(scope, id, {
    retentionPeriod: Duration.days(14),
    encryption: QueueEncryption.SQS_MANAGED,
    enforceSSL: true,
  });

/** The settings are the function's child, unless an `EventInvokeConfig` was made beside it. */
export function asyncSettingsOf(target: LambdaFunction | Alias): CfnEventInvokeConfig | undefined {
  const own = target.node.tryFindChild("EventInvokeConfig")?.node.defaultChild;
  if (own) return own as CfnEventInvokeConfig;
  const qualifier = "aliasName" in target ? target.aliasName : "$LATEST";
  const { functionName } = "lambda" in target ? target.lambda : target;
  return Stack.of(target)
    .node.findAll()
    .map((each) => each as CfnEventInvokeConfig)
    .filter((each) => each.cfnResourceType === CfnEventInvokeConfig.CFN_RESOURCE_TYPE_NAME)
    .find((each) => each.functionName === functionName && each.qualifier === qualifier);
}

/**
 * Scheduler's work ends when Lambda accepts the event, so a job's errors go by the function's own settings. It has
 * one set, which its schedules share. Gives the failure queue, or nothing if the function has its own destination.
 */
export function catchFailures(target: LambdaFunction | Alias): Queue | undefined {
  const shared = target.node.tryFindChild(QUEUE_ID);
  if (shared) return shared as Queue;

  if (!asyncSettingsOf(target)) target.configureAsyncInvoke({ retryAttempts: 2 });
  const settings = asyncSettingsOf(target) as CfnEventInvokeConfig;
  const destinations = settings.destinationConfig as CfnEventInvokeConfig.DestinationConfigProperty | undefined;
  if (destinations?.onFailure) return undefined;

  const queue = createQueue(target, QUEUE_ID);
  queue.grantSendMessages(target);
  settings.destinationConfig = { ...destinations, onFailure: { destination: queue.queueArn } };
  return queue;
}

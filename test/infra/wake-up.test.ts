import { Annotations, Match } from "aws-cdk-lib/assertions";
import { expect, test } from "vitest";
import { newStack } from "./stacks.ts";
import { all, arnOf, one } from "./template.ts";

test("a scheduler is woken at the start of each minute, and no wake-up is retried or queued", () => {
  const { wake, synth } = newStack();
  wake();
  const template = synth();
  expect(one(template, "Scheduler::Schedule")).toMatchObject({
    ScheduleExpression: "cron(* * * * ? *)",
    FlexibleTimeWindow: { Mode: "OFF" },
    Target: { Arn: arnOf(one(template, "Lambda::Function")) },
  });
  expect(one(template, "Lambda::EventInvokeConfig").MaximumRetryAttempts).toBe(0);
  expect(all(template, "SQS::Queue")).toEqual([]);
});

test("a person hears of a wake-up that failed, and of a function that is no longer invoked", () => {
  const { wake, synth } = newStack();
  wake({ notify: "oncall@example.com" });
  const template = synth();
  const shared = {
    Threshold: 1,
    Dimensions: [{ Name: "FunctionName", Value: { Ref: one(template, "Lambda::Function").id } }],
    AlarmActions: [{ Ref: one(template, "SNS::Topic").id }],
  };
  expect(all(template, "CloudWatch::Alarm")).toMatchObject([
    { ...shared, MetricName: "Errors", ComparisonOperator: "GreaterThanOrEqualToThreshold" },
    // Lambda reports nothing, and not a zero, for a function that is not invoked.
    { ...shared, MetricName: "Invocations", ComparisonOperator: "LessThanThreshold", TreatMissingData: "breaching" },
  ]);
});

test("alarms that reach nobody are warned of", () => {
  const { stack, wake } = newStack();
  wake({ notify: undefined });
  expect(Annotations.fromStack(stack).findWarning("*", Match.stringLikeRegexp("reach nobody"))).toHaveLength(1);
});

test("the function's own async settings are kept", () => {
  const { wake, synth } = newStack(() => ({ retryAttempts: 1 }));
  wake();
  expect(one(synth(), "Lambda::EventInvokeConfig").MaximumRetryAttempts).toBe(1);
});

test("a schedule is refused, since the jobs have their own", () => {
  expect(() => newStack().wake({ schedule: "0 2 * * *" })).toThrow(/schedule/);
});

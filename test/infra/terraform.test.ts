import { Duration } from "aws-cdk-lib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PARTITION_KEY, TTL_ATTRIBUTE } from "../../src/stores/dynamodb/layout.ts";
import { schedulesTableDefinition } from "../../src/stores/dynamodb/table.ts";
import { addFunction, newStack } from "./stacks.ts";
import { all, one, statementsOf } from "./template.ts";
import { copyModule, hasTofu } from "./tofu.ts";

const ACCOUNT = "eu-west-1:123456789012";
const APP_TABLE = { name: "app", arn: `arn:aws:dynamodb:${ACCOUNT}:table/app` };
const TIMERS = { name: "timers", arn: `arn:aws:dynamodb:${ACCOUNT}:table/timers` };
const KEY = `arn:aws:kms:${ACCOUNT}:key/1234`;
const PAGER = `arn:aws:sns:${ACCOUNT}:pager`;
const base = {
  name: "billing",
  function: {
    function_name: "billing",
    arn: `arn:aws:lambda:${ACCOUNT}:function:billing`,
    role: "arn:aws:iam::123456789012:role/team/billing-role",
  },
};

const queued = {
  ...base,
  wake_scheduler: true,
  notify_topic_arns: [PAGER],
  queue: { consumer_timeout: 300 },
  consumer: {
    function_name: "consumer",
    arn: `arn:aws:lambda:${ACCOUNT}:function:consumer`,
    role: "arn:aws:iam::123456789012:role/consumer-role",
    timeout: 300,
  },
};

const input = {
  count: 3,
  note: "<b> & \\u003caws.scheduler.schedule-arn\\u003e",
  attempt: "<aws.scheduler.attempt-number>",
};
const fill = (payload: string) => JSON.parse(payload.replace(/<aws\.scheduler\.([a-z-]+)>/g, "filled $1"));
const actionsOn = (service: RegExp, statements) => statements.filter(({ Action }) => service.test(Action));

describe.skipIf(!hasTofu)("the Terraform module", { timeout: 180_000 }, () => {
  let tofu: Awaited<ReturnType<typeof copyModule>>;
  let plans: Awaited<ReturnType<typeof tofu.plan>>["plans"];
  let template: object;

  beforeAll(async () => {
    tofu = await copyModule();
    const planning = tofu.plan({
      usual: {
        ...base,
        notify_emails: ["oncall@example.com"],
        schedules: {
          a: { expression: " Cron( 0  4 ? * mon,fri * )", time_zone: "Europe/Berlin", input: JSON.stringify(input) },
          b: { expression: "rate(1 Hour)", flexible_window_minutes: 15, enabled: false },
        },
      },
      woken: { ...base, wake_scheduler: true, notify_topic_arns: [PAGER] },
      dynamic: { ...base, wake_scheduler: true, dynamic_jobs: true, notify_topic_arns: [PAGER] },
      queued,
      shared: {
        ...base,
        wake_scheduler: true,
        dynamic_jobs: true,
        notify_topic_arns: [PAGER],
        existing_table: APP_TABLE,
        existing_schedules_table: TIMERS,
      },
      keyed: {
        ...base,
        notify_topic_arns: [PAGER],
        schedules: { a: { expression: "rate(1 day)" } },
        existing_table: {
          ...APP_TABLE,
          hash_key: "PK",
          range_key: "SK",
          ttl: [{ attribute_name: "expiresAt", enabled: true }],
        },
      },
      existing: {
        ...base,
        schedules: { a: { expression: "rate(1 day)" } },
        existing_table: APP_TABLE,
        table_key_arns: [KEY],
        configure_async_invoke: false,
        notify_topic_arns: [PAGER],
      },
    });
    const { guard, synth } = newStack();
    guard({ schedule: "cron(0 4 ? * MON,FRI *)", timeZone: "Europe/Berlin", input }, "A");
    guard({ schedule: "rate(1 hour)", flexibleWindow: "15m", enabled: false }, "B");
    template = synth();
    const planned = await planning;
    expect(planned.errors).toEqual([]);
    plans = planned.plans;
  });

  afterAll(() => tofu.remove());

  const policyOf = (plan, name) => JSON.parse(plan.all(`aws_iam_role_policy.${name}`)[0].policy).Statement;

  test.each(["example", "scheduler-example", "queue-example"])(
    "is formatted, and valid as its %s uses it",
    async (folder) => {
      expect(await tofu.run("fmt", "-check", "-recursive")).toEqual({ ok: true, stdout: "", stderr: "" });
      expect(await tofu.run(`-chdir=${folder}`, "get")).toMatchObject({ ok: true });
      const { valid, diagnostics } = JSON.parse((await tofu.run(`-chdir=${folder}`, "validate", "-json")).stdout);
      expect(diagnostics.filter(({ summary }) => !summary.includes("development overrides"))).toEqual([]);
      expect(valid).toBe(true);
    },
  );

  test("agrees with the CDK and the store on the table's key, time to live and billing", () => {
    const [{ hash_key, range_key, attribute, ttl, billing_mode, name }] = plans.usual.all("aws_dynamodb_table");
    expect([hash_key, range_key, ttl[0].attribute_name]).toEqual([PARTITION_KEY, null, TTL_ATTRIBUTE]);
    expect(one(template, "DynamoDB::Table")).toMatchObject({
      KeySchema: [{ AttributeName: hash_key, KeyType: "HASH" }],
      AttributeDefinitions: attribute.map(({ name, type }) => ({ AttributeName: name, AttributeType: type })),
      TimeToLiveSpecification: { AttributeName: ttl[0].attribute_name, Enabled: ttl[0].enabled },
      BillingMode: billing_mode,
    });
    const [variable] = Object.keys(one(template, "Lambda::Function").Environment.Variables);
    expect(plans.usual.outputs.environment.value).toEqual({ [variable]: name });
  });

  test("agrees with the CDK on what the function may do to the table", () => {
    const [fromCdk] = actionsOn(/dynamodb/, statementsOf(template, one(template, "Lambda::Function").Role));
    const [{ arn }] = plans.usual.all("aws_dynamodb_table");
    expect(actionsOn(/dynamodb/, policyOf(plans.usual, "function"))).toEqual([{ ...fromCdk, Resource: arn }]);
    expect(plans.usual.all("aws_iam_role_policy.function")[0].role).toBe("billing-role");
  });

  test("agrees with the CDK on each schedule, and on its payload once Scheduler has filled it in", () => {
    const planned = plans.usual
      .all("aws_scheduler_schedule")
      .map(({ target: [target], flexible_time_window: [window], ...each }) => ({
        ScheduleExpression: each.schedule_expression,
        ScheduleExpressionTimezone: each.schedule_expression_timezone,
        State: each.state,
        FlexibleTimeWindow: {
          Mode: window.mode,
          MaximumWindowInMinutes: window.maximum_window_in_minutes ?? undefined,
        },
        RetryPolicy: {
          MaximumEventAgeInSeconds: target.retry_policy[0].maximum_event_age_in_seconds,
          MaximumRetryAttempts: target.retry_policy[0].maximum_retry_attempts,
        },
        payload: fill(target.input),
      }));
    const synthesized = all(template, "Scheduler::Schedule").map(({ id: _, Target, ...each }) => ({
      ...each,
      RetryPolicy: Target.RetryPolicy,
      payload: fill(Target.Input),
    }));
    expect(planned).toEqual(synthesized);
    expect(planned[0].payload).toEqual({
      version: "0",
      id: "filled execution-id",
      "detail-type": "Scheduled Event",
      source: "aws.scheduler",
      time: "filled scheduled-time",
      resources: ["filled schedule-arn"],
      detail: {},
      ...input,
      attempt: "filled attempt-number",
      scheduledTime: "filled scheduled-time",
      schedule: { cron: "cron(0 4 ? * MON,FRI *)", dialect: "eventbridge", timeZone: "Europe/Berlin" },
    });
  });

  test("sends failed and undelivered ticks to queues, whose alarms are the CDK's and reach a person", () => {
    const { all: planned } = plans.usual;
    const [[failures], [deadLetters]] = [planned("aws_sqs_queue.failures"), planned("aws_sqs_queue.dead_letters")];
    expect(failures.arn).not.toBe(deadLetters.arn);
    expect(planned("aws_lambda_function_event_invoke_config")).toMatchObject([
      {
        maximum_retry_attempts: one(template, "Lambda::EventInvokeConfig").MaximumRetryAttempts,
        destination_config: [{ on_failure: [{ destination: failures.arn }] }],
      },
    ]);
    expect(actionsOn(/sqs:SendMessage/, policyOf(plans.usual, "function"))).toMatchObject([{ Resource: failures.arn }]);
    expect(planned("aws_scheduler_schedule")[0].target).toMatchObject([
      { arn: base.function.arn, dead_letter_config: [{ arn: deadLetters.arn }] },
    ]);
    expect(policyOf(plans.usual, "scheduler")).toMatchObject([
      { Action: "lambda:InvokeFunction", Resource: base.function.arn },
      { Action: "sqs:SendMessage", Resource: deadLetters.arn },
    ]);

    const [{ topic_arn, endpoint }] = planned("aws_sns_topic_subscription");
    expect(endpoint).toBe("oncall@example.com");
    const [undelivered, failed] = all(template, "CloudWatch::Alarm");
    expect(planned("aws_cloudwatch_metric_alarm")).toMatchObject(
      [
        [failed, { FunctionName: "billing" }],
        [undelivered, { QueueName: deadLetters.name }],
      ].map(([fromCdk, dimensions]) => ({
        dimensions,
        namespace: fromCdk.Namespace,
        metric_name: fromCdk.MetricName,
        statistic: fromCdk.Statistic,
        period: fromCdk.Period,
        threshold: fromCdk.Threshold,
        comparison_operator: fromCdk.ComparisonOperator,
        alarm_actions: [topic_arn],
      })),
    );
  });

  test("leaves an existing table and the function's own async settings alone", () => {
    const { all: planned, outputs } = plans.existing;
    for (const type of ["aws_dynamodb_table", "aws_lambda_function_event_invoke_config", "aws_sns_topic"])
      expect(planned(type)).toEqual([]);
    expect(outputs.environment.value).toEqual({ TICKGUARD_TABLE: "app" });
    expect(policyOf(plans.existing, "function")).toMatchObject([
      { Resource: APP_TABLE.arn },
      { Action: "kms:Decrypt", Resource: KEY },
    ]);
    expect(planned("aws_cloudwatch_metric_alarm")[0]).toMatchObject({
      metric_name: "AsyncEventsDropped",
      dimensions: { FunctionName: "billing" },
      alarm_actions: [PAGER],
    });
  });

  test("makes the table of schedules that the store expects, only for dynamic jobs", () => {
    expect(plans.woken.all("aws_dynamodb_table.schedules")).toEqual([]);
    const [table] = plans.dynamic.all("aws_dynamodb_table.schedules");
    const { AttributeDefinitions, GlobalSecondaryIndexes } = schedulesTableDefinition("any");
    expect(table).toMatchObject({
      name: "billing-leases-schedules",
      hash_key: PARTITION_KEY,
      ttl: [{ attribute_name: TTL_ATTRIBUTE, enabled: true }],
    });
    expect(new Set(table.attribute.map(({ name, type }) => ({ AttributeName: name, AttributeType: type })))).toEqual(
      new Set(AttributeDefinitions),
    );
    const indexes = table.global_secondary_index.map(({ name, key_schema, projection_type }) => ({
      IndexName: name,
      KeySchema: key_schema.map((key) => ({ AttributeName: key.attribute_name, KeyType: key.key_type })),
      Projection: { ProjectionType: projection_type },
    }));
    expect(new Set(indexes)).toEqual(new Set(GlobalSecondaryIndexes));
    expect(plans.dynamic.outputs.environment.value.TICKGUARD_SCHEDULES_TABLE).toBe(table.name);
    expect(actionsOn(/dynamodb/, policyOf(plans.dynamic, "function"))).toHaveLength(3);
  });

  test("names an existing table of schedules to the function, and grants its items and indexes", () => {
    expect(plans.shared.all("aws_dynamodb_table")).toEqual([]);
    expect(plans.shared.outputs.environment.value.TICKGUARD_SCHEDULES_TABLE).toBe("timers");
    expect(actionsOn(/dynamodb/, policyOf(plans.shared, "function"))).toMatchObject([
      { Resource: APP_TABLE.arn },
      { Action: ["dynamodb:GetItem", "dynamodb:PutItem"], Resource: TIMERS.arn },
      { Action: "dynamodb:Query", Resource: [`${TIMERS.arn}/index/attention`, `${TIMERS.arn}/index/due`] },
    ]);
  });

  test("tells the function an existing table's own names", () => {
    expect(plans.keyed.outputs.environment.value).toEqual({
      TICKGUARD_TABLE: "app",
      TICKGUARD_PARTITION_KEY: "PK",
      TICKGUARD_SORT_KEY: "SK",
      TICKGUARD_TTL_ATTRIBUTE: "expiresAt",
    });
  });

  test("agrees with the CDK on a scheduler's wake-up and its alarms, and makes no queue", () => {
    const { wake, synth } = newStack();
    wake();
    const [fromCdk, { all: planned }] = [synth(), plans.woken];
    const { ScheduleExpression, Target } = one(fromCdk, "Scheduler::Schedule");
    const { MaximumRetryAttempts, MaximumEventAgeInSeconds } = one(fromCdk, "Lambda::EventInvokeConfig");

    expect(planned("aws_sqs_queue")).toEqual([]);
    const [{ schedule_expression, target }, ...others] = planned("aws_scheduler_schedule");
    expect([schedule_expression, others]).toEqual([ScheduleExpression, []]);
    expect(fill(target[0].input)).toMatchObject(fill(Target.Input));
    expect(target[0].retry_policy[0].maximum_event_age_in_seconds).toBe(Target.RetryPolicy.MaximumEventAgeInSeconds);
    expect(planned("aws_lambda_function_event_invoke_config")).toMatchObject([
      { maximum_retry_attempts: MaximumRetryAttempts, maximum_event_age_in_seconds: MaximumEventAgeInSeconds },
    ]);
    expect(planned("aws_cloudwatch_metric_alarm")).toMatchObject(
      all(fromCdk, "CloudWatch::Alarm").map((alarm) => ({
        namespace: alarm.Namespace,
        metric_name: alarm.MetricName,
        dimensions: { FunctionName: "billing" },
        statistic: alarm.Statistic,
        period: alarm.Period,
        evaluation_periods: alarm.EvaluationPeriods,
        threshold: alarm.Threshold,
        comparison_operator: alarm.ComparisonOperator,
        treat_missing_data: alarm.TreatMissingData,
        alarm_actions: [PAGER],
      })),
    );
  });

  test("agrees with the CDK on a scheduler's queue, its consumer, their grants and their alarms", () => {
    const { stack, wake, synth } = newStack();
    wake({ consumer: addFunction(stack, { timeout: Duration.minutes(5) }, "Consumer") });
    const [fromCdk, { all: planned, outputs }] = [synth(), plans.queued];
    const [queue] = planned("aws_sqs_queue");
    expect(one(fromCdk, "SQS::Queue")).toMatchObject({
      VisibilityTimeout: queue.visibility_timeout_seconds,
      MessageRetentionPeriod: queue.message_retention_seconds,
    });
    expect(outputs.environment.value.TICKGUARD_QUEUE_URL).toBe(queue.url);
    const [mapping] = planned("aws_lambda_event_source_mapping");
    expect(mapping).toMatchObject({ event_source_arn: queue.arn, function_name: queued.consumer.arn });
    expect(one(fromCdk, "Lambda::EventSourceMapping")).toMatchObject({
      BatchSize: mapping.batch_size,
      FunctionResponseTypes: mapping.function_response_types,
      ScalingConfig: { MaximumConcurrency: mapping.scaling_config[0].maximum_concurrency },
    });
    const actions = (statements) => statements.map(({ Action }) => Action);
    expect(["function", "consumer"].map((name) => actions(policyOf(plans.queued, name)))).toEqual(
      all(fromCdk, "Lambda::Function").map(({ Role }) => actions(statementsOf(fromCdk, Role))),
    );
    const alarms = planned("aws_cloudwatch_metric_alarm.this");
    expect(alarms.map(({ dimensions }) => dimensions)).toEqual([
      { FunctionName: queued.consumer.function_name },
      { QueueName: queue.name },
    ]);
    expect(all(fromCdk, "CloudWatch::Alarm").slice(2)).toMatchObject(
      alarms.map((each) => ({ MetricName: each.metric_name, Statistic: each.statistic, Threshold: each.threshold })),
    );
    expect(alarms.map(({ alarm_actions }) => alarm_actions)).toEqual([[PAGER], [PAGER]]);
  });

  test("refuses a queue with no consumer", async () => {
    expect((await tofu.plan({ wrong: { ...queued, consumer: null } })).errors.join()).toContain("needs a consumer");
  });

  const schedule = (fields) => ({ schedules: { a: { expression: "rate(1 day)", ...fields } } });

  test.each([
    ["neither", {}],
    ["both", { ...schedule({}), wake_scheduler: true }],
  ])("refuses %s of schedules and wake_scheduler", async (_, variables) => {
    const { errors } = await tofu.plan({ wrong: { ...base, notify_topic_arns: [PAGER], ...variables } });
    expect(errors.join()).toContain("at least one entry");
  });

  test.each([
    [{ name: "billing job" }, "name must"],
    [{ queue: { consumer_timeout: 300, max_consumers: 1 } }, "max_consumers must"],
    [{ retry_attempts: 3 }, "retry_attempts must"],
    [{ notify_emails: ["oncall"] }, "notify_emails must"],
    [{ schedules: { "two words": { expression: "rate(1 day)" } } }, "must be named"],
    [schedule({ expression: "0 4 * * *" }), "expression must"],
    [schedule({ expression: "cron(0 4 * * MON *)" }), "expression must"],
    [schedule({ expression: "rate(30 seconds)" }), "expression must"],
    [schedule({ time_zone: "+02:00" }), "time_zone must"],
    [schedule({ input: '{"scheduledTime":1}' }), "input must"],
    [schedule({ input: "[]" }), "input must"],
    [schedule({ flexible_window_minutes: 1.5 }), "flexible_window_minutes must"],
  ])("refuses %j", async (variables, message) => {
    expect(await tofu.checkVariables({ ...base, ...schedule({}), ...variables })).toContain(message);
  });
});

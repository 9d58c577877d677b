import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { GetQueueAttributesCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { memoryStore } from "tickguard";
import { queueHandler, schedulerHandler, sqsQueue } from "tickguard/lambda";
import { createScheduler } from "tickguard/scheduler";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { listen } from "../../harness/loopback.ts";
import { findMoto, startMoto } from "../../harness/servers/dynamodb.ts";
import { createQueue, pollOnce, sqsClient } from "../../harness/servers/sqs.ts";

const context = { awsRequestId: "request", getRemainingTimeInMillis: () => 60_000 };
const range = (length) => Array.from({ length }, (_, at) => `k${at}`);

function deploy(client, url, { store = memoryStore(), ...options } = {}) {
  const runs = [];
  const lines = [];
  const scheduler = createScheduler({
    store,
    queue: sqsQueue(client, { url }),
    log: (line) => lines.push(line),
    jobs: { report: { schedule: "dynamic", run: ({ key }, { awsRequestId }) => runs.push(awsRequestId && key) } },
    ...options,
  });
  return {
    ...{ store, runs, lines, scheduler },
    // In the past, since a timer that is even a millisecond away is sent with a delay of a second.
    set: (keys, schedule = { at: Date.now() - 1000 }) =>
      Promise.all(keys.map((key) => scheduler.schedule("report", { key, schedule }))),
    wake: () => schedulerHandler(scheduler)({}, context),
    poll: () => pollOnce(client, url.trim(), (event) => queueHandler(scheduler)(event, context)),
  };
}

describe.skipIf(!(await findMoto()))("on SQS", () => {
  let moto: Awaited<ReturnType<typeof startMoto>>;
  let client: ReturnType<typeof sqsClient>;
  beforeAll(async () => {
    moto = await startMoto();
    client = sqsClient(moto.url);
  });
  afterAll(async () => {
    client?.destroy();
    await moto?.stop();
  });

  test("each key runs once, whatever its characters, and garbage is dropped", async () => {
    const url = await createQueue(client, "once");
    const { set, wake, poll, runs } = deploy(client, ` ${url}\n`);
    const keys = [...range(21), 'a "quoted" <key> & 🎉', "odd \uffff"];
    await set(keys);
    await client.send(new SendMessageCommand({ QueueUrl: url, MessageBody: "hello" }));
    expect((await wake()).runs).toEqual([]);
    await wake();
    let messages = 0;
    for (let batch = await poll(); batch.received > 0; batch = await poll()) messages += batch.received;
    expect(runs.sort()).toEqual(keys.sort());
    expect(messages).toBe(keys.length + 1);
  });

  test("a tick within the next minute is sent with a delay", async () => {
    const url = await createQueue(client, "delayed");
    const { set, wake } = deploy(client, url);
    await set(["soon"], { in: "55s" });
    await set(["later"], { in: "10m" });
    await wake();
    const { Attributes } = await client.send(new GetQueueAttributesCommand({ QueueUrl: url, AttributeNames: ["All"] }));
    expect(Attributes).toMatchObject({ ApproximateNumberOfMessages: "0", ApproximateNumberOfMessagesDelayed: "1" });
  });

  test("a consumer whose store goes down gives back only the messages that it has not run", async () => {
    const url = await createQueue(client, "partial");
    const { set, wake, poll, runs, store } = deploy(client, url);
    await set(range(3));
    await wake();
    const read = (key, options) =>
      failing.runs.length > 0 ? Promise.reject(new Error("connect ECONNREFUSED")) : store.read(key, options);
    const failing = deploy(client, url, { store: { ...store, read }, storeTimeout: "500ms" });
    expect(await failing.poll()).toEqual({ received: 3, givenBack: 2 });
    expect(await poll()).toEqual({ received: 2, givenBack: 0 });
    expect([...failing.runs, ...runs].sort()).toEqual(range(3));
  });

  test("a wake-up whose queue does not exist fails, and the work stays due", async () => {
    const url = await createQueue(client, "real");
    const wrong = deploy(client, url.replace("real", "gone"));
    await wrong.set(["a"]);
    await expect(wrong.wake()).rejects.toThrow(/QueueDoesNotExist/);
    const { wake, poll, runs } = deploy(client, url, { store: wrong.store });
    await wake();
    await poll();
    expect(runs).toEqual(["a"]);
  });
});

/** The real client, and a server that answers as moto never does. */
async function answering(answer) {
  const sent = [];
  const server = await listen(
    createServer(async (request, response) => {
      const { Entries } = await json(request);
      sent.push(Entries.map(({ MessageBody }) => JSON.parse(MessageBody).key));
      const [status, body] = answer(Entries);
      response.writeHead(status, { "content-type": "application/x-amz-json-1.0" }).end(JSON.stringify(body));
    }),
  );
  const client = sqsClient(server.url, { maxAttempts: 1, md5: false });
  onTestFinished(async () => {
    client.destroy();
    await server.stop();
  });
  return { sent, ...deploy(client, `${server.url}/123456789012/jobs`) };
}

test("where SQS refuses one message of a call, only that one is sent again", async () => {
  const { set, wake, sent } = await answering(([first, ...rest]) => [
    200,
    { Successful: rest.map(({ Id }) => ({ Id })), Failed: [{ Id: first.Id, Code: "InternalError", Message: "Oops" }] },
  ]);
  await set(range(3));
  await expect(wake()).rejects.toThrow("InternalError: Oops");
  await wake().catch(() => {});
  expect(sent[1]).toEqual([sent[0][0]]);
});

test("where SQS throttles, the wake-up ends well, and the next sends again", async () => {
  const { set, wake, sent, lines } = await answering(() => [400, { __type: "com.amazonaws.sqs#RequestThrottled" }]);
  await set(["a"]);
  await wake();
  await wake();
  expect(sent).toEqual([["a"], ["a"]]);
  expect(lines[0]).toMatchObject({ level: "warn", status: "queue-throttled" });
});

test.each([
  [undefined, "url must be the queue's URL"],
  ["arn:aws:sqs:eu-west-1:123456789012:jobs", "url must be the queue's URL"],
  ["https://sqs.eu-west-1.amazonaws.com/123456789012/jobs.fifo", "Use a standard queue"],
])("sqsQueue refuses the url %s", (url, message) => {
  expect(() => sqsQueue(sqsClient("http://127.0.0.1:1"), { url })).toThrow(message);
});

test("queueHandler says so when a schedule invokes it", async () => {
  const { scheduler } = deploy(sqsClient("http://127.0.0.1:1"), "http://127.0.0.1:1/123456789012/jobs");
  await expect(queueHandler(scheduler)({ source: "aws.scheduler" }, context)).rejects.toThrow("schedulerHandler");
});

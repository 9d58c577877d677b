import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createGuard, memoryStore } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { createScheduler } from "tickguard/scheduler";
import { webhookAlerts } from "tickguard/telemetry";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../../harness/loopback.ts";
import { scheduled } from "../support/scheduled.ts";
import { failing, HOUR } from "../support/world.ts";

/** `answer` gives a status and headers, or nothing to accept. */
async function receiver(answer = () => {}) {
  const [requests, posts] = [[], []];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ body, at: performance.now() });
    const [status, headers] = answer(body, requests.length) ?? [200];
    if (status === 200) posts.push(body);
    response.writeHead(status, headers).end();
  });
  const { url, stop } = await listen(server);
  onTestFinished(stop);
  const told = () => posts.flatMap((post) => post.alerts ?? post).map(({ type, name }) => `${type} ${name}`);
  return { url: `${url}/hooks/s3cret`, requests, posts, told };
}

const names = (count) => Array.from({ length: count }, (_, at) => `job-${at}`);
const doomed = (count) => Object.fromEntries(names(count).map((name) => [name, { run: failing }]));

// A delay is due at once, and then not again in the test.
const schedulerOf = (onAlert, jobs) =>
  createScheduler({ store: memoryStore(), schedule: { fixedDelay: "1d" }, maxAttempts: 1, log: false, onAlert, jobs });

test("500 jobs that fail together are told in one post, which waits for Retry-After", async () => {
  const hook = await receiver((_, count) => (count === 1 ? [429, { "retry-after": "1" }] : undefined));
  const scheduler = schedulerOf(webhookAlerts({ url: hook.url }), doomed(500));
  expect((await scheduler.runDue()).alerts).toHaveLength(500);
  await scheduler.runDue();
  expect(hook.requests).toHaveLength(2);
  expect(hook.requests[1].at - hook.requests[0].at).toBeGreaterThan(990);
  expect(hook.told().sort()).toEqual(
    names(500)
      .map((name) => `gave-up ${name}`)
      .sort(),
  );
  expect(hook.posts[0].text).toContain('"job-499"');
  expect(hook.posts[0].text.length).toBeLessThan(40_000);
});

test.each([
  ["seconds", () => "600"],
  ["a date", () => new Date(Date.now() + 600_000).toUTCString()],
])("a long Retry-After in %s keeps later wake-ups from posting, and the alerts stay due", async (_, wait) => {
  const hook = await receiver((_, count) => (count === 1 ? [429, { "retry-after": wait() }] : undefined));
  const scheduler = schedulerOf(webhookAlerts({ url: hook.url }), doomed(3));
  expect([(await scheduler.runDue()).alerts, (await scheduler.runDue()).alerts]).toEqual([[], []]);
  expect(hook.requests).toHaveLength(1);
  vi.setSystemTime(Date.now() + HOUR);
  onTestFinished(() => vi.useRealTimers());
  await scheduler.runDue();
  expect([hook.requests.length, hook.told().length]).toEqual([2, 3]);
});

test("a job that is still running holds back no other's alert, which is posted in the plain shape", async () => {
  const hook = await receiver();
  const slow = { run: () => vi.waitUntil(() => hook.posts.length, 8000) };
  const { runs } = await schedulerOf(webhookAlerts({ url: hook.url }), { ...doomed(1), slow }).runDue();
  expect(runs.map(({ result }) => result)).toEqual(["failed", "succeeded"]);
  expect(hook.posts).toMatchObject([{ type: "gave-up", name: "job-0", text: expect.stringContaining("gave up") }]);
});

test("the alerts of a job whose queue function throws are in the same post as the others", async () => {
  const hook = await receiver();
  const job = { schedule: "0 * * * *", missedTicks: "latest" };
  const queue = () => {
    throw new Error("no binding");
  };
  const jobs = { broken: { ...job, queue }, plain: { ...job, maxAttempts: 1, run: failing } };
  const world = scheduled({}, { jobs: { broken: job, plain: job } });
  await world.wake();
  await world.skipTo("13:10");
  await expect(
    world.build({ jobs, onAlert: webhookAlerts({ url: hook.url }) }).runDue(world.process()),
  ).rejects.toThrow("no binding");
  expect([hook.posts.length, hook.told().sort()]).toEqual([1, ["gave-up plain", "overdue broken"]]);
});

test("two wake-ups share no post, since on Workers neither may wait for the other", async () => {
  const hook = await receiver();
  const onAlert = webhookAlerts({ url: hook.url });
  await Promise.all([2, 3].map((count) => schedulerOf(onAlert, doomed(count)).runDue()));
  expect(hook.posts.map(({ alerts }) => alerts.length).sort()).toEqual([2, 3]);
});

test("a post that is too large for its receiver is split", async () => {
  const hook = await receiver(({ alerts }) => (alerts?.length > 3 ? [413] : undefined));
  await schedulerOf(webhookAlerts({ url: hook.url }), doomed(10)).runDue();
  expect(new Set(hook.told()).size).toBe(10);
});

test("sendAlerts makes one post, through a wrapper too, with each job's alerts in order and told only once accepted", async () => {
  const hook = await receiver((_, count) => (count === 1 ? [500] : undefined));
  const store = memoryStore();
  for (const name of names(15)) {
    for (const tick of [Date.now() - HOUR, Date.now()]) {
      await createGuard({ store })
        .run({ name, tick }, failing)
        .catch(() => {});
    }
  }
  const post = webhookAlerts({ url: hook.url });
  const send = () => createAdmin({ store }).sendAlerts(async (alert) => void (await post(alert)));
  await expect(send()).rejects.toThrow("status 500");
  expect([(await send()).length, await send(), hook.requests.length]).toEqual([30, [], 2]);
  expect(hook.told().filter((each) => each.endsWith("job-7"))).toEqual(["failing job-7", "gave-up job-7"]);
});

test.each([1, 2])("the error's text is in a post of %i only with includeErrors", async (count) => {
  const [without, including] = [await receiver(), await receiver()];
  await schedulerOf(webhookAlerts({ url: without.url }), doomed(count)).runDue();
  await schedulerOf(webhookAlerts({ url: including.url, includeErrors: true }), doomed(count)).runDue();
  expect(without.told()).toHaveLength(count);
  expect(JSON.stringify(without.posts)).not.toContain("The job failed.");
  const [post] = including.posts;
  expect(post.text).toContain("Error: The job failed.");
  expect((post.alerts?.[0] ?? post).error).toEqual({ name: "Error", message: "The job failed." });
});

import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Listening, listen } from "../../harness/loopback.ts";
import { type RunningWorker, startWorker } from "../../harness/servers/workerd.ts";
import { REMOTE_STORES } from "./remote-stores.ts";

const BACKOFF_MS = 1000;
const RACERS = 10;

const stores = Object.entries({ "a Durable Object": {}, ...REMOTE_STORES });

for (const [title, { isMissing, start, bind }] of stores) {
  describe.skipIf(isMissing)(`a scheduler on workerd and ${title}`, () => {
    const calls = [];
    /** By job: the status with which the service answers its next calls. After those it answers 200. */
    const answers = {};
    const racers = [];
    let service: Listening;
    let server: Listening | undefined;
    let worker: RunningWorker;
    beforeAll(async () => {
      service = await listen(
        createServer(async (request, response) => {
          if (request.url === "/meet") return meet(response);
          const call = await json(request);
          calls.push({ ...call, at: performance.now() });
          response.writeHead((await answers[call.name]?.shift()) ?? 200).end();
        }),
      );
      server = await start?.();
      const bindings = { SERVICE_URL: service.url, ...bind?.(server.url, server) };
      worker = await startWorker(new URL("fixtures/scheduler.ts", import.meta.url), { bindings });
    });
    afterAll(() => Promise.all([worker?.stop(), server?.stop(), service.stop()]));

    function meet(response) {
      if (racers.push(response) < RACERS) return;
      for (const racer of racers.splice(0)) racer.end();
    }
    const wake = (job) => worker.scheduled(JSON.stringify(job), Date.now());
    // The next minute may begin during a test, and its tick then follows the first.
    function callsForFirstTick({ name }) {
      const own = calls.filter((call) => call.name === name);
      return own.filter(({ tick }) => tick === own[0].tick);
    }
    const storedTick = (job) => worker.call("tick", callsForFirstTick(job)[0]);
    async function wakeUntilCalls(job, count) {
      while (callsForFirstTick(job).length < count) {
        expect(await wake(job)).toBe("ok");
        await sleep(200);
      }
    }

    test("a tick that failed runs again after its backoff, under the same key, and then no more", async () => {
      const job = { name: "fails-once", backoff: BACKOFF_MS };
      answers[job.name] = [503];
      await wakeUntilCalls(job, 2);
      await wake(job);

      const [first, second, ...more] = callsForFirstTick(job);
      expect([first.attempt, second.attempt, more]).toEqual([1, 2, []]);
      expect(second.idempotencyKey).toBe(first.idempotencyKey);
      expect(second.at - first.at).toBeGreaterThanOrEqual(BACKOFF_MS);
      expect(await storedTick(job)).toMatchObject({ status: "succeeded", attempts: 2 });
    });

    test("the invocation that gives a tick up fails, and the store says why", async () => {
      const job = { name: "given-up", maxAttempts: 1 };
      answers[job.name] = [503];
      expect(await wake(job)).toBe("exception");
      expect(await wake(job)).toBe("ok");
      expect(callsForFirstTick(job)).toHaveLength(1);
      expect(await storedTick(job)).toMatchObject({
        status: "failed",
        error: { message: "The service answered 503." },
      });
    });

    test("of wake-ups that race for a new job and then for its retry, one runs each attempt", async () => {
      const job = { name: "raced", races: true, backoff: BACKOFF_MS };
      answers[job.name] = [503];
      const race = () => Promise.all(Array.from({ length: RACERS }, () => wake(job)));
      while (callsForFirstTick(job).length < 2) {
        expect(await race()).toEqual(Array(RACERS).fill("ok"));
        await sleep(BACKOFF_MS);
      }
      await race();
      expect(callsForFirstTick(job).map(({ attempt }) => attempt)).toEqual([1, 2]);
      expect(await storedTick(job)).toMatchObject({ status: "succeeded", attempts: 2 });
    });

    test("a run that dies with workerd is taken up from its checkpoint", async () => {
      const job = { name: "killed", backoff: 0 };
      answers[job.name] = [new Promise(() => {})];
      const cutOff = wake({ ...job, heartbeat: "1s" }).catch(() => "cut off");
      await expect.poll(() => callsForFirstTick(job), { timeout: 30_000 }).toHaveLength(1);
      await worker.restart();
      expect(await cutOff).toBe("cut off");

      await wakeUntilCalls(job, 2);
      await wake(job);
      const [{ attempt }, ...later] = callsForFirstTick(job);
      expect(later).toMatchObject([{ attempt: attempt + 1, checkpoint: `attempt ${attempt}` }]);
      expect(await storedTick(job)).toMatchObject({ status: "succeeded" });
    });
  });
}

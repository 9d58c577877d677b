// A consumer is a wake-up of the one job or key that a message names.

import { isOutage } from "../../engine/asking.ts";
import type { Seen } from "../../engine/claim.ts";
import { writeLog } from "../../engine/log.ts";
import { SECOND } from "../../options/duration.ts";
import { hostOf } from "../../store/host.ts";
import { sleep } from "../../store/sleep.ts";
import type { Occasion, Waker, WakeUpCall } from "../contract.ts";
import type { PlannedJob } from "../job.ts";
import { createCrew } from "../keys/crew.ts";
import { MIN_SLEEP_MS } from "../long-lived.ts";
import { nothingYet } from "../report.ts";
import { type Site, siteOfWakeUp } from "../site.ts";
import { lastStartOf, runDueTicks, type Waking } from "../wake.ts";
import { decodeMessage, type Message } from "./message.ts";
import { delayToStart } from "./stamp.ts";

/** A message as a platform delivers it. One of its two methods is called, as soon as that is known. */
export interface Delivered {
  id: string;
  body: unknown;
  done(): void;
  giveBack(): void;
}

// A queue's clock and the store's may differ. A message that is earlier than this leaves its row to the next wake-up.
const MAX_EARLY_MS = 5 * SECOND;

function findJob(jobs: PlannedJob[], { name, key }: Message): PlannedJob | undefined {
  const job = jobs.find(({ config }) => config.name === name);
  // It may be dynamic, and starts nothing either way.
  if (job?.planning.isOff) return job;
  return (job?.planning.isDynamic ? key !== undefined : job?.config.key === key) ? job : undefined;
}

function look(waking: Waking, key: string | undefined): Promise<Seen | undefined> {
  const { job, site } = waking;
  return job.planning.isDynamic && key !== undefined ? createCrew(job, site).runOne(waking, key) : runDueTicks(waking);
}

/** It raises no alert. What a run calls for is in the rows, where the next wake-up finds it. */
async function runOrWait(waking: Waking, key: string | undefined): Promise<void> {
  const { site, occasion, woken } = waking;
  const host = hostOf(site.store);
  const waitsUntil = Math.min(host.now() + MAX_EARLY_MS, lastStartOf(occasion));
  for (;;) {
    const seen = await look(waking, key);
    const delayMs = seen && woken.runs.length === 0 ? delayToStart(seen.state, seen.time) : undefined;
    if (!delayMs || host.now() + delayMs > waitsUntil) return;
    await sleep(host, Math.max(MIN_SLEEP_MS, delayMs));
  }
}

function mayStartAnother({ store, room }: Site, occasion: Occasion): boolean {
  if (hostOf(store).now() > lastStartOf(occasion) || !room.take()) return false;
  room.free();
  return true;
}

/** Takes the messages one at a time. Rejects only if the scheduler's `store` or `namespace` function throws. */
export async function consume(waker: Waker, env: unknown, call: WakeUpCall, batch: Delivered[]): Promise<void> {
  const { config, jobs, placeOf } = waker;
  const site = siteOfWakeUp(config, await placeOf(env));
  const occasion = { ...call, beganAt: hostOf(site.store).now() };
  let isOver = false;

  /** The body is not logged, since it may be somebody else's, and hold anything. */
  function turnAway({ id }: Delivered, status: string, note: string, message?: Message): void {
    writeLog("error", { status, name: "scheduler", ...message, messageId: id, note }, config.log);
  }

  /** Gives whether the message is done with. */
  async function take(delivered: Delivered): Promise<boolean> {
    const message = decodeMessage(delivered.body);
    if (!message) {
      turnAway(delivered, "message-dropped", "It is not tickguard's. Give the scheduler a queue of its own.");
      return true;
    }
    if (message.namespace !== site.namespace) {
      const note = `This consumer has the namespace "${site.namespace}". Give each namespace a queue of its own.`;
      turnAway(delivered, "message-refused", note, message);
      return false;
    }
    const job = findJob(jobs, message);
    if (!job) {
      const note = "This consumer has no such job. If a wake-up still has it, the message is sent again.";
      turnAway(delivered, "message-dropped", note, message);
      return true;
    }
    if (isOver) return false;
    const woken = nothingYet();
    await runOrWait({ job, site, occasion, woken }, message.key);
    isOver = isOutage(woken.fault) || !mayStartAnother(site, occasion);
    return !("fault" in woken);
  }

  for (const delivered of batch) {
    if (await take(delivered)) delivered.done();
    else delivered.giveBack();
  }
}

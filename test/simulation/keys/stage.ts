// The processes of a history of keys: those that edit keys, and those that run them.

import type { GuardEvent, Run } from "../../../src/index.ts";
import { keyInRow } from "../../../src/keys/rows.ts";
import { SECOND } from "../../../src/options/duration.ts";
import { startScheduler } from "../../../src/platforms/node/index.ts";
import { wakerOf } from "../../../src/scheduler/contract.ts";
import { type Alert, createScheduler, type KeySchedule } from "../../../src/scheduler/index.ts";
import { consume, type Delivered } from "../../../src/scheduler/queue/consume.ts";
import { keyOfJob } from "../world/keys.ts";
import { createNetwork, type HostedStore, type Network } from "../world/network.ts";
import { drawOdds, type Process, type ProcessOdds, startProcess } from "../world/process.ts";
import { timeOfDay, type World } from "../world/world.ts";
import type { Edit, KeyRun, KeysHistory, Waker, Wish } from "./history.ts";
import { JOB, type KeysPlan, LEASE_MS } from "./plan.ts";
import { createQueue, type FaultyQueue } from "./queue.ts";
import { drawTimer } from "./wishes.ts";

export interface Stage extends Omit<KeysHistory, "rest" | "keptKeys"> {
  world: World;
  network: Network;
  odds: ProcessOdds;
  /** The odds that the receiver of an alert is down. */
  alertOdds: number;
  queue?: FaultyQueue;
  onRun?: (key: string) => void;
}

export const GROUP = `${keyOfJob(JOB)}/`;

export function createStage(world: World, plan: KeysPlan): Stage {
  world.trace?.("plan", JSON.stringify(plan));
  world.reached.add(`woken by: ${plan.wokenBy}`);
  const stage: Stage = {
    ...{ world, plan, sent: [], edits: [], wakers: [], landings: [], runs: [], alerts: [], probes: [] },
    network: createNetwork(world, { spanMs: plan.spanMs, leaseMs: LEASE_MS, index: plan.index }),
    odds: drawOdds(world, LEASE_MS),
    alertOdds: world.random.pick([0, 0, 0.3]),
  };
  if (plan.wokenBy === "queue") stage.queue = createQueue(world, stage, (batch) => startConsumer(stage, batch));
  return stage;
}

/** `by` is asked once a write to a key has landed. */
function connect({ world, network, landings }: Stage, process: Process, by: () => Edit | Waker) {
  return network.connect(process, ({ key }) => {
    if (key.startsWith(GROUP)) landings.push({ key: keyInRow(key), at: world.clock.now(), by: by() });
  });
}

async function work(stage: Stage, waker: Waker, process: Process, run: Run): Promise<unknown> {
  const { world, plan, runs, landings } = stage;
  const { clock, random } = world;
  const { key = "", data, signal } = run;
  const tick = run.tick?.getTime() ?? 0;
  const seen: KeyRun = { key, tick, data, waker, startedAt: clock.now(), landed: landings.length };
  runs.push(seen);
  signal.addEventListener("abort", () => Object.assign(seen, { abortedAt: clock.now() }));
  world.trace?.(process.name, `runs ${key} at ${timeOfDay(tick)}, attempt ${run.attempt}, with ${data}`);
  if (run.attempt > 1) world.reached.add("retry");
  try {
    if (!world.healed) {
      stage.onRun?.(key);
      if (random.chance(0.2)) {
        world.reached.add("run that sets its own timer");
        await edit(stage, key, drawTimer(stage), process);
      }
      await process.sleep(random.between(0, random.pick([0, 200, 200, LEASE_MS / 3, 1.5 * LEASE_MS])));
      if (plan.extras && random.chance(0.2)) {
        world.reached.add("run that continues later");
        return run.continueLater(seen.landed);
      }
      if (plan.extras && random.chance(0.3)) {
        await run.commit([() => Object.assign(seen, { hasSucceeded: true, recordedAt: clock.now() })]);
        world.reached.add("commit");
      }
      if (random.chance(plan.failureOdds)) throw new Error("The work failed.");
    }
    seen.hasSucceeded = true;
    return undefined;
  } finally {
    seen.endedAt = clock.now();
    world.trace?.(process.name, `ends ${key}, ${seen.hasSucceeded ? "well" : "badly"}`);
  }
}

function schedulerOf(stage: Stage, process: Process, store: HostedStore, waker?: Waker) {
  const { world, plan, runs, alerts, alertOdds } = stage;
  const { missedTicks, maxAttempts, concurrency, pollEveryMs } = plan;

  function onEvent(event: GuardEvent): void {
    if (event.type !== "finished" || event.result !== "succeeded" || event.lease !== "released") return;
    const run = runs.findLast((each) => each.waker === waker && each.key === event.key);
    if (run) run.recordedAt ??= world.clock.now();
  }
  function onAlert({ type, count, message }: Alert): void {
    if (!world.healed && world.random.chance(alertOdds)) throw new Error("The receiver is down.");
    const sender = waker as Waker;
    alerts.push({ type, count, at: world.clock.now(), sender, faultsBefore: sender.traffic.faults.length });
    world.reached.add(`alert: ${type}`);
    world.trace?.(process.name, `alerts: ${type} (${count}). ${message}`);
  }
  const { maxStoreCalls, ...extras } = plan.extras ?? {};
  const policy = { ...extras, missedTicks, maxAttempts, backoff: 10 * SECOND, lockAtMostFor: LEASE_MS };
  const run = (given: Run): Promise<unknown> => work(stage, waker as Waker, process, given);
  return createScheduler({
    ...{ store, holder: process.name, log: false, onEvent, onAlert, maxStoreCalls },
    ...{ concurrency: concurrency[1], pollEvery: pollEveryMs, queue: waker && stage.queue?.from(process, waker) },
    jobs: { [JOB]: { schedule: "dynamic", ...policy, concurrency: concurrency[0], run } },
  });
}

function scheduleOf(wish: Exclude<Wish, { unschedule: true }>): KeySchedule {
  return "minutes" in wish ? { cron: `*/${wish.minutes} * * * *`, endAt: wish.endAt } : wish;
}

/** From a new process, unless a run makes the call. Never rejects. */
export async function edit(stage: Stage, key: string, wish: Wish, caller?: Process): Promise<Edit> {
  const { world, edits, odds } = stage;
  const { clock } = world;
  const id = edits.length + 1;
  const process = caller ?? startProcess(world, `edit-${id}`, odds);
  const made: Edit = { id, key, wish, process, calledAt: clock.now() };
  edits.push(made);
  const scheduler = schedulerOf(stage, process, connect(stage, process, () => made).store);
  const shown = (name: string, value: unknown) => (/at$/i.test(name) ? timeOfDay(Number(value)) : value);
  world.trace?.(process.name, `makes edit ${id} of ${key}: ${JSON.stringify(wish, shown)}`);
  try {
    if ("unschedule" in wish) made.unscheduled = await scheduler.unschedule(JOB, { key });
    else made.next = (await scheduler.schedule(JOB, { key, schedule: scheduleOf(wish), data: id })).next?.getTime();
    made.resolvedAt = clock.now();
    if (made.unscheduled?.isRunning) world.reached.add("unschedule during a run");
    world.trace?.(process.name, `edit ${id} gives ${JSON.stringify(made.unscheduled ?? timeOfDay(made.next ?? 0))}`);
  } catch (error) {
    made.rejectedAt = clock.now();
    world.reached.add("edit that rejects");
    world.trace?.(process.name, `edit ${id} rejects: ${error}`);
  }
  if (!caller) process.finished = true;
  return made;
}

function startWaker(stage: Stage, kind: string) {
  const { world, wakers, odds } = stage;
  const process = startProcess(world, `${kind}-${wakers.length + 1}`, odds);
  const { store, traffic } = connect(stage, process, (): Waker => waker);
  const waker: Waker = { process, traffic, startedAt: world.clock.now() };
  wakers.push(waker);
  function end(): void {
    waker.endedAt = world.clock.now();
    process.finished = true;
  }
  return { process, end, scheduler: schedulerOf(stage, process, store, waker) };
}

export function wakeUp(stage: Stage): void {
  const { scheduler, end } = startWaker(stage, "wake-up");
  scheduler.runDue().then(end, end);
}

function startConsumer(stage: Stage, batch: Delivered[]): void {
  const { scheduler, end } = startWaker(stage, "consumer");
  consume(wakerOf(scheduler), undefined, {}, batch).then(end, end);
}

/** Runs the scheduler in a process that lives on, and stops it later. */
export function startReplica(stage: Stage, lifeMs: number): void {
  const { scheduler, process, end } = startWaker(stage, "replica");
  const { stop } = startScheduler(scheduler);
  void process.sleep(lifeMs).then(async () => {
    stage.world.trace?.(process.name, "is stopped");
    await stop({ drainFor: stage.world.random.pick([0, 20 * SECOND]) });
    // The process exits, whatever is still at work in it.
    process.kill("exit");
    end();
  });
}

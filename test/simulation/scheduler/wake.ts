import { lambdaContext, ruleEvent } from "../../../harness/lambda-fixtures.ts";
import type { GuardEvent, Run } from "../../../src/index.ts";
import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import { createScheduler, NonRetryableError, type Scheduler } from "../../../src/scheduler/index.ts";
import { schedulerHandler as onLambda } from "../../../src/triggers/lambda/index.ts";
import { startScheduler } from "../../../src/triggers/node/index.ts";
import { schedulerHandler as onWorkers } from "../../../src/triggers/workers/index.ts";
import type { SeenCall } from "../jobs/history.ts";
import { listen } from "../jobs/invoke.ts";
import { capMs, leaseMs, platformLimitMs } from "../jobs/plan.ts";
import { work } from "../jobs/work.ts";
import type { Process } from "../world/process.ts";
import type { Waker } from "./history.ts";
import type { Version } from "./plan.ts";
import { receive, type Stage, startActor } from "./stage.ts";

function deployedVersion({ world, plan }: Stage): Version {
  const { versions, rollout } = plan;
  const now = world.clock.now();
  const isOld = !world.healed && (now < rollout.from || (now < rollout.until && world.random.chance(0.5)));
  const version = versions.at(isOld ? 0 : -1) as Version;
  if (version !== versions[0]) world.reached.add("changed schedule");
  return version;
}

/** The guard's job, which may also give its tick up, or ask for a wait before its next leg. */
async function scheduledWork(stage: Stage, process: Process, call: SeenCall, run: Run): Promise<unknown> {
  const { world, plan } = stage;
  const after = world.random.pick([undefined, undefined, 90 * SECOND]);
  const continueLater: Run["continueLater"] = (value) => run.continueLater(value, { after });
  const setting = { world, process, call, capMs: capMs(plan), usesCheckpoints: plan.usesCheckpoints };
  stage.onRun?.(call.tick ?? 0);
  try {
    return await work(setting, { ...run, continueLater });
  } catch (error) {
    if (!call.run || !world.random.chance(0.1)) throw error;
    world.fault(call.name, "error that no retry mends");
    call.run.result = new NonRetryableError("The input is wrong.");
    throw call.run.result;
  }
}

/** A new process with the scheduler in it. Each turn that a listener hears of counts as a call. */
function deploy(stage: Stage, kind: string): { waker: Waker; process: Process; scheduler: Scheduler } {
  const { world, plan, wakers, calls } = stage;
  const { clock } = world;
  const waker = { ...startActor(stage, `${kind}-${wakers.length + 1}`), version: deployedVersion(stage) };
  const { name, process, traffic, store } = waker;
  wakers.push(waker);
  world.reached.add(`woken by: ${kind}`);
  world.trace?.(name, `starts with ${waker.version.schedule[0]}`);
  const killedAt = clock.now() + platformLimitMs(plan, plan.trigger);
  const turns = new Map<string, SeenCall>();
  let idleSince = clock.now();
  let starting: SeenCall;

  function onEvent(event: GuardEvent): void {
    const tick = event.tick?.getTime();
    if (event.type === "warning" && event.code === "gave-up") {
      stage.giveUps.push({ tick: tick ?? 0, after: idleSince, at: clock.now() });
    }
    const call = turns.get(event.runId) ?? {
      name: `${name}.${turns.size + 1}`,
      trigger: plan.trigger,
      tick,
      process,
      traffic,
      isHealed: world.healed,
      // The earliest from which its lease can have been counted. None outlasts the platform's limit.
      calledAt: Math.min(idleSince, killedAt - leaseMs(plan)),
      earlierRuns: [],
      drops: [],
    };
    turns.set(event.runId, call);
    if (event.type === "started") {
      starting = Object.assign(call, { tick });
      calls.push(call);
    }
    // The next turn begins only once this one is recorded.
    if (event.type === "finished") idleSince = clock.now();
    listen({ world, plan, onLease: () => {} }, call, event);
  }

  const scheduler = createScheduler({
    ...plan.options,
    ...plan.policy,
    heartbeat: plan.options.heartbeat ?? false,
    onStoreError: "throw",
    store,
    holder: name,
    log: false,
    onEvent,
    onAlert: (alert) => receive(stage, waker, alert),
    jobs: { job: { schedule: waker.version.schedule, run: (run) => scheduledWork(stage, process, starting, run) } },
  });
  return { waker, process, scheduler };
}

function callPlatform({ world: { clock }, plan }: Stage, scheduler: Scheduler, minute: number): Promise<unknown> {
  switch (plan.trigger) {
    case "guard":
      return scheduler.runDue();
    case "lambda":
      return onLambda(scheduler)(ruleEvent(minute), lambdaContext(clock.now, plan.lambdaTimeoutMs, "request"));
    case "workers":
      return onWorkers(scheduler)({ scheduledTime: minute } as ScheduledController, {}, {} as ExecutionContext);
  }
}

/** One wake-up, which the platform had scheduled for that minute. */
export function wakeUp(stage: Stage, minute = stage.world.clock.now() - (stage.world.clock.now() % MINUTE)): Waker {
  const { world, plan } = stage;
  const { waker, process, scheduler } = deploy(stage, plan.trigger === "guard" ? "runDue" : plan.trigger);
  const limitMs = platformLimitMs(plan, plan.trigger);
  const spare = limitMs < Infinity ? world.clock.after(limitMs, () => process.kill("kill by the platform")) : undefined;

  function settle(how: string): void {
    waker.settledAt = world.clock.now();
    process.finished = true;
    spare?.();
    world.reached.add(how);
    world.trace?.(waker.name, how);
  }
  callPlatform(stage, scheduler, minute).then(
    () => settle("wake-up resolves"),
    (error) => settle(`wake-up rejects: ${error.name}`),
  );
  return waker;
}

/** Runs the scheduler in a process that lives on, and stops it later. */
export function startReplica(stage: Stage, lifeMs: number): void {
  const { world } = stage;
  const { waker, process, scheduler } = deploy(stage, "replica");
  const { stop } = startScheduler(scheduler);
  void process.sleep(lifeMs).then(async () => {
    world.trace?.(waker.name, "is stopped");
    await stop({ drainFor: world.random.pick([0, 20 * SECOND]) });
    // The process exits, whatever is still at work in it.
    process.kill("exit");
  });
}

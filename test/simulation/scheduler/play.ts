import { NOON } from "../../../harness/fake-time.ts";
import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import type { Order } from "../jobs/history.ts";
import { historyOf } from "../jobs/play.ts";
import type { World } from "../world/world.ts";
import type { SchedulerHistory } from "./history.ts";
import { act, addOperator } from "./operator.ts";
import { commonTicks, LAST_TICK } from "./plan.ts";
import { createStage, look, type Stage } from "./stage.ts";
import { callGuard, startReplica, wakeUp } from "./wake.ts";

export const WAKE_UP_FAULTS = ["lost wake-up", "doubled wake-up", "late wake-up", "early wake-up"];

// Longer than a lease and the backoff after it, a hold, and an alert's claim.
const QUIET_MS = 8 * MINUTE;

function scheduleWakeUps(stage: Stage, wake: typeof wakeUp): void {
  const { world, plan } = stage;
  const { clock, random } = world;
  const lossOdds = random.pick([0, 0.2, 0.5]);
  const doubleOdds = random.pick([0, 0.2, 0.4]);
  function wakeAt(minute: number, delayMs: number, fault?: string): void {
    clock.after(minute + delayMs - clock.now(), () => {
      if (fault) world.fault("platform", fault);
      wake(stage, minute);
    });
  }

  for (let minute = NOON; minute <= NOON + plan.spanMs; minute += MINUTE) {
    if (minute > NOON && random.chance(lossOdds)) {
      world.reached.add("lost wake-up");
      continue;
    }
    const delayMs = random.between(0, 2 * SECOND);
    if (random.chance(0.1)) wakeAt(minute, random.between(5 * SECOND, 2 * MINUTE), "late wake-up");
    else if (random.chance(0.15)) wakeAt(minute, -delayMs, "early wake-up");
    else wakeAt(minute, delayMs);
    if (random.chance(doubleOdds)) {
      wakeAt(minute, delayMs + random.between(0, random.pick([0, 40, MINUTE])), "doubled wake-up");
    }
  }
}

function scheduleReplicas(stage: Stage): void {
  const { clock, random } = stage.world;
  const { spanMs } = stage.plan;
  for (let replica = random.between(0, 1); replica < 3; replica++) {
    // Often stopped just as a tick is due, so that a lease is given back.
    const startMs = random.between(0, (replica * spanMs) / 3);
    const stopMs = startMs + random.between(MINUTE, spanMs);
    const atTickMs = stopMs - (stopMs % MINUTE) + random.between(0, 60);
    clock.after(startMs, () => startReplica(stage, random.pick([stopMs, atTickMs]) - startMs));
  }
}

/** Wakes it now and then, until a wake-up finds nothing to write, or the last tick is near. */
async function wakeUntilIdle(stage: Stage, until: number): Promise<void> {
  const { clock } = stage.world;
  let isIdle = false;
  while (!isIdle && clock.now() + QUIET_MS < until) {
    clock.after(QUIET_MS, () => wakeUp(stage));
    await clock.drain();
    isIdle = stage.wakers.at(-1)?.traffic.writes.length === 0;
  }
}

async function play(stage: Stage, wake = wakeUp): Promise<SchedulerHistory> {
  const { world, plan, calls, actions } = stage;
  const { clock } = world;
  if (plan.isLongLived) scheduleReplicas(stage);
  else scheduleWakeUps(stage, wake);
  await clock.drain();

  world.healed = true;
  world.trace?.("platform", "the faults heal");
  if (actions.some(({ verb }) => verb === "pause")) act(stage, { verb: "resume" });
  await wakeUntilIdle(stage, LAST_TICK);
  clock.after(LAST_TICK + plan.policy.jitter + 2 * SECOND - clock.now(), () => wakeUp(stage));
  await clock.drain();
  const [end] = await Promise.all([look(stage), clock.drain()]);

  const orders = actions.flatMap(({ verb, calledAt, ...action }): Order[] =>
    verb === "release" ? [{ ...action, verb, askedAt: calledAt }] : [],
  );
  return { ...stage, ...historyOf({ plan, calls, orders }), plan, end };
}

/** A scheduler's job, which a platform wakes each minute, or which replicas keep. */
export const playScheduler = (world: World): Promise<SchedulerHistory> => play(createStage(world));

/** The same, with an operator. */
export function playOperatedScheduler(world: World): Promise<SchedulerHistory> {
  const stage = createStage(world);
  addOperator(stage);
  return play(stage);
}

/** A job that moves from a guard to the scheduler, in a deploy during which both are called. */
export function playHandover(world: World): Promise<SchedulerHistory> {
  const stage = createStage(world);
  const { plan } = stage;
  Object.assign(plan, { trigger: "guard", isLongLived: false, versions: plan.versions.slice(0, 1) });
  return play(stage, (_stage, minute = NOON) => {
    const now = world.clock.now();
    const isGuarded = now < plan.rollout.from || (now < plan.rollout.until && world.random.chance(0.5));
    if (!isGuarded) wakeUp(stage, minute);
    else if (commonTicks(plan).includes(minute)) callGuard(stage, minute);
  });
}

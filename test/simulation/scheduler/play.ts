import { DAY, HOUR, MINUTE, SECOND } from "../../../src/options/duration.ts";
import type { Order } from "../jobs/history.ts";
import { historyOf } from "../jobs/play.ts";
import type { World } from "../world/world.ts";
import { drawDays } from "./days.ts";
import type { SchedulerHistory } from "./history.ts";
import { act, addOperator } from "./operator.ts";
import { drawBursts, drawPolicy, drawSchedulerPlan, MAX_JITTER_MS, withDefaults } from "./plan.ts";
import { createStages, look, lookSoon, type Stages } from "./stage.ts";
import { callGuard, startReplica, wakeUp } from "./wake.ts";

export const WAKE_UP_FAULTS = ["lost wake-up", "doubled wake-up", "late wake-up", "early wake-up"];

// Longer than a lease and the backoff after it, a hold, and an alert's claim.
const QUIET_MS = 8 * MINUTE;
const DEFAULT_QUIET_MS = 80 * MINUTE;
const MAX_QUIET_WAKE_UPS = 60;

function scheduleWakeUps(stages: Stages, wake: typeof wakeUp): void {
  const { world, plan } = stages[0];
  const { clock, random } = world;
  const lossOdds = random.pick([0, 0.2, 0.5]);
  const doubleOdds = random.pick([0, 0.2, 0.4]);
  function wakeAt(minute: number, delayMs: number, fault?: string): void {
    clock.after(minute + delayMs - clock.now(), () => {
      if (fault) world.fault("platform", fault);
      wake(stages, minute);
    });
  }

  for (const minute of plan.minutes) {
    if (minute > plan.startsAt && random.chance(lossOdds)) {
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

function scheduleReplicas(stages: Stages): void {
  const { clock, random } = stages[0].world;
  const { spanMs } = stages[0].plan;
  for (let replica = random.between(0, 1); replica < 3; replica++) {
    // Often stopped just as a tick is due, so that a lease is given back.
    const startMs = random.between(0, (replica * spanMs) / 3);
    const stopMs = startMs + random.between(MINUTE, spanMs);
    const atTickMs = stopMs - (stopMs % MINUTE) + random.between(0, 60);
    clock.after(startMs, () => startReplica(stages, random.pick([stopMs, atTickMs]) - startMs));
  }
}

/** Wakes it now and then, until a wake-up finds nothing to write. */
async function wakeUntilIdle(stages: Stages): Promise<void> {
  const { world, plan } = stages[0];
  for (let left = MAX_QUIET_WAKE_UPS; left > 0; left--) {
    await wakeAfter(stages, plan.isBare ? DEFAULT_QUIET_MS : QUIET_MS);
    if (stages.every(({ wakers }) => wakers.at(-1)?.traffic.writes.length === 0)) return;
  }
  world.trace?.("platform", "the job never comes to rest");
}

function wakeAfter(stages: Stages, delayMs: number): Promise<void> {
  const { clock } = stages[0].world;
  clock.after(delayMs, () => wakeUp(stages));
  return clock.drain();
}

/** Plays the faulty phase, and then one more tick. */
async function play(stages: Stages, wake = wakeUp): Promise<SchedulerHistory[]> {
  const [{ world, plan, actions }] = stages;
  const { clock, random } = world;
  if (plan.handler === "replica") scheduleReplicas(stages);
  else scheduleWakeUps(stages, wake);
  // Also when nothing has been written for a while, since health must notice that too.
  clock.after(random.between(0, plan.spanMs + QUIET_MS), () => lookSoon(random.pick(stages)));
  await clock.drain();

  world.healed = true;
  world.trace?.("platform", "the faults heal");
  if (actions.some(({ verb }) => verb === "pause")) act(stages[0], { verb: "resume" });
  await wakeUntilIdle(stages);
  // A tick that is still waiting out its jitter has had no wake-up either.
  const lastTick = plan.versions.at(-1)?.ticks.find((tick) => tick + plan.policy.jitter > clock.now()) as number;
  await wakeAfter(stages, lastTick + MAX_JITTER_MS + 2 * SECOND - clock.now());
  // An alert of missed ticks waits for up to a day after the one before it.
  await wakeAfter(stages, DAY + HOUR);

  const histories: SchedulerHistory[] = [];
  for (const stage of stages) {
    const [end] = await Promise.all([look(stage), clock.drain()]);
    const orders = stage.actions.flatMap(({ verb, calledAt, ...action }): Order[] =>
      verb === "release" ? [{ ...action, verb, askedAt: calledAt }] : [],
    );
    histories.push({ ...stage, ...historyOf({ ...stage, orders }), plan: stage.plan, lastTick, end });
  }
  return histories;
}

/** A scheduler's job, which a platform wakes each minute, or which replicas keep. */
export const playScheduler = (world: World): Promise<SchedulerHistory[]> =>
  play(createStages(world, [drawSchedulerPlan(world, drawBursts(world))]));

/** The same, with an operator. */
export function playOperatedScheduler(world: World): Promise<SchedulerHistory[]> {
  const stages = createStages(world, [drawSchedulerPlan(world, drawBursts(world))]);
  addOperator(stages[0]);
  return play(stages);
}

/** A job that moves from a guard to the scheduler, in a deploy during which both are called. */
export function playHandover(world: World): Promise<SchedulerHistory[]> {
  const { clock, random } = world;
  const timeline = drawBursts(world);
  const versions = timeline.versions.slice(0, 1);
  const from = timeline.startsAt + random.between(0, timeline.spanMs);
  const until = from + random.pick([0, 3 * MINUTE]);
  const plan = drawSchedulerPlan(world, { ...timeline, versions, rollouts: [] }, ["runDue"]);
  return play(createStages(world, [plan]), (stages, minute = 0) => {
    const isGuarded = clock.now() < from || (clock.now() < until && random.chance(0.5));
    if (!isGuarded) wakeUp(stages, minute);
    else if (versions[0]?.ticks.includes(minute)) callGuard(stages[0], minute);
  });
}

/** A daily job in a time zone, whose deploys move it by less than half a day. */
export async function playDailyMoves(world: World): Promise<SchedulerHistory[]> {
  const { clock, random } = world;
  const plan = drawSchedulerPlan(world, drawDays(world), ["runDue", "workers", "lambda"]);
  Object.assign(plan.policy, { missedTicks: random.pick(["every", "every", undefined, "latest"]), maxAge: undefined });
  plan.work = "plain";
  clock.after(plan.startsAt - clock.now(), () => {});
  await clock.drain();
  return play(createStages(world, [plan]));
}

/** One scheduler with a job that commits, and one that fans out. Each has a schedule and a policy of its own. */
export function playSeveralJobs(world: World): Promise<SchedulerHistory[]> {
  const minutes = world.random.between(2, 4);
  const first = drawSchedulerPlan(world, drawBursts(world, minutes));
  const { versions } = drawBursts(world, minutes);
  const second = { ...first, versions: versions.slice(0, first.versions.length), policy: drawPolicy(world) };
  return play(
    createStages(world, [
      { ...first, work: "commit" },
      { ...second, work: "fan-out" },
    ]),
  );
}

/** A job with nothing set but a schedule, on a scheduler with nothing set but a store. */
export function playDefaults(world: World): Promise<SchedulerHistory[]> {
  const plan = withDefaults(drawSchedulerPlan(world, drawBursts(world)));
  if (plan.handler !== "replica" && world.random.chance(0.1)) {
    // It takes hours to use up the attempts.
    plan.minutes.push(...Array.from({ length: 14 }, (_, at) => plan.startsAt + (at + 1) * 61 * MINUTE));
    plan.work = "broken";
  }
  return play(createStages(world, [plan]));
}

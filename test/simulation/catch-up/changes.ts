import { catchUp } from "../../../src/jobs/catch-up.ts";
import { MINUTE } from "../../../src/options/duration.ts";
import { cronOf } from "../jobs/plan.ts";
import { createStage, heal, historyOf, scheduleTicks } from "../jobs/play.ts";
import { lookAtJobs } from "../jobs/status.ts";
import type { World } from "../world/world.ts";
import { type CatchUpHistory, ticksBetween, workOffBacklog } from "./play.ts";

export interface ChangeHistory extends CatchUpHistory {
  /** The ticks of the old schedule before the deploy, and those of the new one from then on. */
  scheduled: number[];
}

// In minutes, before and after. Each divides an hour, so a cron's ticks are the multiples of its period.
const CHANGES = [
  [5, 1],
  [3, 1],
  [3, 2],
  [2, 3],
  [1, 2],
] as const;

/** A job with `missedTicks`, whose schedule a deploy changes while ticks are missed or have failed. */
export async function playScheduleChange(world: World): Promise<ChangeHistory> {
  const { clock, random } = world;
  const firstTick = clock.now();
  const stage = createStage(world, { usesCheckpoints: random.chance(0.15), maxTicks: 4 });
  const [oldMinutes, newMinutes] = random.pick(CHANGES);
  const [oldMs, newMs] = [oldMinutes * MINUTE, newMinutes * MINUTE];
  const deployAt = firstTick + random.between(1, 2.5 * oldMs);
  const firstNewTick = Math.ceil(deployAt / newMs) * newMs;
  const maxAge = random.pick([undefined, undefined, 3 * newMs]);
  const missedTicks = catchUp({ limit: random.pick([2, 10]), maxAge });
  world.trace?.("plan", JSON.stringify({ oldMinutes, newMinutes, maxAge }));
  world.reached.add(newMs < oldMs ? "denser schedule" : "sparser schedule");

  stage.plan.options.onStoreError = "throw";
  stage.moreOptions = { schedule: cronOf({ periodMs: oldMs }), missedTicks };
  clock.after(deployAt - firstTick, () => {
    world.trace?.("platform", "the new schedule is deployed");
    stage.moreOptions = { schedule: cronOf({ periodMs: newMs }), missedTicks };
  });
  const ticksUntil = (end: number): number[] => [
    ...ticksBetween(firstTick, deployAt, oldMs),
    ...ticksBetween(firstNewTick, end, newMs),
  ];
  const faultsEnd = firstNewTick + 2 * newMs;
  scheduleTicks(
    stage,
    ticksUntil(faultsEnd).map((tick) => tick - firstTick),
    0.35,
  );

  const delayMs = await heal(stage);
  // A test event runs all that is due, so the tick after it must be a later one.
  const isTested = stage.calls.some(({ tick }) => tick === stage.plan.testTick);
  const lastTick = Math.max(faultsEnd, isTested ? Math.ceil(clock.now() / newMs) * newMs : faultsEnd);
  const scheduled = ticksUntil(lastTick + 1);
  await workOffBacklog(stage, lastTick, (lastTick - firstTick) / MINUTE, delayMs);
  const [status] = await lookAtJobs(world, stage.network);

  const history = historyOf(stage);
  if (history.runs.some(({ tick, call, trail }) => tick !== call.tick && !trail)) world.reached.add("tick caught up");
  // The change is known for good once a run of the new code has started after the old code's last write.
  const oldCalls = stage.calls.filter(({ calledAt }) => calledAt <= deployAt);
  const oldWrites = oldCalls.flatMap(({ traffic }) => traffic.writes);
  const lastOldWrite = Math.max(deployAt, ...oldWrites);
  const seenAt = history.runs.find(({ call }) => call.calledAt > lastOldWrite)?.grantedAt ?? Infinity;
  // A test event runs what falls due while it lasts, and code from before the deploy has only the old schedule.
  const testWrites = oldCalls.flatMap(({ tick, traffic }) => (tick === stage.plan.testTick ? traffic.writes : []));
  scheduled.push(...ticksBetween(Math.ceil(deployAt / oldMs) * oldMs, Math.max(deployAt, ...testWrites), oldMs));
  const isInBoth = (tick: number): boolean => tick % oldMs === 0 && tick % newMs === 0;
  const hasStarted = (tick: number): boolean => history.runs.some((run) => run.tick === tick);
  const owed = scheduled.filter((tick) => isInBoth(tick) || tick > seenAt || hasStarted(tick));
  // A job whose first write came from the new code never had another schedule, as far as anyone can know.
  const firstWrite = Math.min(...stage.calls.flatMap(({ traffic }) => traffic.writes));
  if (!oldWrites.includes(firstWrite)) scheduled.push(...ticksBetween(firstTick, deployAt, newMs));
  return { ...history, maxAge, lastTick, owed, status, scheduled };
}

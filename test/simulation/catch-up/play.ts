import { catchUp } from "../../../src/jobs/catch-up.ts";
import type { JobHistory } from "../jobs/history.ts";
import { cronOf } from "../jobs/plan.ts";
import { deliver, heal, historyOf, startJob } from "../jobs/play.ts";
import type { World } from "../world/world.ts";

export interface CatchUpHistory extends JobHistory {
  maxAge: number | undefined;
  /** The tick that comes after the faults have healed. */
  lastTick: number;
}

/** A job with `missedTicks`, on a platform that never sends some of them. */
export async function playCatchUp(world: World): Promise<CatchUpHistory> {
  const { clock, random } = world;
  const firstTick = clock.now();
  const stage = startJob(world, { usesCheckpoints: random.chance(0.25), missOdds: 0.4, maxTicks: 5 });
  const { trigger, periodMs, ticks, testTick, options } = stage.plan;
  const maxAge = random.pick([undefined, undefined, 2 * periodMs]);
  const limit = random.pick([2, 10]);
  const schedule = trigger === "workers" || random.chance(0.3) ? cronOf(stage.plan) : { fixedRate: periodMs };
  world.trace?.("plan", JSON.stringify({ schedule, limit, maxAge }));
  options.onStoreError = "throw";
  stage.moreOptions = { schedule, missedTicks: catchUp({ limit, maxAge }) };

  const delayMs = await heal(stage);
  // A test event runs all that is due, so the tick after it must be a later one.
  const isTested = stage.calls.some(({ tick }) => tick === testTick);
  const lastTick = firstTick + periodMs * (isTested ? Math.ceil((clock.now() - firstTick) / periodMs) : ticks);
  // Each invocation settles at least one tick.
  for (let left = (lastTick - firstTick) / periodMs + 2; left > 0; left--) {
    deliver(stage, Math.max(delayMs, lastTick - clock.now()), { trigger, tick: lastTick });
    await clock.drain();
    if (stage.calls.at(-1)?.run?.tick === lastTick) break;
  }
  const history = historyOf(stage);
  if (history.runs.some(({ tick, call, trail }) => tick !== call.tick && !trail)) world.reached.add("tick caught up");
  return { ...history, maxAge, lastTick };
}

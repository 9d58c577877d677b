import { SECOND } from "../../../src/options/duration.ts";
import { cronOf, drawPlan, leaseMs } from "../jobs/plan.ts";
import { heal, historyOf } from "../jobs/play.ts";
import { createNetwork } from "../world/network.ts";
import { drawOdds } from "../world/process.ts";
import type { World } from "../world/world.ts";
import { createFleet, type ReplicaHistory, startReplica } from "./replica.ts";

/** Long-lived processes that each run the same schedule. */
export async function playReplicas(world: World): Promise<ReplicaHistory> {
  const { clock, random } = world;
  const plan = { ...drawPlan(world), trigger: "guard" as const, ticks: random.between(2, 4) };
  const { periodMs, ticks } = plan;
  const kind = random.pick(["cron", "fixedRate", "fixedDelay"]);
  const schedule = { cron: cronOf(plan), fixedRate: { fixedRate: periodMs }, fixedDelay: { fixedDelay: periodMs } }[
    kind
  ];
  world.reached.add(`schedule: ${kind}`);
  const network = createNetwork(world, { spanMs: ticks * periodMs, leaseMs: leaseMs(plan) });
  const odds = drawOdds(world, leaseMs(plan));
  const fleet = createFleet(world, plan, network, schedule);

  for (let left = random.between(2, 3); left > 0; left--) {
    clock.after(random.between(0, periodMs), () =>
      startReplica(fleet, odds, random.between(periodMs, ticks * periodMs)),
    );
  }
  clock.after(await heal(fleet), () => startReplica(fleet, odds, periodMs + SECOND));
  await clock.drain();
  return { ...historyOf({ ...fleet, orders: [] }), replicas: fleet.replicas };
}

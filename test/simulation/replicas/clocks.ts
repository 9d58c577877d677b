import type { JobStatus } from "../../../src/admin/index.ts";
import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import { drawPlan, leaseMs, type Plan } from "../jobs/plan.ts";
import { heal, historyOf } from "../jobs/play.ts";
import { lookAtJobs } from "../jobs/status.ts";
import { type ClockStep, createNetwork } from "../world/network.ts";
import { drawOdds } from "../world/process.ts";
import type { World } from "../world/world.ts";
import { createFleet, type ReplicaHistory, startReplica } from "./replica.ts";

export interface ClocksHistory extends ReplicaHistory {
  clockStep: ClockStep | undefined;
  /** Taken when a replica with a true clock had been up for some ticks, after the faults had healed. */
  status: JobStatus | undefined;
}

// Over ten ticks pass within a minute, so a tick that ran a minute early has left the row's list when it is due.
const PERIOD_MS = 5 * SECOND;
const SPAN_MS = 70 * SECOND;
const GRACE_MS = 2 * SECOND;
// Health cannot tell a time that is this little ahead from an early tick or a slow reply, so the job may wait that out.
const UNNOTICED_STEP_MS = 2 * MINUTE;

function drawFastPlan(world: World): Plan {
  const plan = drawPlan(world);
  const lease = { lockAtMostFor: 4 * SECOND, heartbeat: undefined, abortBefore: undefined };
  const options = { ...plan.options, ...lease, lockAtLeastFor: world.random.pick([0, 0, SECOND]), idleAtLeastFor: 0 };
  return { ...plan, trigger: "guard", periodMs: PERIOD_MS, options };
}

function drawStep({ clock, random }: World): ClockStep {
  const from = clock.now() + random.between(0, SPAN_MS / 2);
  const byMs = random.pick([-1, 1]) * random.pick([3 * SECOND, 90 * SECOND, 360 * MINUTE]);
  return { from, until: from + random.between(1, SPAN_MS / 2), byMs };
}

/** Replicas whose clocks differ, with a tick every few seconds, on a store whose clock may step. */
export async function playClocks(world: World): Promise<ClocksHistory> {
  const { clock, random } = world;
  const plan = drawFastPlan(world);
  const kind = random.pick(["fixedRate", "fixedRate", "fixedDelay"]);
  const schedule = kind === "fixedRate" ? { fixedRate: PERIOD_MS } : { fixedDelay: PERIOD_MS };
  world.reached.add(`schedule: ${kind}`);
  const clockStep = random.chance(0.6) ? drawStep(world) : undefined;
  const isCalm = random.chance(0.5);
  const network = createNetwork(world, { spanMs: SPAN_MS, leaseMs: leaseMs(plan), clockStep, isCalm });
  const odds = { ...drawOdds(world, leaseMs(plan)), wrongClock: 0 };
  const fleet = createFleet(world, plan, network, schedule);

  const skewMs = random.pick([-1, 1, 1]) * random.pick([2, 30, 59, 62, 62, 70]) * SECOND;
  if (skewMs > MINUTE) world.reached.add("replica over a minute fast");
  startReplica(fleet, { ...odds, skewMs }, random.pick([SPAN_MS / 4, SPAN_MS]));
  clock.after(random.between(0, SPAN_MS), () => startReplica(fleet, odds, random.between(PERIOD_MS, SPAN_MS / 2)));

  // By then the ticks that a fast replica ran early have passed.
  clock.after((await heal(fleet)) + PERIOD_MS * 3, () => startReplica(fleet, odds, 2 * PERIOD_MS + GRACE_MS));
  await clock.drain();
  const [status] = await lookAtJobs(world, network, GRACE_MS);
  if (clockStep && status?.health === "ok" && !fleet.calls.some(({ isHealed, run }) => isHealed && run)) {
    clock.after(UNNOTICED_STEP_MS, () => startReplica(fleet, odds, 2 * PERIOD_MS));
    await clock.drain();
  }
  return { ...historyOf({ ...fleet, orders: [] }), replicas: fleet.replicas, clockStep, status };
}

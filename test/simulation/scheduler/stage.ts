// What the wake-ups and the operators of one history share.

import { NOON } from "../../../harness/fake-time.ts";
import { createAdmin } from "../../../src/admin/index.ts";
import type { Alert } from "../../../src/scheduler/index.ts";
import { tickName } from "../jobs/history.ts";
import { leaseMs } from "../jobs/plan.ts";
import { createNetwork, type HostedStore, type Network } from "../world/network.ts";
import { drawOdds, type Process, type ProcessOdds, startProcess } from "../world/process.ts";
import type { World } from "../world/world.ts";
import type { Actor, Look, SchedulerHistory } from "./history.ts";
import { drawSchedulerPlan } from "./plan.ts";

export interface Stage extends Omit<SchedulerHistory, "runs" | "orders" | "end"> {
  world: World;
  network: Network;
  odds: ProcessOdds;
  /** The odds that the receiver of an alert is down. */
  alertOdds: number;
  onRun?: (tick: number) => void;
}

export function createStage(world: World): Stage {
  const plan = drawSchedulerPlan(world);
  world.trace?.("plan", JSON.stringify({ ...plan, versions: plan.versions.map(({ schedule }) => schedule[0]) }));
  world.reached.add(`policy: ${plan.policy.missedTicks}`);
  return {
    world,
    plan,
    network: createNetwork(world, { spanMs: plan.spanMs, leaseMs: leaseMs(plan) }),
    odds: drawOdds(world, leaseMs(plan)),
    alertOdds: world.random.pick([0, 0, 0.3]),
    ...{ calls: [], wakers: [], deliveries: [], actions: [], alerts: [], giveUps: [], looks: [] },
  };
}

/** A new process. It reaches the pages of the history over a link of their own, so that `traffic` has the job's row alone. */
export function startActor(
  { world, network, odds }: Stage,
  name: string,
): Actor & { process: Process; store: HostedStore } {
  const process = startProcess(world, name, odds);
  const { store: main, traffic } = network.connect(process);
  let pages: HostedStore | undefined;
  function linkFor(key: string): HostedStore {
    if (!key.includes("/history/")) return main;
    pages ??= network.connect(process).store;
    return pages;
  }
  const store: HostedStore = {
    ...main,
    read: (key) => linkFor(key).read(key),
    swap: (key, rev, next) => linkFor(key).swap(key, rev, next),
  };
  return { name, process, traffic, store, calledAt: world.clock.now() };
}

/** The receiver of alerts. It may be down, and takes a while to answer. */
export async function receive(stage: Stage, sender: Actor & { process: Process }, alert: Alert): Promise<void> {
  const { clock, random, reached, trace, healed } = stage.world;
  const { type } = alert;
  const tick = alert.tick?.getTime();
  const isDelivered = healed || !random.chance(stage.alertOdds);
  stage.alerts.push({ type, tick, sender, at: clock.now(), isDelivered });
  reached.add(isDelivered ? `alert: ${type}` : "receiver that is down");
  trace?.(sender.name, `${isDelivered ? "alerts" : "fails to alert"}: ${type}, ${tickName(tick)}. ${alert.message}`);
  if (!healed) await sender.process.sleep(random.between(0, random.pick([50, 3000])));
  if (!isDelivered) throw new Error("The receiver is down.");
}

/** No timer fires while it reads, so all that it shows is of one instant. */
export async function look({ world, network, looks }: Stage): Promise<Look> {
  const admin = createAdmin({ store: network.direct() });
  const seen: Look = { at: world.clock.now(), status: await admin.status("job"), ticks: [] };
  for await (const each of admin.ticks("job", { since: NOON })) {
    seen.ticks.push(each);
    world.reached.add(`shown: ${each.status}${each.reason ? `, ${each.reason}` : ""}`);
    world.trace?.("observer", `sees ${tickName(each.tick.getTime())} as ${each.status} ${each.reason ?? ""}`);
  }
  world.trace?.("observer", `sees the job as ${seen.status?.health}: ${seen.status?.explanation}`);
  looks.push(seen);
  return seen;
}

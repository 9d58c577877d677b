// What the wake-ups and the operators of one history share.

import { type Admin, createAdmin } from "../../../src/admin/index.ts";
import type { Store } from "../../../src/index.ts";
import { DAY } from "../../../src/options/duration.ts";
import type { Alert } from "../../../src/scheduler/index.ts";
import { tickName } from "../jobs/history.ts";
import { leaseMs } from "../jobs/plan.ts";
import { minuteOf } from "../oracle/due-ticks.ts";
import { keyOfJob } from "../world/keys.ts";
import { createNetwork, type HostedStore, type Network, type Traffic, type Write } from "../world/network.ts";
import { drawOdds, type Process, type ProcessOdds, startProcess } from "../world/process.ts";
import type { World } from "../world/world.ts";
import type { Actor, Look, SchedulerHistory, SeenAlert } from "./history.ts";
import type { SchedulerPlan } from "./plan.ts";

/** One job's part in a history. The jobs of one scheduler have the same `network` and `odds`. */
export interface Stage extends Omit<SchedulerHistory, "runs" | "orders" | "lastTick" | "end"> {
  name: string;
  world: World;
  network: Network;
  odds: ProcessOdds;
  /** The odds that the receiver of an alert is down. */
  alertOdds: number;
  /** The odds that the observer looks just after a write. */
  lookOdds: number;
  /** An admin with no delay and no fault. */
  observer: Admin;
  /** The schedules that the job's status last showed, as text. */
  schedules?: string | undefined;
  onRun?: (tick: number) => void;
}

/** The jobs of one scheduler. */
export type Stages = [Stage, ...Stage[]];

export function createStages(world: World, [first, ...others]: [SchedulerPlan, ...SchedulerPlan[]]): Stages {
  const network = createNetwork(world, { spanMs: first.spanMs, leaseMs: leaseMs(first) });
  const shared = {
    world,
    network,
    odds: drawOdds(world, leaseMs(first)),
    alertOdds: world.random.pick([0, 0, 0.3]),
    // A look costs as much as a wake-up, so only some histories have one after every write.
    lookOdds: world.random.chance(0.05) ? 1 : 0.03,
    observer: createAdmin({ store: network.direct() }),
  };
  function stageOf(plan: SchedulerPlan, name: string): Stage {
    const { versions, minutes, ...shown } = plan;
    world.trace?.("plan", JSON.stringify({ name, ...shown, versions: versions.map(({ schedule }) => schedule[0]) }));
    world.reached.add(`policy: ${plan.policy.missedTicks ?? "default"}`);
    const seen = {
      calls: [],
      wakers: [],
      deploys: [],
      deliveries: [],
      actions: [],
      alerts: [],
      giveUps: [],
      items: [],
    };
    return { ...shared, ...seen, name, plan, looks: [] };
  }
  return [stageOf(first, "job"), ...others.map((plan, at) => stageOf(plan, `job-${at + 2}`))];
}

/** A process, as one job sees it. */
export interface Part extends Actor {
  process: Process;
  /** Hears of each of its writes to the job's row, as it lands. */
  onWrite?: (write: Write) => void;
}

/** A new process, with its part in each job. It reaches each job's row over a link of its own, and other rows over one more. */
export function startActor(stages: Stages, name: string): { store: HostedStore; parts: [Part, ...Part[]] } {
  const { world, network, odds } = stages[0];
  const process = startProcess(world, name, odds);
  const links = new Map<string, HostedStore>();
  const parts = stages.map((stage): Part => {
    const { store, traffic } = network.connect(process, (write) => {
      part.onWrite?.(write);
      if (world.random.chance(stage.lookOdds)) lookSoon(stage);
    });
    const part: Part = { name, process, traffic, otherTraffic: [], calledAt: world.clock.now() };
    links.set(keyOfJob(stage.name), store);
    return part;
  });
  function tellOthers(traffic: Traffic): void {
    for (const part of parts) if (part.traffic !== traffic) part.otherTraffic.push(traffic);
  }
  for (const { traffic } of parts) tellOthers(traffic);

  let pages: HostedStore | undefined;
  function linkFor(key: string): HostedStore {
    const link = links.get(key) ?? pages;
    if (link) return link;
    const { store, traffic } = network.connect(process);
    tellOthers(traffic);
    pages = store;
    return store;
  }
  const store: HostedStore = {
    ...linkFor(keyOfJob(stages[0].name)),
    read: (key) => linkFor(key).read(key),
    swap: (key, rev, next) => linkFor(key).swap(key, rev, next),
    swapIn: (writes, key, from, next) => (linkFor(key) as Required<Store>).swapIn(writes, key, from, next),
  };
  return { store, parts: parts as [Part, ...Part[]] };
}

/** Notes an alert that has left the library. */
export function hear(
  { world, alerts, observer, name }: Stage,
  sender: Actor,
  { type, count, message }: Alert,
  isDelivered = true,
): void {
  const seen: SeenAlert = { type, count, message, sender, at: world.clock.now(), isDelivered };
  alerts.push(seen);
  if (!isDelivered) void observer.status(name).then((status) => (seen.wasWell = status?.health === "ok"));
  world.reached.add(isDelivered ? `alert: ${type}` : "receiver that is down");
  world.trace?.(sender.name, `${isDelivered ? "alerts" : "fails to alert"}: ${type} (${count}). ${message}`);
}

/** The receiver of alerts. It may be down, and takes a while to answer. */
export async function receive(stage: Stage, sender: Part, alert: Alert): Promise<void> {
  const { random, healed } = stage.world;
  const isDelivered = healed || !random.chance(stage.alertOdds);
  hear(stage, sender, alert, isDelivered);
  if (!healed) await sender.process.sleep(random.between(0, random.pick([50, 3000])));
  if (!isDelivered) throw new Error("The receiver is down.");
}

/** It starts with the job's first tick, since a backfill counts the time before as unknown, where `ticks` lists nothing. */
async function dryRun({ observer, name, deploys }: Stage, look: Look): Promise<void> {
  const { at, ticks } = look;
  const madeBy = minuteOf(deploys.findLast(({ isFirst }) => isFirst)?.latest ?? 0);
  const from = ticks.map(({ tick }) => tick.getTime()).findLast((tick) => madeBy <= tick && tick <= at);
  // A row that only an operator has written is no scheduler's job yet.
  if (!from || !look.status?.missedTicks) return;
  const counts = await observer.backfill(name, { from, to: at, dryRun: true }).then(
    (changed) => changed.counts,
    (error) => String(error.reason ?? error),
  );
  look.backfill = { from, counts };
}

/** At the end of this millisecond, so that a checker can tell what came before the look. */
export const lookSoon = (stage: Stage): void => stage.world.clock.last(() => void look(stage));

/** No timer fires while it reads, so all that it shows is of one instant. */
export async function look(stage: Stage): Promise<Look> {
  const { world, observer, name, plan, looks } = stage;
  const seen: Look = { at: world.clock.now(), status: await observer.status(name), ticks: [] };
  for await (const each of observer.ticks(name, { since: plan.startsAt - DAY })) {
    seen.ticks.push(each);
    world.reached.add(`shown: ${each.status}${each.reason ? `, ${each.reason}` : ""}`);
    world.trace?.("observer", `sees ${tickName(each.tick.getTime())} as ${each.status} ${each.reason ?? ""}`);
  }
  await dryRun(stage, seen);
  world.reached.add(`health: ${seen.status?.health}`);
  world.trace?.("observer", `sees ${name} as ${seen.status?.health}: ${seen.status?.explanation}`);
  world.trace?.("observer", `would backfill ${JSON.stringify(seen.backfill)}`);
  looks.push(seen);
  return seen;
}

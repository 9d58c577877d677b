import type { GuardEvent } from "../../../src/index.ts";
import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import { type NodeOptions, runOnSchedule } from "../../../src/triggers/node/index.ts";
import type { JobHistory, SeenCall } from "../jobs/history.ts";
import { listen } from "../jobs/invoke.ts";
import { capMs, cronOf, drawPlan, leaseMs } from "../jobs/plan.ts";
import { heal, historyOf } from "../jobs/play.ts";
import { work } from "../jobs/work.ts";
import { createNetwork, type Traffic } from "../world/network.ts";
import { drawOdds, type ProcessRecord, startProcess } from "../world/process.ts";
import type { World } from "../world/world.ts";

export interface Replica {
  process: ProcessRecord;
  traffic: Traffic;
  /** When `stop()` resolved. */
  stopped?: { at: number; timers: number };
}

export interface ReplicaHistory extends JobHistory {
  replicas: Replica[];
}

/** Long-lived processes that each run the same schedule. Each turn that a listener hears of counts as a call. */
export async function playReplicas(world: World): Promise<ReplicaHistory> {
  const { clock, random } = world;
  const plan = { ...drawPlan(world), trigger: "guard" as const, ticks: random.between(2, 4) };
  const { periodMs, ticks } = plan;
  const kind = random.pick(["cron", "fixedRate", "fixedDelay"]);
  const schedule = { cron: cronOf(plan), fixedRate: { fixedRate: periodMs }, fixedDelay: { fixedDelay: periodMs } }[
    kind
  ];
  const options = {
    ...plan.options,
    name: "job",
    schedule,
    log: false,
    onError: () => {},
  } satisfies Partial<NodeOptions>;
  // The checkers take the delay for the hold that it promises to be.
  if (kind === "fixedDelay") plan.options.idleAtLeastFor = Math.max(periodMs, plan.options.idleAtLeastFor);
  world.reached.add(`schedule: ${kind}`);
  world.trace?.("plan", JSON.stringify({ ...plan, schedule }));
  const network = createNetwork(world, { spanMs: ticks * periodMs, leaseMs: leaseMs(plan) });
  const odds = drawOdds(world, leaseMs(plan));
  const calls: SeenCall[] = [];
  const replicas: Replica[] = [];

  function startReplica(lifeMs: number): void {
    const process = startProcess(world, `replica-${replicas.length + 1}`, odds);
    const { store, traffic } = network.connect(process);
    const replica: Replica = { process, traffic };
    replicas.push(replica);
    const turns = new Map<string, SeenCall>();
    let starting: SeenCall;

    function onEvent(event: GuardEvent): void {
      const call = turns.get(event.runId) ?? {
        name: `${process.name}.${turns.size + 1}`,
        trigger: plan.trigger,
        tick: event.tick?.getTime(),
        process,
        traffic,
        isHealed: world.healed,
        // The earliest that the turn can have begun.
        calledAt: process.freeze ? 0 : clock.now() - plan.options.storeTimeout,
        earlierRuns: [],
        drops: [],
      };
      if (!turns.has(event.runId)) calls.push(call);
      turns.set(event.runId, call);
      if (event.type === "started") starting = call;
      listen({ world, plan, onLease: () => {} }, call, event);
    }

    const { stop } = runOnSchedule({ ...options, onStoreError: "throw", store, holder: process.name, onEvent }, (run) =>
      work({ world, process, call: starting, capMs: capMs(plan), usesCheckpoints: false }, run),
    );
    void process.sleep(lifeMs).then(async () => {
      world.trace?.(process.name, "is stopped");
      if ([...turns.values()].some(({ run }) => run && !run.endedAt)) world.reached.add("stop during a run");
      await stop();
      replica.stopped = { at: clock.now(), timers: process.timers };
      process.finished = true;
    });
  }

  for (let left = random.between(2, 3); left > 0; left--) {
    clock.after(random.between(0, periodMs), () => startReplica(random.between(periodMs, ticks * periodMs)));
  }
  clock.after(await heal({ world, plan }), () => startReplica(periodMs + SECOND));
  await clock.drain();

  const history = historyOf({ plan, calls, orders: [] });
  // A replica whose clock is over a minute fast sends test events, which are remembered only for a while.
  for (const run of history.runs) {
    // The tick is judged by the store's time in the last reply, which a freeze can make old.
    const { from = Infinity, until = 0 } = run.call.process.freeze ?? {};
    const sentAt = run.grantedAt - plan.options.storeTimeout;
    const judgedAt = from <= run.grantedAt && sentAt <= until ? sentAt - (until - from) : sentAt;
    if ((run.tick ?? 0) > judgedAt + MINUTE) run.tick = undefined;
  }
  return { ...history, replicas };
}

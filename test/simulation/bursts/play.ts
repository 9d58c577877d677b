import type { JobStatus } from "../../../src/admin/index.ts";
import { createGuard, type Guard, type Outcome } from "../../../src/index.ts";
import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import { tickName } from "../jobs/history.ts";
import { lookAtJobs } from "../jobs/status.ts";
import { createNetwork, type Traffic } from "../world/network.ts";
import { type PoolSetting, withPool } from "../world/pool.ts";
import { NO_FAULTS, type Process, type ProcessRecord, startProcess } from "../world/process.ts";
import type { World } from "../world/world.ts";

export const WEATHERS = ["calm", "faulty", "down"] as const;

interface BurstPlan {
  weather: (typeof WEATHERS)[number];
  keys: number;
  pool: PoolSetting;
  options: { storeTimeout: number; heartbeat: number | undefined };
}

export interface KeyCall {
  name: string;
  key: string;
  tick: number;
  process: ProcessRecord;
  traffic: Traffic;
  calledAt: number;
  startedAt?: number;
  endedAt?: number;
  settled?: { at: number; outcome?: Outcome<unknown>; error?: unknown };
}

export interface BurstHistory {
  plan: BurstPlan;
  calls: KeyCall[];
  /** Taken when no call and no request was left, and each process that had met a fault had called each job again. */
  statuses: JobStatus[];
}

interface Caller {
  process: Process;
  traffic: Traffic;
  guard: Guard;
}

function drawBurstPlan({ random }: World): BurstPlan {
  const weather = random.pick(["calm", "calm", "faulty", "faulty", "faulty", "down"]);
  const isLarge = random.chance(weather === "faulty" ? 0.04 : 0.2);
  return {
    weather,
    keys: isLarge ? random.between(20, 90) : random.between(1, 4),
    pool: { connections: random.pick([1, 2, 10]), queryMs: random.pick([1, 20, 60]), cancels: random.chance(0.3) },
    options: { storeTimeout: random.pick([1, 1, 5]) * SECOND, heartbeat: random.pick([undefined, MINUTE]) },
  };
}

/** Long-lived processes that each call one job for many keys at once, through a pool of connections. */
export async function playBursts(world: World): Promise<BurstHistory> {
  const { clock, random } = world;
  const plan = drawBurstPlan(world);
  const { weather, keys, pool, options } = plan;
  const tick = clock.now();
  world.trace?.("plan", JSON.stringify(plan));
  world.reached.add(`weather: ${weather}`);
  const network = createNetwork(world, {
    spanMs: 2 * SECOND,
    // Delays are drawn around this. It is far below the lease, so that no stray lease ends before it is looked for.
    leaseMs: 5 * SECOND,
    isCalm: weather !== "faulty",
    ...(weather === "down" && { downFrom: tick + random.pick([0, random.between(0, 500)]) }),
  });
  const calls: KeyCall[] = [];

  function startCaller(name: string): Caller {
    const process = startProcess(world, name, { ...NO_FAULTS, crash: weather === "faulty" ? 0.1 : 0 });
    const { store, traffic } = network.connect(process);
    const guard = createGuard({ ...options, store: withPool(world, process, store, pool), holder: name });
    return { process, traffic, guard };
  }

  function callKey({ process, traffic, guard }: Caller, key: string): void {
    const name = `${process.name}-call-${calls.length + 1}`;
    const call: KeyCall = { name, key, tick, process, traffic, calledAt: clock.now() };
    calls.push(call);
    world.trace?.(name, `is called for ${key} with ${tickName(tick)}`);
    const job = async (): Promise<void> => {
      call.startedAt = clock.now();
      world.trace?.(name, "job starts");
      if (random.chance(0.5)) await process.sleep(random.between(0, 500));
      call.endedAt = clock.now();
    };
    guard.run({ name: "job", key, tick }, job).then(
      (outcome) => {
        call.settled = { at: clock.now(), outcome };
        world.trace?.(name, JSON.stringify(outcome));
        if (outcome.status === "ran") world.reached.add(`lease: ${outcome.lease}`);
        if (outcome.status === "ran" && clock.now() - call.calledAt > 2 * options.storeTimeout)
          world.reached.add("call that outlasts storeTimeout");
      },
      (error) => {
        call.settled = { at: clock.now(), error };
        world.trace?.(name, `rejects with ${error}`);
        world.reached.add(`rejection: ${error.name}`);
      },
    );
  }

  function burst(caller: Caller, afterMs: number): void {
    const callAll = (): void => {
      for (let key = 1; key <= keys; key++) callKey(caller, `key-${key}`);
    };
    clock.after(afterMs, () => caller.process.wake(callAll));
  }

  const callers = Array.from({ length: random.pick([1, 1, 2]) }, (_, at) => startCaller(`p${at + 1}`));
  for (const caller of callers) {
    burst(caller, random.between(0, random.pick([0, 300])));
    // While a write of the first burst may still be on its way.
    if (weather === "faulty" && random.chance(0.4)) burst(caller, random.between(0, 3 * options.storeTimeout));
    if (!random.chance(0.3)) continue;
    const blockMs = random.between(1, 3 * options.storeTimeout);
    clock.after(random.between(0, random.pick([50, 600])), () => caller.process.block(blockMs));
  }
  await clock.drain();

  if (weather === "down") return { plan, calls, statuses: [] };
  world.healed = true;
  world.trace?.("platform", "the faults heal");
  for (const caller of callers) if (caller.traffic.faults.length > 0) burst(caller, 0);
  await clock.drain();
  return { plan, calls, statuses: await lookAtJobs(world, network) };
}

import type { Lock, Locks, MultiLock } from "../../../src/locks/index.ts";
import type { Process } from "../world/process.ts";
import type { World } from "../world/world.ts";
import type { LockCall, Nested, Section } from "./history.ts";
import type { LockPlan } from "./plan.ts";

export interface SectionSetting {
  world: World;
  plan: LockPlan;
  process: Process;
  call: LockCall;
  /** Absent under a handle, which no call re-enters. */
  locks: Locks | undefined;
  /** Makes a call from a task that outlives the function. */
  callAgain(): void;
  onWork(call: LockCall, workMs: number): void;
}

function observe({ world, call }: SectionSetting, lock: Lock | MultiLock): Section {
  const fences = "fences" in lock ? lock.fences : { [String(call.names[0])]: lock.fence };
  const section: Section = { fences, startedAt: world.clock.now(), confirmedAt: [], nested: [] };
  const noteAbort = (): void => {
    section.abortedAt = world.clock.now();
    world.reached.add("aborted signal");
    world.trace?.(call.name, "signal aborts");
  };
  world.trace?.(call.name, "work starts");
  if (lock.signal.aborted) noteAbort();
  else lock.signal.addEventListener("abort", noteAbort);
  call.section = section;
  return section;
}

async function nest({ world, plan, process, call }: SectionSetting, locks: Locks, section: Section): Promise<void> {
  const { clock, random } = world;
  const mode = random.chance(plan.readOdds) ? "read" : "write";
  const nested: Nested = { name: random.pick(call.names), mode, askedAt: clock.now() };
  section.nested.push(nested);
  world.trace?.(call.name, `nests a call to ${mode} ${nested.name}`);
  try {
    await locks.withLock(nested.name, { mode, permits: plan.permits }, ({ fence, signal }) => {
      nested.fence = fence;
      world.reached.add("re-entry");
      return process.sleep(random.between(0, random.pick([100, 600])), signal);
    });
  } catch (error) {
    nested.error = error;
    world.reached.add(`nested rejection: ${(error as Error).name}`);
  }
  nested.endedAt = clock.now();
}

/** The work under a lock. It may be quick or outlast its lease, heed its signal or not, and nest calls. */
export async function runSection(setting: SectionSetting, lock: Lock | MultiLock): Promise<unknown> {
  const { world, plan, process, call, locks } = setting;
  const { clock, random } = world;
  const section = observe(setting, lock);
  section.result = { by: call.name };

  if (!call.isHealed) {
    const workMs = random.chance(plan.stores > 1 ? 0.4 : 0.15)
      ? random.between(plan.leaseMs, 2.5 * plan.leaseMs)
      : random.between(0, random.pick([10, 100, 600]));
    setting.onWork(call, workMs);
    await process.sleep(workMs, random.chance(0.3) ? lock.signal : undefined);
    if (random.chance(0.3)) {
      const askedAt = clock.now();
      await lock.assertHeld().then(
        () => section.confirmedAt.push(askedAt),
        () => world.reached.add("assertHeld rejects"),
      );
    }
    const nesting = locks && random.chance(0.3) && nest(setting, locks, section);
    if (random.chance(0.5)) await nesting;
    if (locks && random.chance(0.1)) void process.sleep(random.between(1, 200)).then(setting.callAgain);
    if (random.chance(0.2)) section.result = new Error(`The work of ${call.name} failed.`);
  }

  section.endedAt = clock.now();
  world.trace?.(call.name, "work ends");
  if (section.result instanceof Error) throw section.result;
  return section.result;
}

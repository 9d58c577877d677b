import { NOON } from "../../../harness/fake-time.ts";
import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import type { MissedTicks } from "../../../src/scheduler/index.ts";
import { drawPlan, type Plan } from "../jobs/plan.ts";
import type { World } from "../world/world.ts";

export const POLICIES = ["latest", "every", "skip"] as const;

/** Each schedule has a burst of ticks from noon, and then only this one, long after the faults have healed. */
export const LAST_TICK = NOON + 11 * 60 * MINUTE;

/** One deployment of the job. */
export interface Version {
  schedule: string[];
  /** Worked out here, and not by the code under test. */
  ticks: number[];
}

export interface SchedulerPlan extends Plan {
  /** Under `startScheduler`, where no platform wakes it. */
  isLongLived: boolean;
  usesCheckpoints: boolean;
  /** How long the faulty phase has wake-ups. */
  spanMs: number;
  versions: Version[];
  /** In between, both versions take turns at waking. */
  rollout: { from: number; until: number };
  policy: { missedTicks: MissedTicks; maxAge: number | undefined; backoff: number; jitter: number };
}

function versionOf(minutes: number, step: number): Version {
  const burst = Array.from({ length: Math.ceil(minutes / step) }, (_, at) => NOON + at * step * MINUTE);
  return { schedule: [`0-${minutes - 1}/${step} 12 * * *`, "0 23 * * *"], ticks: [...burst, LAST_TICK] };
}

export function drawSchedulerPlan(world: World): SchedulerPlan {
  const { random } = world;
  const plan = drawPlan(world);
  // Only a long history fills the row's lists, and it costs as much as many short ones.
  const minutes = random.chance(0.02) ? 40 : random.pick([3, 4, 4, 6, 8]);
  const spanMs = minutes * MINUTE;
  const steps = random.pick([[1], [1], [1], [2], [1, 2], [2, 1], [2, 3]]);
  const from = NOON + random.between(0, spanMs);
  const isLongLived = random.chance(0.2);
  const { lockAtMostFor = MINUTE, heartbeat, abortBefore, lockAtLeastFor, idleAtLeastFor } = plan.options;
  const hasHolds = random.chance(0.3);
  return {
    ...plan,
    trigger: isLongLived ? "guard" : plan.trigger,
    options: {
      ...plan.options,
      lockAtMostFor,
      heartbeat: heartbeat && lockAtMostFor / 4,
      abortBefore: abortBefore && lockAtMostFor / 10,
      lockAtLeastFor: hasHolds ? Math.min(lockAtLeastFor, lockAtMostFor) : 0,
      idleAtLeastFor: hasHolds ? idleAtLeastFor : 0,
      onStoreError: "throw",
    },
    isLongLived,
    usesCheckpoints: random.chance(0.35),
    spanMs,
    versions: steps.map((step) => versionOf(minutes, step)),
    rollout: { from, until: from + random.pick([0, 3 * MINUTE]) },
    policy: {
      missedTicks: random.pick([...POLICIES, "every"]),
      maxAge: random.chance(0.2) ? random.pick([45 * SECOND, 150 * SECOND]) : undefined,
      backoff: random.pick([0, 10 * SECOND, MINUTE]),
      jitter: random.pick([0, 0, 0, 20 * SECOND]),
    },
  };
}

export const maxAgeOf = ({ policy }: SchedulerPlan): number =>
  policy.maxAge ?? (policy.missedTicks === "skip" ? 5 * MINUTE : Infinity);

/** The ticks that every version has. */
export const commonTicks = ({ versions }: SchedulerPlan): number[] =>
  versions.map(({ ticks }) => ticks).reduce((common, ticks) => common.filter((tick) => ticks.includes(tick)));

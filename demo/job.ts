// The job that every instance runs, on either platform.

import type { GuardEvent, JobDefaults, SkipReason } from "tickguard";

/** One job a scene, so that no scene waits for another's hold. */
export const JOBS = {
  unguarded: undefined,
  "repeated-tick": {},
  "slow-run": {},
  "rapid-rerun": { lockAtLeastFor: "30s" },
  "crashed-run": { lockAtMostFor: "6s" },
} satisfies Record<string, JobDefaults | undefined>;

export type GuardedJob = keyof typeof JOBS;

/** These run under the scheduler. */
export const SCHEDULED_JOBS = ["service-down", "killed-run", "billing"] as const;

export type ScheduledJob = (typeof SCHEDULED_JOBS)[number];

export type JobName = GuardedJob | ScheduledJob;

export const isScheduled = (job: JobName): job is ScheduledJob => SCHEDULED_JOBS.some((each) => each === job);

export const INSTANCES = ["A", "B", "C"] as const;

export type Instance = (typeof INSTANCES)[number];

/** What an instance tells the warehouse. */
export type Report = { instance: Instance; tick: number } & (
  | { type: "started"; attempt: number }
  | { type: "deducted" }
  | { type: "skipped"; reason: SkipReason }
  | { type: "charged"; tenant: string; idempotencyKey: string }
  | { type: "succeeded" }
  | { type: "failed"; why: string }
);

export function reporter(warehouseUrl: string) {
  return async (report: Report, signal: AbortSignal | null = null): Promise<void> => {
    const reply = await fetch(warehouseUrl, { method: "POST", body: JSON.stringify(report), signal });
    if (!reply.ok) throw new Error(`The warehouse answered ${reply.status}.`);
  };
}

export function stockJob(warehouseUrl: string, instance: Instance) {
  const send = reporter(warehouseUrl);
  return {
    /** Not idempotent, on purpose: only the guard stands between a repeat and wrong stock. */
    async deduct(tick: number, run?: { attempt: number; signal: AbortSignal }): Promise<void> {
      await send({ type: "started", instance, tick, attempt: run?.attempt ?? 1 }, run?.signal);
      await send({ type: "deducted", instance, tick }, run?.signal);
    },
    async onEvent(event: GuardEvent): Promise<void> {
      if (event.type === "skipped")
        await send({ type: "skipped", instance, tick: Number(event.tick), reason: event.reason });
    },
  };
}

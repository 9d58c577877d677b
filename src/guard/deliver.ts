// One delivery to a guard's job. Every guard's entry point comes through here.

import { openCall } from "../engine/call.ts";
import { jobFormat, reusingStates } from "../engine/formats/index.ts";
import type { Planner, Policy } from "../engine/policy.ts";
import type { Job } from "../engine/run.ts";
import { readNoSchedule } from "../engine/spans.ts";
import { takeTurn } from "../engine/turn.ts";
import type { ReadSchedule } from "../options/schedule.ts";
import { scheduleText } from "../options/schedule.ts";
import { toDate } from "../options/tick.ts";
import { rowKey } from "../store/keys.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import type { Delivery, Refusal } from "./delivery.ts";
import type { Delivered, Guarded } from "./options.ts";
import { checkJob } from "./options.ts";
import { planDelivery } from "./planner.ts";
import { skip } from "./skips.ts";

export const DEFAULT_GUARD_LIMITS = { maxAttempts: 3, maxRerunAttempts: 1, maxLegs: 100 };

const guardFormat = reusingStates(jobFormat(readNoSchedule));

export function guardPolicy(guarded: Guarded, readSchedule: ReadSchedule): Policy {
  const { maxAttempts = DEFAULT_GUARD_LIMITS.maxAttempts, maxLegs = DEFAULT_GUARD_LIMITS.maxLegs } = guarded;
  const { lockAtLeastFor, idleAtLeastFor, history } = guarded;
  const limits = { ...DEFAULT_GUARD_LIMITS, maxAttempts, maxLegs };
  return { ...limits, lockAtLeastFor, idleAtLeastFor, keepsHistory: Boolean(history), readSchedule };
}

export function deliveryOf(guarded: Guarded): Delivery {
  const {
    namespace = DEFAULT_NAMESPACE,
    name,
    key,
    tick,
    cron,
    schedule,
    schedules = schedule && [schedule],
  } = guarded;
  return {
    tick,
    cron,
    isEarly: guarded.isEarly,
    schedule: schedules && scheduleText(schedules),
    rowKey: rowKey(namespace, "job", name, key),
  };
}

export function askForNextLeg({ name, key, onContinue, context = [] }: Guarded, tick: number | undefined): unknown {
  return onContinue?.({ name, key, tick: toDate(tick) }, ...context);
}

/** Runs the delivered tick, or says why not. Rejects with the job's own error, or a `StoreError`. */
export async function deliver<T>(guarded: Guarded, job: Job<T>): Promise<Delivered<T>> {
  checkJob(guarded);
  if (guarded.missedTicks && guarded.tick !== undefined) return guarded.missedTicks.deliver(guarded, job);

  const policy = guardPolicy(guarded, readNoSchedule);
  const delivery = deliveryOf(guarded);
  const planner: Planner<Refusal> = (state, time) => planDelivery(state, delivery, policy, time);
  const call = openCall(guarded, policy, guardFormat);
  try {
    const mayRunUnguarded = guarded.onStoreError === "run";
    const step = await takeTurn(call, { planner, from: "guess", mayRunUnguarded }, job, delivery.tick);
    if (step.kind === "failed") throw step.error;
    if (step.kind === "refused") return { outcome: skip(step.turn, step.reason, step.seen), seen: step.seen };
    if (step.outcome.status === "continued") await askForNextLeg(guarded, step.tick);
    return step;
  } finally {
    await call.close();
  }
}

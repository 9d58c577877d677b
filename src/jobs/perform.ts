import { leaseGone } from "../lease/keeper.ts";
import { ConfigError } from "../options/errors.ts";
import { toDate } from "../options/tick.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import { type Call, hold } from "./holding.ts";
import type { Continued, Outcome } from "./outcome.ts";
import type { Ending, Grant } from "./rules.ts";
import type { Job, Leg } from "./run.ts";
import type { Progress } from "./state.ts";

/** Runs the job and records how it ended. An empty grant runs it unguarded. */
export async function perform<T>(
  call: Call,
  grant: Partial<Grant>,
  about: Leg & { idempotencyKey: string },
  job: Job<T>,
): Promise<Outcome<T>> {
  const { host, holder, subject, maxLegs, emit } = call;
  const { end, ...held } = hold(call, grant);
  const { fence = 0, lease: { attempt = 1 } = {}, progress: { checkpoint, legs = 0 } = {} } = grant;
  if (grant.ahead) {
    const message = "The tick is over a minute ahead of the store's clock, so it does not supersede earlier ticks.";
    emit({ type: "warning", code: "tick-ahead", message });
  }
  emit({ type: "started", attempt, fence, holder });

  const startedAt = host.now();
  // Set by the call and not by the return value, so that a forgotten `return` does not record a success.
  let nextLeg: Progress | undefined;
  // Only a job that returned moves its place: work that it left running may have failed.
  let reached: Progress | undefined;
  const continueLater = (value: unknown): Continued => {
    nextLeg = { checkpoint: parseCheckpoint(value), legs: legs + 1 };
    return { status: "continued" };
  };
  const finish = async (result: Ending["result"], error?: unknown) => {
    const durationMs = Math.round(host.now() - startedAt);
    const lease = await end(result, reached);
    emit({ type: "finished", result, attempt, fence, durationMs, lease, error });
    return lease;
  };

  let value: T;
  try {
    const lastSucceededTick = toDate(grant.lastSucceededTick);
    value = await job({ ...about, ...held, attempt, fence, lastSucceededTick, checkpoint, continueLater });
    reached = nextLeg;
    if (reached && reached.legs >= maxLegs) {
      throw new ConfigError(`${subject} has used its maxLegs of ${maxLegs}. Raise it, or do more in one run.`);
    }
  } catch (error) {
    await finish("failed", error);
    throw error;
  }
  const lease = await finish(reached ? "continued" : "succeeded");
  if (!reached) return { status: "ran", value: value as Exclude<T, Continued>, lease };
  // Its place may not be saved, so this must not pass for a leg that went well.
  if (lease !== "released") throw leaseGone(subject);
  return { status: "continued" };
}

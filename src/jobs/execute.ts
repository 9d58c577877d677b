import { createEmitter, LISTENER_TIMEOUT_MS } from "../lease/events.ts";
import { rowKey } from "../lease/keys.ts";
import { DEFAULT_NAMESPACE } from "../lease/options.ts";
import { openRow } from "../lease/row.ts";
import { type PlatformLimit, planTiming } from "../lease/timing.ts";
import { StoreError } from "../options/errors.ts";
import { toDate, toIso } from "../options/tick.ts";
import { type Call, takeLease } from "./holding.ts";
import { checkSettings, type Settings } from "./options.ts";
import type { Outcome } from "./outcome.ts";
import { perform } from "./perform.ts";
import type { Job } from "./run.ts";
import { explainSkip } from "./skips.ts";
import { type JobState, jobFormat } from "./state.ts";

/** Clean options, with what a trigger knows about the invocation. */
export interface Invocation extends Settings, PlatformLimit, Pick<Call, "request" | "cron" | "vet"> {
  /** Lets a trigger look at the state that the call met, for a fault in its own set-up. */
  inspect?: (state: JobState, call: Call) => void;
  /** What `onContinue` gets after the leg. */
  context?: unknown[];
  /** Aborts when the trigger is shutting down, so that a catch-up starts no further tick. */
  stopping?: AbortSignal;
}

const DEFAULT_MAX_ATTEMPTS = 3;
const DEFAULT_MAX_LEGS = 100;

/** One guarded call, from clean options to the outcome. The guard and every trigger come through here. */
export async function execute<T>(invocation: Invocation, job: Job<T>): Promise<Outcome<T>> {
  checkSettings(invocation);
  if (invocation.missedTicks) return invocation.missedTicks(invocation, job);
  const { namespace = DEFAULT_NAMESPACE, name, key, request, onEvent = [], context = [] } = invocation;
  let { tick } = invocation;
  const storeKey = rowKey(namespace, "job", name, key);
  const row = openRow(invocation, storeKey, jobFormat);
  const token = row.host.randomId();
  // Made anew each time, since a job may do arithmetic on its Date.
  const about = () => ({ name, key, tick: toDate(tick) });
  const { emit, flush } = createEmitter(onEvent, row.host);
  const call: Call = {
    holder: `request ${request ?? token}`,
    maxAttempts: DEFAULT_MAX_ATTEMPTS,
    maxLegs: DEFAULT_MAX_LEGS,
    ...invocation,
    ...planTiming(row.host, invocation),
    ...row,
    token,
    subject: key ? `"${name}" for "${key}"` : `"${name}"`,
    emit: (details) => emit({ namespace, ...about(), runId: token, ...details }),
  };

  try {
    // No answer means that the job runs unguarded.
    const answer = await takeLease(call).catch((error: unknown) => {
      if (!(error instanceof StoreError)) throw error;
      call.emit({ type: "store-error", operation: "acquire", error });
      if (invocation.onStoreError !== "run" || (error.kind !== "unavailable" && error.kind !== "refused")) throw error;
      return undefined;
    });
    if (answer) invocation.inspect?.(answer.state, call);
    if (answer && "reason" in answer) return explainSkip(answer, call);
    // A later tick may be spent on a leg of an earlier one.
    if (answer) tick = answer.lease.tick;
    const idempotencyKey = `${storeKey}@${tick ? toIso(tick) : encodeURIComponent(request ?? token)}`;
    const outcome = await perform(call, answer ?? {}, { ...about(), idempotencyKey }, job);
    if (outcome.status === "continued") await invocation.onContinue?.(about(), ...context);
    return outcome;
  } finally {
    await flush(call.limit(LISTENER_TIMEOUT_MS).timeoutMs);
  }
}

import type { Refusal } from "./claim.ts";
import { fateOf, findOpen, isPassedOver, liveLease } from "./ledger.ts";

// Lambda retries after a minute. The same request id any sooner is a duplicate delivery.
const RETRY_GAP_MS = 45_000;

function hasFailedBefore({ tick, seen: { ledger, time } }: Refusal): boolean {
  if (tick === undefined) return false;
  const attempts = findOpen(ledger, tick)?.attempts ?? 0;
  const isRunning = liveLease(ledger, time)?.tick === tick;
  return attempts > (isRunning ? 1 : 0);
}

/** Whether the platform sends this request again because its last run did not succeed. */
function isRetry({ tick, seen: { ledger, time } }: Refusal, request: string): boolean {
  const { lease } = ledger;
  // Where there is a checkpoint, this request may have run a leg of another tick.
  const hasCheckpoint = ledger.open.some(({ checkpoint }) => checkpoint);
  if (lease?.request === request && (lease.tick === tick || hasCheckpoint)) {
    return !liveLease(ledger, time) || time.latest - lease.startedAt >= RETRY_GAP_MS;
  }
  return (tick === undefined || hasCheckpoint) && ledger.failedRequest === request;
}

/** Whether reporting this skip as a success would hide a failure from the platform. */
export function hidesFailure(refusal: Refusal, request: string | undefined): boolean {
  const { reason, tick, seen } = refusal;
  if (reason === "paused" || reason === "duplicate" || reason === "resolved") return false;
  // Also where `running` is the reason: these ticks will never run.
  if (isPassedOver(seen.ledger, tick) || fateOf(seen.ledger, tick) === "lost") return true;
  return hasFailedBefore(refusal) || (request !== undefined && isRetry(refusal, request));
}

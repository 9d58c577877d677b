import { toDate, toIso } from "../options/tick.ts";
import type { Turn } from "./asking.ts";
import type { Refusal } from "./claim.ts";
import { hidesFailure } from "./hides-failure.ts";
import { findOpen, heldUntil } from "./ledger.ts";
import type { Skipped } from "./outcome.ts";

const timeText = (ms: number | undefined): string => (ms === undefined ? "an unknown time" : toIso(ms));

/** Who or what refused, until when, and what to do. */
function explain({ reason, tick, startsFrom, seen: { ledger } }: Refusal, maxAttempts: number): string {
  const { lease, watermark, idleUntil } = ledger;
  const it = tick === undefined ? "its work" : `tick ${toIso(tick)}`;
  switch (reason) {
    case "paused":
      return "it is paused. Resume it to let it run";
    case "duplicate":
      return `${it} has already succeeded. If this is other work, give it its own name or key`;
    case "resolved":
      return `an operator has resolved ${it}, so it does not run`;
    case "running":
      return `${lease?.holder} holds the lease until ${timeText(lease?.expiresAt)}. If that run died, heartbeat or a shorter lockAtMostFor frees it sooner`;
    case "superseded":
      return `${it} is older than ${timeText(watermark?.tick)}, which has started. Check whether its work was done`;
    case "exhausted": {
      const orLegs = findOpen(ledger, tick)?.checkpoint ? " or its maxLegs" : "";
      return `${it} has used its maxAttempts of ${maxAttempts}${orLegs}. Check why it failed; the next tick runs as usual`;
    }
    case "too-soon": {
      const until = heldUntil(ledger);
      if (until !== startsFrom) return `its last leg asked to continue after ${toIso(startsFrom)}`;
      const option = until === ledger.holdUntil || idleUntil === undefined ? "lockAtLeastFor" : "idleAtLeastFor";
      return `${option} holds it until ${toIso(until)}. Shorten that option to run it sooner`;
    }
  }
}

function refusedUntil({ reason, startsFrom, seen: { ledger } }: Refusal): number | undefined {
  if (reason === "running") return ledger.lease?.expiresAt;
  return reason === "too-soon" ? startsFrom : undefined;
}

/** Puts a refusal into words. */
export function describeSkip(refusal: Refusal, { subject, policy, claimant }: Turn): Skipped {
  const { reason, seen } = refusal;
  return {
    status: "skipped",
    reason,
    message: `Skipped ${subject}: ${explain(refusal, policy.maxAttempts)}.`,
    unfinished: hidesFailure(refusal, claimant.request),
    holder: reason === "running" ? seen.ledger.lease?.holder : undefined,
    until: toDate(refusedUntil(refusal)),
  };
}

import { toIso } from "../options/tick.ts";
import type { Call } from "./holding.ts";
import type { Skipped, SkipReason } from "./outcome.ts";
import type { Refusal } from "./rules.ts";

/** Puts a refusal into words, and tells the listeners: who or what refused, until when, and what to do. */
export function explainSkip(
  { reason, unfinished, state }: Refusal,
  { subject, tick = 0, maxAttempts, emit }: Call,
): Skipped {
  const { lease, watermark, holdUntil = 0, idleUntil = 0 } = state;
  const last = lease ?? state.runs[0];
  const hold = holdUntil < idleUntil ? "idleAtLeastFor" : "lockAtLeastFor";
  const until = reason === "running" ? lease?.expiresAt : Math.max(holdUntil, idleUntil);
  const why: Record<SkipReason, string> = {
    paused: "it is paused. Resume it to let it run",
    duplicate: `tick ${toIso(tick)} has already succeeded. If this is other work, give it its own name or key`,
    running: `${lease?.holder} holds the lease until ${toIso(until)}. If that run died, heartbeat or a shorter lockAtMostFor frees it sooner`,
    superseded: `tick ${toIso(tick)} is older than ${toIso(watermark?.tick)}, which has started. Check whether its work was done`,
    exhausted: `tick ${toIso(tick)} has used its maxAttempts of ${maxAttempts}${state.progress ? " or its maxLegs" : ""}. Check why it failed; the next tick runs as usual`,
    "too-soon": `${hold} holds it until ${toIso(until)}. Shorten that option to run it sooner`,
  };
  const skipped = { reason, message: `Skipped ${subject}: ${why[reason]}.`, unfinished };

  // A hold that equals the period drops about a third of the ticks to jitter.
  if (reason === "too-soon" && holdUntil > idleUntil && last?.tick && tick - last.tick >= holdUntil - last.startedAt) {
    const message =
      "The ticks are far enough apart, but the previous one started late. Set lockAtLeastFor well below the period.";
    emit({ type: "warning", code: "hold-too-tight", message });
  }
  emit({ type: "skipped", ...skipped });
  return {
    status: "skipped",
    ...skipped,
    holder: reason === "running" ? lease?.holder : undefined,
    until: reason === "running" || reason === "too-soon" ? new Date(until ?? 0) : undefined,
  };
}

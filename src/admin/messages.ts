// What an operator is told after a change: what will happen next, and when.

import type { Tally } from "../jobs/changes/backfill.ts";
import { toIso } from "../options/tick.ts";
import { countText } from "../schedules/count.ts";
import type { JobStatus } from "./status.ts";
import { timeText } from "./words.ts";

/** With its milliseconds if it has any, so that it can be typed back. */
const tickText = (tick: number): string => toIso(tick).replace(".000Z", "Z");

/** When a tick that is ready will start. */
function whenText({ state, health, heldUntil }: JobStatus): string {
  if (state === "paused") return "once the job is resumed";
  if (state === "running") return "after the run that is under way";
  if (heldUntil) return `after the hold that ends at ${timeText(heldUntil.getTime())}`;
  if (health === "overdue") return "at the next wake-up, but none seems to come. Check that the scheduler is woken";
  return "at the next wake-up, which should come within a minute";
}

export function pausedText({ state, lease, missedTicks }: JobStatus): string {
  const isRunning = state === "paused" && lease && !lease.expired;
  const ticks = missedTicks === "every" ? "Its ticks stay owed, and run then." : "";
  return `${isRunning ? "The run under way finishes, and no other starts" : "No run starts"} until it is resumed. ${ticks}`.trim();
}

export function resumedText(status: JobStatus): string {
  const { owed, missedTicks, nextStart, asOf } = status;
  if (!missedTicks) return "It runs at its platform's next call.";
  if (!owed) return `It owes no tick.${nextStart ? ` The next run starts at ${timeText(nextStart.getTime())}.` : ""}`;
  const when = nextStart && nextStart > asOf ? `from ${timeText(nextStart.getTime())}` : whenText(status);
  return `It owes ${countText(owed)}, and starts on them ${when}. Resolve any that should not run.`;
}

export function releasedText({ missedTicks }: JobStatus): string {
  const next = missedTicks ? "The next wake-up may start a run" : "Its platform's next call may start a run";
  return `The lease is free. ${next}. Code that is still running was not stopped.`;
}

export function triggeredText(status: JobStatus, tick: number, isExtra: boolean): string {
  return `${isExtra ? "An extra run, with the tick" : "Tick"} ${tickText(tick)}${isExtra ? "," : ""} runs ${whenText(status)}.`;
}

export function backfilledText(status: JobStatus, { requested, left }: Tally): string {
  const leftOut = [
    left.succeeded && `${countText(left.succeeded)} that succeeded`,
    left.resolved && `${countText(left.resolved)} resolved by hand`,
    left.forgotten && `${countText(left.forgotten)} too old to tell whether the work was done`,
    left["checkpoint-dropped"] && `${countText(left["checkpoint-dropped"])} whose checkpoint is no longer kept`,
  ].filter(Boolean);
  const rest = leftOut.length > 0 ? ` Left out, since force was not given: ${leftOut.join(", ")}.` : "";
  return `${countText(requested)} will run, oldest first, starting ${whenText(status)}.${rest}`;
}

export function reopenedText(tick: number): string {
  return `Tick ${tickText(tick)} may run once more. Nothing was started: deliver that tick again, or let catch-up reach it.`;
}

export function resolvedText({ lost = [], owed }: JobStatus): string {
  const stillLost = lost.length > 0 ? " Other ticks are still lost." : "";
  const stillOwed = owed ? ` It still owes ${countText(owed)}.` : "";
  return `Those that had not succeeded will not run, and no longer count against health.${stillLost}${stillOwed}`;
}

export const REMOVED_TEXT =
  "The job and its history are forgotten, so its past ticks can run again. If it is still deployed, its next call or wake-up brings it back.";

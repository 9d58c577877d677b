// What an operator is told after a change: what will happen next, and when.

import type { Unscheduled } from "../keys/calls.ts";
import { amountText, tickText, timeText } from "../options/words.ts";
import { countText } from "../schedules/count.ts";
import type { Counts } from "./changes/request.ts";
import type { Triggered } from "./changes/trigger.ts";
import type { Removal } from "./remove.ts";
import type { JobStatus } from "./status.ts";

/** A job's status on either side of a change. */
export interface Transition {
  before: JobStatus;
  after: JobStatus;
  isDryRun: boolean;
}

const sentences = (...all: (string | false | undefined)[]): string => all.filter(Boolean).join(" ");

const isRunning = ({ lease }: JobStatus): boolean => lease !== undefined && !lease.expired;

const hasWaitedLong = ({ health, lease }: JobStatus): boolean =>
  health === "overdue" || (health === "stuck" && lease?.expired === true);

/** When a tick that is ready will start. */
function whenText({ before, after }: Transition): string {
  if (after.isOff) return "once the job is turned on";
  if (after.dynamicKey && after.pausedAt) return "once the key is resumed";
  if (after.state === "paused") return "once the job is resumed";
  if (after.state === "running") return "after the run that is under way";
  if (after.heldUntil) return `after the hold that ends at ${timeText(after.heldUntil.getTime())}`;
  if (!after.missedTicks) return "at its platform's next call";
  // A change restarts the wait that health goes by, so only the status before it can tell.
  if (hasWaitedLong(before)) return "at the next wake-up. The job was waiting already, so check that it is woken";
  return "at the next wake-up, which should come within a minute";
}

export function pausedText({ after }: Transition): string {
  if (after.isDynamic) {
    const ofSchedules =
      after.missedTicks === "every" ? "and so do schedules' ticks" : "but schedules' ticks are skipped";
    return `Within 5 seconds no key starts a run, until the job is resumed. Timers that come meanwhile run afterwards, ${ofSchedules}.`;
  }
  const runs = isRunning(after) ? "The run under way finishes, and no other starts" : "No run starts";
  const fate = after.missedTicks === "every" ? "run afterwards" : "are skipped";
  return sentences(`${runs} until it is resumed.`, after.missedTicks && `The ticks that come meanwhile ${fate}.`);
}

export function resumedText(change: Transition): string {
  const { after } = change;
  const { owed = 0, missedTicks, backlog, lease, nextStart, asOf } = after;
  if (after.isOff) return "The job is turned off in its code, so it still runs nothing.";
  if (after.isDynamic) return "Its keys run again from the next wake-up, but for those that are paused on their own.";
  if (after.dynamicKey?.isJobPaused) return "The whole job is paused, so the key runs only once that is resumed.";
  if (!missedTicks) return `It may run ${whenText(change)}.`;
  const waiting = owed - (isRunning(after) ? 1 : 0);
  const next = nextStart && timeText(nextStart.getTime());
  if (waiting <= 0) return sentences("No tick is due.", next && `The next run starts at ${next}.`);

  let when = nextStart && nextStart > asOf ? `from ${next}` : whenText(change);
  if (lease?.expired) when = "once the backoff of the run that died is over";
  return sentences(
    `It has ${countText(waiting)} to run, and starts ${when}.`,
    backlog && "Resolve any that should not run.",
  );
}

export function releasedText(change: Transition): string {
  const { lease, missedTicks } = change.before;
  const isUnscheduled = change.after.dynamicKey?.stage === "unscheduled";
  const next = isUnscheduled ? "The key stays unscheduled." : `A run that is due may start ${whenText(change)}.`;
  if (!lease) return `No run has the lease. ${next}`;
  return sentences(
    `The lease is freed, and the run on ${lease.holder} is recorded as abandoned. ${next}`,
    "This does not stop its code: if that is still alive, two runs can overlap.",
    missedTicks &&
      "A process that hangs in that code starts no other run of the job, so restart it if it is the only one.",
  );
}

function restOfFanOutText({ fanOut = [] }: JobStatus, tick: number): string | undefined {
  const found = fanOut.find((each) => each.tick.getTime() === tick);
  if (!found) return undefined;
  const untried = found.isScanned ? "" : " and those that were not reached";
  return `That run takes the ${amountText(found.failed, "id")} that failed${untried}, and none that has succeeded.`;
}

export function triggeredText(change: Transition, { tick }: Triggered): string {
  return sentences(`Tick ${tickText(tick)} runs ${whenText(change)}.`, restOfFanOutText(change.after, tick));
}

export function extraRunText(change: Transition, { tick }: Triggered): string {
  return sentences(
    `An extra run${change.isDryRun ? "" : `, with the tick ${tickText(tick)},`} starts ${whenText(change)}.`,
    "It has an idempotency key of its own, so it makes up for no other tick.",
    change.after.dynamicKey?.at && change.before.dynamicKey?.next && "The timer still fires at its own time.",
  );
}

export function backfilledText(change: Transition, { run, done, unknown }: Counts): string {
  return sentences(
    change.isDryRun
      ? `${countText(run)} would run. Nothing was changed.`
      : `${countText(run)} will run, starting ${whenText(change)}.`,
    done > 0 && `Left out, since the work is done: ${countText(done)}.`,
    unknown > 0 &&
      `Left out, since the work may have been done: ${countText(unknown)}. To run those too, include the unknown ones.`,
  );
}

export function reopenedText({ after }: Transition, { tick, doubt }: Triggered): string {
  const first = after.state === "paused" ? "Resume the job, then" : "Now";
  return sentences(
    `Tick ${tickText(tick)} may run once more, but this starts nothing.`,
    `${first} redrive its event, or let catch-up reach it.`,
    restOfFanOutText(after, tick),
    doubt && `Check the time, since ${doubt}. If it is mistyped, resolve it before catch-up runs it.`,
  );
}

export function resolvedText({ after }: Transition, count: number): string {
  const { lost = [], owed = 0 } = after;
  return sentences(
    count > 0 &&
      `This resolves ${countText(count)}, which will not run, and no longer ${count === 1 ? "counts" : "count"} against health.`,
    count === 0 && "No tick there is known to have failed or to wait.",
    !after.missedTicks && "A later delivery of a tick from there is skipped.",
    lost.length > 0 && "Other ticks are still lost.",
    owed > 0 && `It still has ${countText(owed)} to run.`,
  );
}

export function scheduledText(
  next: Date | undefined,
  pause: { isPaused: boolean; isJobPaused: boolean; isOff?: true | undefined },
): string {
  return sentences(
    next ? `Its next tick is ${tickText(next.getTime())}.` : "It has no tick to come: its last has run or has passed.",
    pause.isPaused && "The key is paused, and runs nothing until it is resumed.",
    pause.isOff && "The whole job is turned off, and runs nothing until it is on again.",
    pause.isJobPaused && "The whole job is paused, and runs nothing until it is resumed.",
  );
}

export function unscheduledText({ wasScheduled, isRunning }: Unscheduled): string {
  return sentences(
    wasScheduled
      ? "No run or retry of the key starts, its open ticks are cancelled, and its data is erased."
      : "The key had no tick to cancel. Any data that it had is erased.",
    isRunning && "The run under way goes on.",
  );
}

export function removedText({ isHistoryGone, wasDynamic }: Removal): string {
  return sentences(
    wasDynamic ? "The job is forgotten." : "The job is forgotten, so its past ticks can run again.",
    "If it is still deployed, its next call or wake-up brings it back, and not paused.",
    !isHistoryGone && "The store did not erase all of its history, which is never shown again and expires by itself.",
  );
}

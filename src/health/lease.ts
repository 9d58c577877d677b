// What a job's lease and holds say of its health.

import { endOf, hasCommitted, heldUntil, isAhead, isHeld, liveLease } from "../engine/facts.ts";
import type { JobState } from "../engine/state.ts";
import { DAY, MINUTE } from "../options/duration.ts";
import { spanText, tickText, timeText } from "../options/words.ts";
import { delayOf } from "../schedules/stored.ts";
import type { StoreTime } from "../store/store.ts";
import type { Finding } from "./finding.ts";
import { dueText } from "./finding.ts";

/** A run that died after its commit has succeeded, and its lease is of no account once it has expired. */
export function withoutDeadLease(state: JobState, time: StoreTime): JobState {
  return hasCommitted(state) && !liveLease(state, time) ? { ...state, lease: undefined } : state;
}

/** Where a retry is coming, a dead run is only `failing` for the first `graceMs`. */
export function leaseFinding(state: JobState, time: StoreTime, graceMs: number): Finding {
  const { lease, active, runs, planning } = state;
  if (lease && liveLease(state, time)) {
    const held = `${lease.holder} has held the lease for ${spanText(time.earliest - lease.startedAt)}.`;
    if (!lease.hasOverrun) return ["ok", held];
    return ["stuck", `${held} Its signal has aborted, and the job goes on. If it needs that long, set lockAtMostFor.`];
  }
  if (lease) {
    const agoMs = time.earliest - lease.expiresAt;
    const ended = `The lease of ${lease.holder} ended ${spanText(agoMs)} ago with no result, so that run died or hangs.`;
    if (planning?.wokenBy !== "scheduler") return ["stuck", ended];
    return [agoMs <= graceMs ? "failing" : "stuck", `${ended} The job goes on after its backoff.`];
  }
  const legs = active.find((each) => each.state === "continuing")?.checkpoint?.legs;
  if (legs !== undefined) return ["ok", `It saved a checkpoint after leg ${legs}, and waits for the next invocation.`];
  return runs.length === 0 ? ["ok", "It has not run yet."] : undefined;
}

/** What keeps runs out, if it was stamped at a time that has not come yet. */
function obstacleFromFuture(state: JobState, time: StoreTime): string | undefined {
  const { lease, runs, cursor, active, schedule, scheduledSince = 0 } = state;
  if (lease && isAhead(lease.startedAt, time)) return `The lease of ${lease.holder} until ${timeText(lease.expiresAt)}`;
  if (runs[0] && isAhead(endOf(runs[0]), time)) {
    if (isHeld(state, time)) return `A hold until ${timeText(heldUntil(state) ?? 0)}`;
    const waitsUntil = active.flatMap(({ notBefore }) => notBefore ?? []).find((at) => isAhead(at, time));
    if (waitsUntil !== undefined) return `A wait until ${timeText(waitsUntil)}`;
  }
  // A tick may rightly be as far ahead as `isAhead` allows, and the clock is read with some error.
  const isStray = (moment: number): boolean => isAhead(moment - MINUTE, time) && delayOf(schedule) === undefined;
  if (cursor !== undefined && isStray(cursor)) return `Tick ${tickText(cursor)}`;
  return state.planning && isStray(scheduledSince - (state.planning.initialDelayMs ?? 0))
    ? `A schedule that begins at ${timeText(scheduledSince)}`
    : undefined;
}

export function clockFinding(state: JobState, time: StoreTime): Finding {
  const obstacle = obstacleFromFuture(state, time);
  if (obstacle === undefined) return undefined;
  const cause = "It was stamped while the store's clock was ahead";
  return ["stuck", `${obstacle} keeps every run out. ${cause}, so release the job and clear its hold.`];
}

// A shorter hold is taken to skip ticks on purpose, as `idleAtLeastFor` does on a frequent cron.
const MAX_PLANNED_HOLD_MS = DAY;

/** `due` is the first tick after the last run, which ended at `endedAt`. */
export function longHoldFinding(
  state: JobState,
  { endedAt, due = Infinity }: { endedAt: number; due: number | undefined },
  time: StoreTime,
  graceMs: number,
): Finding {
  const now = time.earliest;
  const held = heldUntil(state) ?? -Infinity;
  if (now >= held || held - endedAt <= MAX_PLANNED_HOLD_MS || now <= due + graceMs) return undefined;
  const why = `A hold until ${timeText(held)} has kept out every tick since the one ${dueText(due, now)}.`;
  return ["stuck", `${why} If that is a mistake, release the job and clear its hold.`];
}

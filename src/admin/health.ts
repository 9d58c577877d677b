// Whether a job is well, from its state and the store's time alone. A skip writes nothing, so the
// ticks that did not run are known only from the schedule.

import { liveLease } from "../jobs/rules.ts";
import type { JobState, Lease, PastRun } from "../jobs/state.ts";
import type { StoreTime } from "../lease/store.ts";
import { DAY, SECOND } from "../options/duration.ts";
import { cadenceOf } from "./cadence.ts";
import type { OperatedState } from "./rules.ts";
import { spanText, timeText } from "./words.ts";

/** `unknown` means that the row or its schedule cannot be read, so nobody can vouch for the job. */
export type Health = "ok" | "failing" | "overdue" | "stuck" | "unknown";

/** The worst first. Where several apply, the first is given. */
export const HEALTHS: readonly Health[] = ["stuck", "overdue", "failing", "unknown", "ok"];

export interface Verdict {
  health: Health;
  explanation: string;
  nextDue: number | undefined;
}

type Finding = [Health, string] | undefined;

// A caller with no tick may come a little before the time that it stands for.
const EARLY_CALL_MS = 5 * SECOND;

// A shorter hold is taken to skip ticks on purpose, as `idleAtLeastFor` does on a frequent cron.
const MAX_PLANNED_HOLD_MS = DAY;

export const holdEnd = ({ holdUntil = 0, idleUntil = 0 }: JobState): number => Math.max(holdUntil, idleUntil);

const endOf = ({ startedAt, durationMs }: PastRun): number => startedAt + durationMs;

const runText = ({ tick, attempt }: Lease | PastRun): string =>
  tick ? `Attempt ${attempt} at tick ${timeText(tick)}` : "The latest run";

/** The latest run that came to an end. A late success of an old tick does not make up for a newer tick. */
function latestResult({ runs, watermark }: JobState): PastRun | undefined {
  const isLate = ({ tick = Infinity }: PastRun, at: number): boolean =>
    runs.slice(at).some((earlier) => earlier.tick === watermark?.tick && tick < (earlier.tick ?? 0));
  return runs.find((run, at) => run.result !== "continued" && !(run.result === "succeeded" && isLate(run, at)));
}

function resultFinding(state: JobState): Finding {
  const run = latestResult(state);
  if (!run) return undefined;
  if (run.result === "succeeded") {
    return state.lease || state.progress ? undefined : ["ok", `It last succeeded at ${timeText(endOf(run))}.`];
  }
  const how = run.result === "failed" ? "failed" : "was abandoned, and may have done part of its work";
  return ["failing", `${runText(run)} ${how}.`];
}

function activityFinding(state: JobState, time: StoreTime): Finding {
  const { lease, progress, runs } = state;
  if (lease && liveLease(state, time)) {
    return ["ok", `${lease.holder} has held the lease for ${spanText(time.earliest - lease.startedAt)}.`];
  }
  if (lease) {
    const ago = spanText(time.earliest - lease.expiresAt);
    return ["stuck", `The lease of ${lease.holder} ended ${ago} ago with no result, so that run died or hangs.`];
  }
  if (progress && runs[0]?.result === "continued") {
    return ["ok", `It saved its place after leg ${progress.legs}, and waits for the next invocation.`];
  }
  return runs.length === 0 ? ["ok", "It has not run yet."] : undefined;
}

function judgeSchedule(
  state: OperatedState,
  time: StoreTime,
  graceMs: number,
): [finding: Finding, nextDue?: number | undefined] {
  const { schedule, watermark, pausedAt, resumedAt = 0, runs } = state;
  if (pausedAt) return [["ok", `It has been paused since ${timeText(pausedAt)}, and no run starts until it resumes.`]];
  if (!schedule) return [["ok", "No schedule is known, so silence cannot be noticed."]];
  const cadence = cadenceOf(schedule);
  if (typeof cadence === "string") {
    return [["unknown", `Its schedule cannot be read, so silence cannot be noticed. ${cadence}`]];
  }
  const last = state.lease ?? runs[0];
  if (!last) return [undefined];

  const now = time.earliest;
  const started = Math.max(last.startedAt + (last.tick ? 0 : EARLY_CALL_MS), watermark?.tick ?? 0, resumedAt);
  const dueAfter = (after: number) => cadence.dueAfter(after, watermark?.tick ?? last.startedAt);
  const isMissed = (due = Infinity): boolean => now > due + graceMs;
  const missed = (due = 0): string => `due at ${timeText(due)}, ${spanText(now - due)} ago`;

  if (liveLease(state, time)) {
    const due = cadence.countsFromEnd ? undefined : dueAfter(started);
    return [
      isMissed(due) ? ["stuck", `One run has kept out every tick since the one ${missed(due)}.`] : undefined,
      due,
    ];
  }

  // The ticks that came while the job ran were skipped, as they should be.
  const ended = Math.max(started, "expiresAt" in last ? last.expiresAt : endOf(last));
  const unheld = dueAfter(ended);
  const held = holdEnd(state);
  if (now < held && held - ended > MAX_PLANNED_HOLD_MS && isMissed(unheld)) {
    const why = `A hold until ${timeText(held)} has kept out every tick since the one ${missed(unheld)}.`;
    return [["stuck", `${why} If that is a mistake, release the job and clear its hold.`], unheld];
  }
  const due = cadence.countsFromEnd ? Math.max(unheld ?? 0, held) : dueAfter(Math.max(ended, held));
  if (due === undefined) return [["ok", "Its schedule has no more ticks."]];
  return [isMissed(due) ? ["overdue", `Nothing has started for the tick ${missed(due)}.`] : undefined, due];
}

export function judgeHealth(state: OperatedState, time: StoreTime, graceMs: number): Verdict {
  const [scheduleFinding, nextDue] = judgeSchedule(state, time, graceMs);
  const findings = [activityFinding(state, time), resultFinding(state), scheduleFinding]
    .filter((finding) => finding !== undefined)
    .sort(([left], [right]) => HEALTHS.indexOf(left) - HEALTHS.indexOf(right));
  return { health: findings[0]?.[0] ?? "ok", explanation: findings.map(([, text]) => text).join(" "), nextDue };
}

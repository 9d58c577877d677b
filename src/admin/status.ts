import { liveLease } from "../jobs/rules.ts";
import { jobFormat, type RunResult } from "../jobs/state.ts";
import type { StoreTime } from "../lease/store.ts";
import { foreignRow, StoreError } from "../options/errors.ts";
import type { StoredSchedule } from "../options/schedule.ts";
import { toDate } from "../options/tick.ts";
import { type Health, holdEnd, judgeHealth } from "./health.ts";
import type { NamedRow } from "./listing.ts";
import type { OperatedState } from "./rules.ts";

export interface LeaseStatus {
  holder: string;
  fence: number;
  tick?: Date | undefined;
  attempt: number;
  startedAt: Date;
  expiresAt: Date;
  /** It has ended with no result, and no run has replaced it. */
  expired: boolean;
}

export interface RunStatus {
  result: RunResult;
  tick?: Date | undefined;
  attempt: number;
  startedAt: Date;
  durationMs: number;
}

export interface JobStatus {
  name: string;
  key?: string | undefined;
  /** `unknown` only where the row cannot be read. A paused job may still have a lease. */
  state: "idle" | "running" | "paused" | "unknown";
  health: Health;
  explanation: string;
  /** The tick that health waits for. It lies in the past if it has not started. */
  nextDue?: Date | undefined;
  schedule?: StoredSchedule | undefined;
  /** That of the latest run, or 0 before the first. */
  fence: number;
  lease?: LeaseStatus | undefined;
  pausedAt?: Date | undefined;
  /** Present while `lockAtLeastFor` or `idleAtLeastFor` keeps an idle job from starting. */
  heldUntil?: Date | undefined;
  /** Present while a tick has a saved place. The checkpoint is the job's data, and is not shown. */
  progress?: { tick?: Date | undefined; legs: number } | undefined;
  /** The ticks that `retry` has given one more attempt, which they have not used yet. */
  reopened: Date[];
  /** Newest first. */
  runs: RunStatus[];
  /** The store's time when it was read. */
  asOf: Date;
}

type Subject = Pick<JobStatus, "name" | "key">;

function showState({ name, key }: Subject, state: OperatedState, time: StoreTime, graceMs: number): JobStatus {
  const { fence, lease, pausedAt, progress, runs, schedule, reopened = [] } = state;
  const isRunning = liveLease(state, time) !== undefined;
  const { health, explanation, nextDue } = judgeHealth(state, time, graceMs);
  return {
    name,
    key,
    state: pausedAt ? "paused" : isRunning ? "running" : "idle",
    health,
    explanation,
    nextDue: toDate(nextDue),
    schedule,
    fence,
    lease: lease && {
      holder: lease.holder,
      fence,
      tick: toDate(lease.tick),
      attempt: lease.attempt,
      startedAt: new Date(lease.startedAt),
      expiresAt: new Date(lease.expiresAt),
      expired: !isRunning,
    },
    pausedAt: toDate(pausedAt),
    heldUntil: !isRunning && time.earliest < holdEnd(state) ? new Date(holdEnd(state)) : undefined,
    progress: progress && { tick: toDate((lease ?? runs[0])?.tick), legs: progress.legs },
    reopened: reopened.map((tick) => new Date(tick)),
    runs: runs.map(({ result, tick, attempt, startedAt, durationMs }) => ({
      result,
      tick: toDate(tick),
      attempt,
      startedAt: new Date(startedAt),
      durationMs,
    })),
    asOf: new Date(time.earliest),
  };
}

/** The guard checks only the fields that it decides by. An operator is shown all of them. */
function isShowable({ lease, runs, pausedAt, heldUntil, progress, reopened }: JobStatus): boolean {
  const started = lease ? [lease, ...runs] : runs;
  const dates = [lease?.expiresAt, pausedAt, heldUntil, progress?.tick, ...reopened];
  return (
    [...dates, ...started.flatMap(({ tick, startedAt }) => [tick, startedAt])].every(
      (date) => !date || !Number.isNaN(date.getTime()),
    ) && runs.every(({ durationMs }) => Number.isFinite(durationMs))
  );
}

/** Never throws, so that one bad row hides no other. */
export function statusOf(row: NamedRow, time: StoreTime, graceMs: number): JobStatus {
  let fault: StoreError | undefined;
  try {
    const status = showState(row, jobFormat.decode(row.state, row.rowKey), time, graceMs);
    if (isShowable(status)) return status;
  } catch (error) {
    if (error instanceof StoreError) fault = error;
  }
  return {
    name: row.name,
    key: row.key,
    state: "unknown",
    health: "unknown",
    explanation: (fault ?? foreignRow(row.rowKey)).message,
    fence: 0,
    reopened: [],
    runs: [],
    asOf: new Date(time.earliest),
  };
}

/** Gives nothing for a job that has never run and is not paused. */
export function describeJob(row: NamedRow, time: StoreTime, graceMs: number): JobStatus | undefined {
  const status = statusOf(row, time, graceMs);
  return status.fence === 0 && status.state === "idle" ? undefined : status;
}

import { decodeVersioned, type Format, type Versioned } from "../lease/format.ts";
import type { StoredSchedule } from "../options/schedule.ts";

// All times here are epoch milliseconds on the store's clock.

export type RunResult = "succeeded" | "failed" | "abandoned" | "continued";

export interface Lease {
  token: string;
  holder: string;
  /** The platform's id for the invocation, which its retries share. */
  request?: string | undefined;
  tick?: number | undefined;
  attempt: number;
  startedAt: number;
  expiresAt: number;
}

export interface PastRun {
  token: string;
  result: RunResult;
  startedAt: number;
  durationMs: number;
  attempt: number;
  tick?: number | undefined;
  /** What a newer version stored after the known values. */
  rest?: unknown[];
}

export interface Progress {
  checkpoint: unknown;
  legs: number;
}

/** Rules copy a state by spreading it, which keeps the fields that a newer version wrote. */
export interface JobState extends Versioned {
  /** The fence of the latest grant. */
  fence: number;
  /** Stays after it expires, until its holder records a result or another run replaces it. */
  lease?: Lease | undefined;
  /** The end of `lockAtLeastFor`. */
  holdUntil?: number | undefined;
  /** The end of `idleAtLeastFor`. */
  idleUntil?: number | undefined;
  /** The latest tick that started, and the cron that brought it. */
  watermark?: { tick: number; attempts: number; cron?: string | undefined } | undefined;
  /** The latest tick at or below the watermark that succeeded. */
  succeeded?: number | undefined;
  /** The request of the latest run that did not succeed, by which a tickless retry is known. */
  failedRequest?: string | undefined;
  /** The place that the latest run's tick has reached, and how many of its legs have been continued. */
  progress?: Progress | undefined;
  /** Failed ticks that an operator has given one more attempt. */
  reopened?: number[] | undefined;
  pausedAt?: number | undefined;
  schedule?: StoredSchedule | undefined;
  /** Newest first. */
  runs: PastRun[];
}

export const KEPT_RUNS = 10;

// Kept short, so that a job's row fits in the 1 KB that DynamoDB bills as one write.
type StoredRun = [
  token: string,
  result: Exclude<RunResult, "succeeded"> | 1,
  startedAt: number,
  durationMs: number,
  attempt: number,
  lateMs: number | null,
  ...rest: unknown[],
];

type StoredState = Omit<JobState, "runs"> & { runs: StoredRun[] };

const hasShape = ({ fence, runs, lease }: StoredState): boolean =>
  fence >= 0 && Array.isArray(runs) && runs.every(Array.isArray) && (!lease || lease.expiresAt > 0);

const decodeRun = ([token, result, startedAt, durationMs, attempt, lateMs, ...rest]: StoredRun): PastRun => ({
  token,
  result: result === 1 ? "succeeded" : result,
  startedAt,
  durationMs,
  attempt,
  tick: lateMs === null ? undefined : startedAt - lateMs,
  rest,
});

const encodeRun = ({ token, result, startedAt, durationMs, attempt, tick, rest = [] }: PastRun): StoredRun => [
  token,
  result === "succeeded" ? 1 : result,
  startedAt,
  durationMs,
  attempt,
  tick ? startedAt - tick : null,
  ...rest,
];

export const jobFormat: Format<JobState> = {
  decode(text = '{"tickguard":1,"fence":0,"runs":[]}', key) {
    const stored = decodeVersioned(text, key, hasShape);
    return { ...stored, runs: stored.runs.map(decodeRun) };
  },
  encode: (state) => JSON.stringify({ ...state, runs: state.runs.map(encodeRun) }),
  neededUntil: ({ pausedAt, progress, lease, holdUntil = 0, idleUntil = 0 }) =>
    pausedAt || progress ? Infinity : Math.max(lease?.expiresAt ?? 0, holdUntil, idleUntil),
};

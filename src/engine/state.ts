// All that is known of one job. Times are epoch milliseconds on the store's clock. Expiry is judged by
// `time.earliest` and stamped from `time.latest`, so an uncertain clock can only make a lease or a hold last longer.
//
// Under a scheduler, a tick that has come due is in the `backlog` until it starts, then `active`, and at last in the
// `past`. A guard's delivered tick goes straight to `active`. A planner (see policy.ts) picks the tick, and closes those
// that will not succeed. A tick that an operator asks for is in the backlog or active again, and stays in the past as
// well until that rerun ends.

import type { CronDialect, ScheduleText } from "../options/schedule.ts";
import type { Range, Span } from "./spans.ts";

export interface JobState {
  /** The fence of the latest grant, or 0 before the first. */
  fence: number;
  /** Stays after it expires, until its holder records a result or another run replaces it. */
  lease?: Lease | undefined;
  /** The end of `lockAtLeastFor`. */
  holdUntil?: number | undefined;
  /** The end of `idleAtLeastFor`. */
  idleUntil?: number | undefined;
  pausedAt?: number | undefined;
  /** When an operator last ended a pause or another wait. Health does not blame the job for the time before it. */
  resumedAt?: number | undefined;

  /** The present schedule, and since when its ticks count. */
  schedule?: ScheduleText | undefined;
  scheduledSince?: number | undefined;
  /** The latest tick that has come due, or under a guard that has started. No tick up to here comes due a second time. */
  cursor?: number | undefined;
  /** The cron that delivered the cursor's tick, where the platform tells. */
  cron?: string | undefined;

  /** Of a key: the tick of its timer, and what its runs are given. */
  timerAt?: number | undefined;
  data?: unknown;

  /** The ticks that are due and have not started, oldest first. */
  backlog: DueSpan[];
  /** The ticks that have started, or were asked for one by one. The one that ran longest ago comes first. */
  active: ActiveTick[];
  /** The ticks that are closed, in the order in which they were. The history has those that the row has dropped. */
  past: ClosedSpan[];
  /** The row may not name the ticks up to here, which were before the job or have been dropped. The history may. */
  unknownUntil: number;
  /** Takes in the spans that were dropped with no copy, so the history may be out of date there. */
  forgotten?: Range | undefined;
  /** Lost ticks that can no longer be named one by one. Other ticks may lie between them. */
  lostEarlier?: (Range & { count: number }) | undefined;

  /** Newest first. */
  runs: PastRun[];
  /** The request of the latest run that did not succeed, by which a tickless retry is known. */
  failedRequest?: string | undefined;
  trouble?: Trouble | undefined;
  history?: HistoryMark | undefined;
  /** Running totals of what people must hear of, even if the job is well again by the time that anyone looks. */
  tallies?: Partial<Record<TalliedAlert, Tally>> | undefined;
  /** How far each audience has been told. */
  told?: Partial<Record<Audience, Told>> | undefined;
  /** Of a key: who is adding its tallies to its job's, and until when. */
  forwarding?: { token: string; until: number } | undefined;
  /** A wake-up has sent the row's work to a queue, and no consumer has come for it yet. */
  queued?: Queued | undefined;
  /**
   * The ids of the latest changes by an operator or to a key's schedule, so that one whose reply was lost is not made
   * twice. Where the job was waiting for a wake-up already, each says since when.
   */
  requests?: [id: string, at: number, waitingSince?: number][] | undefined;

  // The rest is kept for the planners, health and the admin.

  /** Present where ticks come due by the schedule, whether or not they are delivered. */
  planning?: Planning | undefined;
  /** Why a scheduler will not take the job over from its guard. It starts nothing until its code is corrected. */
  objection?: string | undefined;
  lag?: Lag | undefined;
  /** Since when the job has been off. Left out if it has never been on. */
  offSince?: number | undefined;
  /**
   * Of a dynamic job: times that it was off or paused, whose ticks each key skips when it is next woken. The latest
   * is kept, and of the others those that are longest for their age.
   */
  offSpells?: Range[] | undefined;
  /** The latest run was of a tick out of order, so the next turn goes to one in order. */
  wasOutOfOrder?: true | undefined;
  /** The latest changes of schedule that followed closely on each other. */
  changes?: { first: number; last: number; count: number } | undefined;
  /** The row has an older format. The next write changes that, and older code can then no longer run the job. */
  needsMigration?: true | undefined;
}

/**
 * ```text
 * ready ─▶ running ─▶ succeeded or skipped by the job, and closed at once
 *           ▲   ├───▶ continuing ─┐    it asked for another leg
 *           │   ├───▶ retrying ───┤    it failed or died
 *           │   └───▶ exhausted   │    so, with no attempt or leg left. A planner closes it
 *           └─────────────────────┘
 * ```
 * `ready` is a tick that an operator asked for, or whose lease was given back before the job was called.
 * `retrying` promises no retry: a newer tick may replace it, and under a guard only another delivery starts it.
 */
export type ActiveState = "ready" | "running" | "retrying" | "continuing" | "exhausted";

/**
 * Why a tick is to run.
 * - `in-order`: it came due.
 * - `requested`: an operator asked for it. It keeps no other tick waiting, and none replaces it.
 * - `repeat`: the same, for a tick that `isDone` already, as by a success or a resolve. It stays done if this run fails.
 * - `test`: it was delivered long before its time. The real tick will still run.
 */
export type Role = "in-order" | "requested" | "repeat" | "test";

export interface ActiveTick {
  /** `undefined` for the work of a tickless call. */
  tick: number | undefined;
  state: ActiveState;
  role: Role;
  /** How many have started. The legs of one attempt count as one. */
  attempts: number;
  /** The failures and deaths that count against `maxAttempts`. */
  failures: number;
  checkpoint?: Checkpoint | undefined;
  /** The end of its backoff, or of the wait that its last leg asked for. */
  notBefore?: number | undefined;
  /** When its first run started. Set once that run has ended. */
  since?: number | undefined;
  /** How often it has tried all of its parts, as a fan-out does, and some have failed. Later ticks then no longer wait. */
  passes?: number | undefined;
  /** One of its runs died, and may have done the work. */
  hasDied?: true | undefined;
  /** Its key was unscheduled during its run. It is closed as `cancelled` then, unless the run succeeded or skipped it. */
  isCancelled?: true | undefined;
}

export interface Queued {
  /** When the first message was to arrive. */
  since: number;
  sends: number;
  /** When the latest counts as lost. */
  resendAt: number;
}

export interface Checkpoint {
  value: unknown;
  /** How many legs have asked to continue. */
  legs: number;
}

export interface DueSpan extends Span {
  role: Exclude<Role, "test">;
}

/**
 * - `resolved`: an operator has dealt with it by hand.
 * - `lost`: it had to run and was given up. The job is failing until it is rerun or resolved.
 * - `failed`: it ran without success, and a later tick makes up for it.
 * - `missed`: a newer tick replaced it, with nobody's consent.
 * - `skipped`: the user chose to drop such ticks.
 * - `cancelled`: its key was unscheduled, or its timer was moved.
 */
export type TickOutcome = "succeeded" | "resolved" | "lost" | "failed" | "missed" | "skipped" | "cancelled";

/**
 * - `exhausted`: it used its attempts or its legs.
 * - `too-old`: it had not started by `maxAge`.
 * - `replaced`: a later tick took its place.
 * - `running`, `paused`: it came during a run, or during a pause.
 * - `moved`: a nearby tick does its work, as on the day that a schedule moves.
 * - `test`: it succeeded as a test event.
 * - `unguarded`: it ran while the store was down, so how that went is not known.
 * - `by-job`: the job called `run.skip`.
 */
export type Cause =
  "exhausted" | "too-old" | "replaced" | "running" | "paused" | "moved" | "test" | "unguarded" | "by-job";

export interface Verdict {
  outcome: TickOutcome;
  cause?: Cause | undefined;
}

export interface ClosedSpan extends Span, Verdict {
  /** What the job gave to `run.skip`. */
  reason?: string | undefined;
  /** What a single tick had saved, for a rerun. `dropped` once there was no room to keep that. */
  checkpoint?: { value: unknown } | "dropped" | undefined;
  hasDied?: true | undefined;
}

export interface Lease {
  token: string;
  holder: string;
  /** The platform's id for the invocation, which its retries share. */
  request?: string | undefined;
  tick?: number | undefined;
  attempt: number;
  startedAt: number;
  expiresAt: number;
  /** The run has gone past the default limit and its signal, and keeps the lease only so that nothing overlaps it. */
  hasOverrun?: true | undefined;
}

export type RunResult = "succeeded" | "failed" | "abandoned" | "continued" | "skipped";

export interface PastRun {
  token: string;
  result: RunResult;
  startedAt: number;
  durationMs: number;
  attempt: number;
  tick?: number | undefined;
  error?: ErrorText | undefined;
  /** It was of a tick out of order, such as an operator's rerun. */
  wasOutOfOrder?: true | undefined;
}

/** What a job threw: one line, bounded, with credentials taken out. */
export interface ErrorText {
  name: string;
  message: string;
}

/** A stretch of failures, from the first until nothing is left of them. */
export interface Trouble {
  since: number;
  /** What the latest run that failed threw. */
  error?: ErrorText | undefined;
  /** How many runs have failed or died since the last success. */
  inARow: number;
  /** The newest tick that went wrong, until it or a later one succeeds. */
  newest?: Setback | undefined;
}

export interface Setback {
  tick?: number | undefined;
  attempt: number;
  result: "failed" | "abandoned" | "too-old";
}

export interface HistoryMark {
  /** Tells its pages from those of an earlier job of this name. */
  began: number;
  /** How many runs have started with history on. */
  starts: number;
  /** The page that is being filled. */
  page: number;
  /** How often spans have moved from the row to a page. A reader of both can tell from it that none did meanwhile. */
  moves: number;
  isOff?: true | undefined;
}

export type TalliedAlert = Extract<AlertType, "gave-up" | "missed" | "conflict">;

/** Later versions may add types. */
export type AlertType = "gave-up" | "missed" | "conflict" | "failing" | "stuck" | "overdue" | "recovered";

/** How many there have been, and the tick of the latest. */
export type Tally = [count: number, tick: number];

/** `listener` is any `onAlert`. `fallback` is the platform or the log, which a scheduler with none tells instead. */
export type Audience = "listener" | "fallback";

export interface Told {
  /** What has been sent of the incident that is under way. `recovered` marks one that is over, until that is sent. */
  incident?: AlertType[] | undefined;
  /** Each tally as it stood when it was last told. */
  tallies?: Partial<Record<TalliedAlert, [count: number, at: number]>> | undefined;
  /** Only its holder sends, until it ends. */
  claim?: { token: string; until: number } | undefined;
  /** Set by a migration, until a sender has read what was told beside the old row. It is that row's `gave-up` tally. */
  oldTally?: number | undefined;
}

export type MissedTicks = "latest" | "every" | "skip";

/** The options that health and an operator's changes need, which see only the row. */
export interface Planning {
  /** A scheduler, the timer of `runOnSchedule`, or the deliveries of a guard that catches up. */
  wokenBy: "scheduler" | "timer" | "deliveries";
  /** Left out where the user wrote none. */
  missedTicks?: MissedTicks | undefined;
  /** How long after each tick this job starts. */
  jitterMs?: number | undefined;
  graceMs?: number | undefined;
  maxAgeMs?: number | undefined;
  /** The schedule of a new job may rightly begin this far ahead. */
  initialDelayMs?: number | undefined;
  /** The row stands for a job whose keys have the schedules. It has no ticks of its own. */
  isDynamic?: true | undefined;
  /** Its schedule is `false`, so nothing starts. */
  isOff?: true | undefined;
  /** Of a dynamic job: its scheduler's defaults, for the crons that an operator gives to its keys. */
  timeZone?: string | undefined;
  dialect?: CronDialect | undefined;
}

/** How long the tick in order that started last had waited, and how much of that a pause or an operator caused. */
export type Lag = [waitedMs: number, excusedMs: number];

/** It has every field, so that all states have one shape. The rules copy states often, which is then many times faster. */
export const NEW_JOB: JobState & Record<keyof JobState, unknown> = {
  fence: 0,
  lease: undefined,
  holdUntil: undefined,
  idleUntil: undefined,
  pausedAt: undefined,
  resumedAt: undefined,
  schedule: undefined,
  scheduledSince: undefined,
  cursor: undefined,
  cron: undefined,
  timerAt: undefined,
  data: undefined,
  backlog: [],
  active: [],
  past: [],
  unknownUntil: 0,
  forgotten: undefined,
  lostEarlier: undefined,
  runs: [],
  failedRequest: undefined,
  trouble: undefined,
  history: undefined,
  tallies: undefined,
  told: undefined,
  forwarding: undefined,
  queued: undefined,
  requests: undefined,
  planning: undefined,
  objection: undefined,
  lag: undefined,
  offSince: undefined,
  offSpells: undefined,
  wasOutOfOrder: undefined,
  changes: undefined,
  needsMigration: undefined,
};

import { heldUntil, isHeld, isRerun, keepsOwnTime, liveLease } from "../engine/facts.ts";
import type { Range } from "../engine/spans.ts";
import type { ErrorText, JobState, MissedTicks, RunResult } from "../engine/state.ts";
import { asSteps } from "../engine/steps.ts";
import type { Health } from "../health/finding.ts";
import { judgeHealth } from "../health/index.ts";
import type { KeysSummary } from "../health/keys.ts";
import { lostRanges } from "../health/trouble.ts";
import type { StoredSchedule } from "../options/schedule.ts";
import { toDate } from "../options/tick.ts";
import type { StoreTime } from "../store/store.ts";
import { backlogOf } from "./backlog.ts";
import { type FanOutStatus, showFanOuts } from "./fan-out.ts";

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

/** What the index of a dynamic job says of all of its keys. */
export interface KeysStatus {
  /** How many need attention, up to 1,000. */
  failing: number;
  /** There are more than that. */
  isCapped: boolean;
  /** Up to five of them. `admin.keys` lists all. */
  examples: string[];
}

export interface DynamicKeyStatus {
  /** A key that is `finished` or `unscheduled` is remembered for 7 days. */
  stage: "scheduled" | "finished" | "unscheduled";
  /** The instant of a timer. */
  at?: Date | undefined;
  /** Its next tick, whether or not it is paused. */
  next?: Date | undefined;
  /** What its runs are given. `admin.keys` leaves it out. */
  data?: unknown;
  /** Its `state` is then `paused` too, while `pausedAt` tells only of the key's own pause. */
  isJobPaused: boolean;
}

export interface JobStatus {
  name: string;
  key?: string | undefined;
  /** `unknown` only where the row cannot be read. A paused job may still have a lease. */
  state: "idle" | "running" | "paused" | "off" | "unknown";
  health: Health;
  explanation: string;
  /** For a job with `schedule: "dynamic"`. It has no ticks or runs of its own, and its health is that of its keys. */
  isDynamic?: true | undefined;
  /** Present for a dynamic job, unless its index cannot be read. */
  keys?: KeysStatus | undefined;
  /** Present for a key of a dynamic job. */
  dynamicKey?: DynamicKeyStatus | undefined;
  /**
   * The tick that health waits for. It lies in the past if it has not started.
   * For a dynamic job, the first time at which a key has a tick, a retry or the end of a lease.
   */
  nextDue?: Date | undefined;
  schedule?: StoredSchedule | undefined;
  /** All of them, for a job that may have several. */
  schedules?: StoredSchedule[] | undefined;
  /** While the job is unhealthy, what its latest run that failed threw. */
  lastError?: ErrorText | undefined;
  /** When the first of its failures ended, or its first lost tick was due. */
  failingSince?: Date | undefined;
  /** For a scheduler's job, how many ticks are due and have not succeeded. Past 10,000 it is an estimate. */
  owed?: number | undefined;
  /** Under `missedTicks: "every"`, the first and the last of the ticks that are due and have not started. */
  backlog?: { from: Date; to: Date } | undefined;
  /** The first and the last of the ticks that `owed` counts, less any that is running and those before it. */
  due?: { from: Date; to: Date } | undefined;
  /** For a scheduler's job that is not paused and has no lease, when a wake-up may next start a run. */
  nextStart?: Date | undefined;
  /** Present for a job of a scheduler or of `runOnSchedule`, and only for those. */
  missedTicks?: MissedTicks | undefined;
  /** Set where the job has no `missedTicks` of its own. It runs as under `"latest"`, and the other ticks raise an alert. */
  alertsOnMissed?: true | undefined;
  /** That of the latest run, or 0 before the first. */
  fence: number;
  lease?: LeaseStatus | undefined;
  pausedAt?: Date | undefined;
  /** Its schedule is `false`, so nothing starts. */
  isOff?: true | undefined;
  /** Present while `lockAtLeastFor` or `idleAtLeastFor` keeps an idle job from starting. */
  heldUntil?: Date | undefined;
  /** Present while a tick has a checkpoint, which is the job's data, and is not shown. `steps` names those that are done. */
  progress?: { tick?: Date | undefined; legs: number; steps?: string[] | undefined } | undefined;
  /** Present while a tick has a fan-out that is under way, or that failed and may be rerun. Oldest first. */
  fanOut?: FanOutStatus[] | undefined;
  /**
   * Ticks that had to run and were given up, oldest first. The job is `failing` until each has succeeded or is resolved.
   * In a range with a `count`, at least that many were lost, and it is no longer known which. Resolve the whole of it.
   */
  lost?: { from: Date; to: Date; count?: number }[] | undefined;
  /** The ticks that `retry` has given one more attempt, which they have not used yet. */
  reopened: Date[];
  /** Newest first. */
  runs: RunStatus[];
  /** When its first run with `history` on started. */
  historyBeganAt?: Date | undefined;
  /** Its row has an older format. Any change migrates it, and older code can then no longer run the job. */
  needsMigration?: true | undefined;
  /** The store's time when it was read. */
  asOf: Date;
}

type Subject = Pick<JobStatus, "name" | "key">;

function stateOf(state: JobState, time: StoreTime): JobStatus["state"] {
  if (state.pausedAt !== undefined) return "paused";
  if (liveLease(state, time)) return "running";
  return state.planning?.isOff ? "off" : "idle";
}

/** A tick may be lost, or a run dead, before any trouble is written down. */
const failingSince = (state: JobState): number | undefined =>
  state.trouble?.since ?? lostRanges(state)[0]?.from ?? state.lease?.expiresAt;

const showLost = ({ from, to, count }: Range & { count?: number }) => ({
  from: new Date(from),
  to: new Date(to),
  ...(count !== undefined && { count }),
});

export function showJob(
  { name, key }: Subject,
  stored: JobState,
  time: StoreTime,
  graceMs: number,
  keys?: KeysSummary,
): JobStatus {
  const { health, healths, explanation, nextDue, foreseen: state } = judgeHealth(stored, time, graceMs, keys);
  const { fence, lease, pausedAt, active, runs, schedule, planning, needsMigration } = state;
  const schedules: StoredSchedule[] = schedule === undefined ? [] : JSON.parse(schedule);
  const isRunning = liveLease(state, time) !== undefined;
  const unfinished = active.find(({ checkpoint }) => checkpoint);
  const reopened = keepsOwnTime(state) ? [] : active.filter((each) => isRerun(each) && each.state === "ready");
  return {
    name,
    key,
    state: stateOf(state, time),
    health,
    explanation,
    nextDue: toDate(nextDue),
    schedule: schedules[0],
    schedules: schedules.length > 0 ? schedules : undefined,
    lastError: health === "ok" ? undefined : state.trouble?.error,
    failingSince: healths.includes("failing") ? toDate(failingSince(state)) : undefined,
    ...backlogOf(state, time),
    missedTicks: keepsOwnTime(state) ? (planning?.missedTicks ?? "latest") : undefined,
    alertsOnMissed: (keepsOwnTime(state) && planning?.missedTicks === undefined) || undefined,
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
    isOff: planning?.isOff,
    heldUntil: !isRunning && isHeld(state, time) ? toDate(heldUntil(state)) : undefined,
    progress: unfinished?.checkpoint && {
      tick: toDate(unfinished.tick),
      legs: unfinished.checkpoint.legs,
      steps: asSteps(unfinished.checkpoint.value)?.tickguardSteps.map((step) => step.name),
    },
    fanOut: showFanOuts(state),
    lost: lostRanges(state).map(showLost),
    reopened: reopened.flatMap(({ tick }) => toDate(tick) ?? []),
    runs: runs.map(({ result, tick, attempt, startedAt, durationMs }) => ({
      result,
      tick: toDate(tick),
      attempt,
      startedAt: new Date(startedAt),
      durationMs,
    })),
    historyBeganAt: toDate(state.history?.began),
    needsMigration,
    asOf: new Date(time.earliest),
  };
}

export function showUnreadable(row: Subject, { message }: Error, time: StoreTime): JobStatus {
  return {
    name: row.name,
    key: row.key,
    state: "unknown",
    health: "unknown",
    explanation: message,
    fence: 0,
    lost: [],
    reopened: [],
    runs: [],
    asOf: new Date(time.earliest),
  };
}

// What formats 1 and 2 have in common, and how it goes into a `JobState`.

import type { ReadSchedule, StoredSchedule } from "../../options/schedule.ts";
import { scheduleText } from "../../options/schedule.ts";
import type { Versioned } from "../../store/format.ts";
import { isCount, isTime } from "../../store/format.ts";
import { comeDue } from "../backlog.ts";
import { readyTick } from "../facts.ts";
import { closedAs, tally } from "../past.ts";
import { oldestFirst, only, spanFrom } from "../spans.ts";
import type { AlertType, ClosedSpan, ErrorText, JobState, Lease, PastRun, RunResult } from "../state.ts";
import { NEW_JOB } from "../state.ts";
import { lostSpans } from "../trim.ts";
import { afterFailure, afterSuccess, withoutSpentTrouble } from "../trouble.ts";
import type { Check } from "./shape.ts";
import { COMMON_FIELDS, fields, isErrorText, isLease, isText, listOf, maybeTime, optional, tupleOf } from "./shape.ts";
import type { StoredError } from "./stored-runs.ts";
import { areErrors, checkedRun } from "./stored-runs.ts";

export type OldRun = [
  token: string,
  result: Exclude<RunResult, "succeeded"> | 1,
  startedAt: number,
  durationMs: number,
  attempt: number,
  lateMs: number | null,
];

export interface OldRow extends Versioned {
  fence: number;
  lease?: Lease;
  holdUntil?: number;
  idleUntil?: number;
  pausedAt?: number;
  resumedAt?: number;
  /** When the latest change of schedule was seen. */
  scheduledSince?: number;
  /** The schedules that were replaced after the watermark, and when. */
  earlierSchedules?: { schedules: StoredSchedule[]; until: number }[];
  /** The latest tick that succeeded. */
  succeeded?: number;
  runs: OldRun[];
  // These four were for people, so one that is malformed is dropped.
  errors?: StoredError[];
  trouble?: { since: number; error?: ErrorText };
  history?: [began: number, starts: number];
  alerts?: { told: AlertType[]; untold?: number };
}

export const OLD_FIELDS = {
  ...COMMON_FIELDS,
  lease: optional(isLease),
  earlierSchedules: optional(listOf(fields({ schedules: Array.isArray, until: isTime }))),
  succeeded: maybeTime,
  runs: listOf(Array.isArray),
};

const RUNS_PER_OLD_PAGE = 96;

const checked = <T>(value: T, check: Check): T | undefined => (check(value) ? value : undefined);

export function decodeOldRuns(runs: OldRun[], { errors }: OldRow): PastRun[] {
  return runs.map(([token, stored, startedAt, durationMs, attempt, lateMs]) => {
    const result = stored === 1 ? "succeeded" : stored;
    const tick = lateMs === null ? undefined : startedAt - lateMs;
    return checkedRun({ token, result, startedAt, durationMs, attempt, tick }, checked(errors, areErrors) ?? []);
  });
}

/** The state with no ticks in it yet. New pages of the history follow the old ones. */
export function migrateCommon(stored: OldRow, schedules: StoredSchedule[], runs: PastRun[]): JobState {
  const { fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, scheduledSince } = stored;
  const [began, starts = 0] = checked(stored.history, tupleOf(isTime, isCount)) ?? [];
  return {
    ...NEW_JOB,
    ...{ fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, scheduledSince, runs },
    schedule: schedules.length > 0 ? scheduleText(schedules) : undefined,
    history: began === undefined ? undefined : { began, starts, page: Math.ceil(starts / RUNS_PER_OLD_PAGE), moves: 0 },
    needsMigration: true,
  };
}

/** The successes that the row proves, oldest first. */
export function provenSuccesses({ succeeded }: OldRow, runs: PastRun[]): ClosedSpan[] {
  const ticks = new Set([succeeded, ...runs.map(({ result, tick }) => (result === "succeeded" ? tick : undefined))]);
  return oldestFirst([...ticks].flatMap((tick) => (tick === undefined ? [] : { ...only(tick), outcome: "succeeded" })));
}

/** Each earlier schedule governed until it was replaced, so its ticks up to then are due. */
export function withEarlierTicks(state: JobState, { earlierSchedules = [] }: OldRow, read: ReadSchedule): JobState {
  let next = state;
  let after = state.cursor ?? Infinity;
  for (const { schedules, until } of earlierSchedules) {
    const schedule = scheduleText(schedules);
    const ticks = until > after ? read(schedule, state.planning ? 0 : after) : undefined;
    for (const span of spanFrom({ from: 0, to: 0, schedule }, ticks?.next(after), ticks?.latest(until - 1))) {
      next = { ...comeDue(next, span, read), cursor: span.to };
    }
    after = Math.max(after, until - 1);
  }
  return next;
}

/** Old rows judged health by their runs, so the trouble is worked out by going through those again. */
export function withOldTrouble(state: JobState, stored: OldRow, read: ReadSchedule): JobState {
  let replayed = state;
  for (const run of state.runs.toReversed()) {
    const isResolved = run.tick !== undefined && closedAs(state, run.tick, read)?.outcome === "resolved";
    if (run.result === "continued") continue;
    if (run.result === "succeeded" || isResolved) replayed = afterSuccess(replayed, run.tick);
    else replayed = afterFailure(replayed, readyTick(run.tick), run);
  }
  const old = checked(stored.trouble, fields({ since: isTime, error: optional(isErrorText) }));
  const { trouble = old && { since: old.since, inARow: 0 } } = replayed;
  const since = old?.since ?? trouble?.since ?? 0;
  return withoutSpentTrouble({
    ...state,
    trouble: trouble && { ...trouble, since, error: trouble.error ?? old?.error },
  });
}

/** An incident that was told stays told. A tick that was given up, and of which nobody has heard, still will be. */
export function withOldAlerts(state: JobState, stored: OldRow): JobState {
  const { told = [], untold } = checked(stored.alerts, fields({ told: listOf(isText), untold: maybeTime })) ?? {};
  const lost = told.includes("gave-up") ? undefined : (lostSpans(state).at(-1) ?? state.lostEarlier)?.to;
  const tick = untold ?? lost;
  const counted = tick === undefined ? state : tally(state, "gave-up", 1, tick);
  return told.length > 0 ? { ...counted, told: { listener: { incident: told } } } : counted;
}

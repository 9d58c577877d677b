// Format 3 is a `JobState` as JSON, with its longest parts written short. It is the only format that is written.
// A field that is not named here is stored as it is, and so is one that a later version added.

import type { StoredSchedule } from "../../options/schedule.ts";
import type { Versioned } from "../../store/format.ts";
import { isCount, isTime } from "../../store/format.ts";
import { findActive, hasCommitted, readyTick, withActive } from "../facts.ts";
import { type ActiveTick, type JobState, type Lease, NEW_JOB, type Planning } from "../state.ts";
import {
  among,
  COMMON_FIELDS,
  fields,
  isErrorText,
  isLease,
  isText,
  listOf,
  maybeTime,
  optional,
  tupleOf,
  unlessEmpty,
  withoutDefaults,
} from "./shape.ts";
import type { StoredError, StoredRun } from "./stored-runs.ts";
import { areErrors, decodeRuns, encodeErrors, encodeRuns } from "./stored-runs.ts";
import type { StoredSpan } from "./stored-spans.ts";
import { CLOSED_KINDS, DUE_KINDS, decodeSchedules, decodeSpans, encodeSchedules, encodeSpans } from "./stored-spans.ts";

type StoredLease = [
  token: string,
  holder: string,
  startedAt: number,
  lengthMs: number,
  lateMs: number | null,
  attempt: number,
  request?: string | null | undefined,
  hasOverrun?: true | undefined,
];

type Shortened = "lease" | "schedule" | "backlog" | "active" | "past" | "runs" | "history" | "planning";

export interface Format3 extends Versioned, Omit<JobState, Shortened | "needsMigration"> {
  lease?: StoredLease | undefined;
  /** The present one first, or `null` if there is none, and then the others that a span names. */
  schedules?: (StoredSchedule[] | null)[] | undefined;
  backlog?: StoredSpan[] | undefined;
  /** A tick in its first run is left out, since the lease says all of it. */
  active?: ActiveTick[] | undefined;
  past?: StoredSpan[] | undefined;
  runs: StoredRun[];
  errors?: StoredError[] | undefined;
  history?: [began: number, starts: number, page: number, moves: number, isOff?: true | undefined] | undefined;
  /** `wokenBy` is left out for a scheduler. */
  planning?: (Omit<Planning, "wokenBy"> & { wokenBy?: Planning["wokenBy"] | undefined }) | undefined;
}

const NO_SCHEDULE = "null";

const isRange = fields({ from: isTime, to: isTime });
const isTally = optional(tupleOf(isCount, isTime));
const areTallies = optional(fields({ "gave-up": isTally, missed: isTally, conflict: isTally }));
const isTold = optional(
  fields({ incident: optional(listOf(isText)), tallies: areTallies, claim: optional(fields({ until: isTime })) }),
);

const isActiveTick = fields({
  tick: maybeTime,
  state: among("ready", "running", "retrying", "continuing", "exhausted"),
  role: among("in-order", "requested", "repeat", "test"),
  attempts: isCount,
  failures: isCount,
  checkpoint: optional(fields({ legs: isCount })),
  notBefore: maybeTime,
  since: maybeTime,
  passes: optional(isCount),
});

export const isFormat3 = fields({
  ...COMMON_FIELDS,
  lease: optional(Array.isArray),
  schedules: optional(listOf((each) => each === null || Array.isArray(each))),
  cursor: maybeTime,
  timerAt: maybeTime,
  offSince: maybeTime,
  offSpells: optional(listOf(isRange)),
  forwarding: optional(fields({ until: isTime })),
  queued: optional(fields({ since: isTime, sends: isCount, resendAt: isTime })),
  active: optional(listOf(isActiveTick)),
  unknownUntil: isTime,
  forgotten: optional(isRange),
  lostEarlier: optional(isRange),
  runs: listOf(Array.isArray),
  errors: optional(areErrors),
  trouble: optional(
    fields({ since: isTime, error: optional(isErrorText), newest: optional(fields({ tick: maybeTime })) }),
  ),
  history: optional(tupleOf(isTime, isCount, isCount, isCount)),
  tallies: areTallies,
  told: optional(fields({ listener: isTold, fallback: isTold })),
  planning: optional(
    fields({
      missedTicks: among(undefined, "latest", "every", "skip"),
      jitterMs: maybeTime,
      graceMs: maybeTime,
      maxAgeMs: maybeTime,
      initialDelayMs: maybeTime,
    }),
  ),
  objection: optional(isText),
  lag: optional(tupleOf(isTime, isTime)),
  requests: optional(listOf(tupleOf(isText, isTime, maybeTime))),
});

function encodeLease(lease: Lease): StoredLease {
  const { token, holder, startedAt, expiresAt, tick, attempt, request, hasOverrun } = lease;
  const lateMs = tick === undefined ? null : startedAt - tick;
  return withoutDefaults([token, holder, startedAt, expiresAt - startedAt, lateMs, attempt, request, hasOverrun], []);
}

function decodeLease(stored: StoredLease): Lease {
  const [token, holder, startedAt, lengthMs, lateMs, attempt, request, hasOverrun] = stored;
  const tick = lateMs === null ? undefined : startedAt - lateMs;
  const lease = {
    token,
    holder,
    request: request ?? undefined,
    tick,
    attempt,
    startedAt,
    expiresAt: startedAt + lengthMs,
    hasOverrun,
  };
  if (!isLease(lease)) throw new RangeError();
  return lease;
}

const isFirstRun = ({ state, role, attempts, failures, checkpoint, since, isCancelled }: ActiveTick): boolean =>
  state === "running" &&
  role === "in-order" &&
  attempts === 1 &&
  failures === 0 &&
  !checkpoint &&
  !isCancelled &&
  since === undefined;

/** Adds the tick that only the lease names. */
export function withLeasedTick(state: JobState): JobState {
  const { lease } = state;
  if (!lease || hasCommitted(state) || findActive(state, lease.tick)) return state;
  return withActive(state, { ...readyTick(lease.tick), state: "running", attempts: lease.attempt });
}

export function decodeFormat3(stored: Format3): JobState {
  const { tickguard, schedules = [], errors = [], ...rest } = stored;
  const { lease, backlog = [], active = [], past = [], runs, history, planning } = stored;
  const texts = decodeSchedules(schedules);
  return withLeasedTick({
    ...NEW_JOB,
    ...rest,
    lease: lease && decodeLease(lease),
    schedule: texts[0] === NO_SCHEDULE ? undefined : texts[0],
    backlog: decodeSpans(backlog, DUE_KINDS, texts),
    active,
    past: decodeSpans(past, CLOSED_KINDS, texts),
    runs: decodeRuns(runs, errors),
    history: history && {
      began: history[0],
      starts: history[1],
      page: history[2],
      moves: history[3],
      isOff: history[4],
    },
    planning: planning && { ...planning, wokenBy: planning.wokenBy ?? "scheduler" },
  });
}

export function encodeFormat3(state: JobState): Format3 {
  const { lease, schedule = NO_SCHEDULE, backlog, active, past, runs, history, planning } = state;
  const texts = [schedule];
  const stored: Format3 & Pick<JobState, "schedule" | "needsMigration"> = {
    // First, since only that is copied in one step.
    ...state,
    tickguard: 3,
    schedule: undefined,
    needsMigration: undefined,
    lease: lease && encodeLease(lease),
    backlog: unlessEmpty(encodeSpans(backlog, DUE_KINDS, texts)),
    active: unlessEmpty(active.filter((each) => !isFirstRun(each))),
    past: unlessEmpty(encodeSpans(past, CLOSED_KINDS, texts)),
    // After the spans, which add to it.
    schedules: texts.length > 1 || schedule !== NO_SCHEDULE ? encodeSchedules(texts) : undefined,
    runs: encodeRuns(runs),
    history:
      history && withoutDefaults([history.began, history.starts, history.page, history.moves, history.isOff], []),
    planning: planning?.wokenBy === "scheduler" ? { ...planning, wokenBy: undefined } : planning,
  };
  stored.errors = encodeErrors(state, stored);
  return stored;
}

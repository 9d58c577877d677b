// An operator's changes to a job, with no I/O, clock or randomness. A write can land and its reply
// be lost, so a rule is also given `sent`, the write that its call last tried.

import { endLease, hasSucceeded, liveLease, MAX_AHEAD_MS } from "../jobs/rules.ts";
import { type JobState, KEPT_RUNS } from "../jobs/state.ts";
import type { Decision } from "../lease/rules.ts";
import type { StoreTime } from "../lease/store.ts";
import { MINUTE } from "../options/duration.ts";
import { toIso } from "../options/tick.ts";
import type { RefusalReason } from "./refused.ts";

export interface OperatedState extends JobState {
  /** The ticks before it were skipped on purpose, so health does not miss them. */
  resumedAt?: number | undefined;
}

export interface Objection {
  reason: RefusalReason;
  why: string;
}

export type Change = Decision<OperatedState, Objection | undefined>;

export interface Sent {
  from: OperatedState;
  to: OperatedState;
}

export type ChangeRule = (state: OperatedState, time: StoreTime, sent?: Sent) => Change;

/** Past this, the tick that was reopened first is closed again. */
export const MAX_REOPENED = 20;

const UNCHANGED: Change = { result: undefined };
const write = (next: OperatedState): Change => ({ next, result: undefined });
const refuse = (reason: RefusalReason, why: string): Change => ({ result: { reason, why } });

const UNKNOWN = refuse("unknown", "there is no such job. Check the name, the key and the namespace");

/** A row that a mistyped pause left behind, once resumed, is no job either. */
const isKnown = ({ fence, pausedAt }: JobState): boolean => fence > 0 || pausedAt !== undefined;

export const pause: ChangeRule = (state, time) =>
  state.pausedAt ? UNCHANGED : write({ ...state, pausedAt: time.latest });

export const resume: ChangeRule = (state, time, sent) => {
  if (state.pausedAt) return write({ ...state, pausedAt: undefined, resumedAt: time.latest });
  return isKnown(state) || sent ? UNCHANGED : UNKNOWN;
};

/** A takeover records the whole lease as the duration, so a shorter run was ended by the release that was sent. */
function releaseLanded({ runs }: JobState, sent: Sent | undefined): boolean {
  const lease = sent?.from.lease;
  const run = runs.find(({ token }) => token === lease?.token);
  if (!lease || run?.result !== "abandoned") return false;
  return run.durationMs === sent.to.runs[0]?.durationMs && run.durationMs < lease.expiresAt - lease.startedAt;
}

export function release(fence: number, clearHold: boolean): ChangeRule {
  return (state, time, sent) => {
    const { lease, idleUntil } = state;
    if (!isKnown(state)) return UNKNOWN;
    if (fence !== state.fence) {
      if (releaseLanded(state, sent) || (fence < state.fence && !lease && !clearHold)) return UNCHANGED;
      const latest = lease ? `${lease.holder} holds the lease with` : "the latest run had";
      return refuse("replaced", `${latest} fence ${state.fence}, not ${fence}. Look at its status again`);
    }
    let next = state;
    if (lease) {
      const endedAt = Math.min(time.latest, lease.expiresAt);
      // The idle hold was stamped from the lease's expiry, in case the run died. The run ends here.
      const movedIdle = idleUntil && endedAt + idleUntil - lease.expiresAt;
      next = { ...endLease(state, lease, "abandoned", endedAt), idleUntil: movedIdle };
    }
    if (clearHold && (next.holdUntil || next.idleUntil)) next = { ...next, holdUntil: undefined, idleUntil: undefined };
    return next === state ? UNCHANGED : write(next);
  };
}

/** Whether the history reaches back to before the tick could first have started. */
function historyCovers({ runs, lease }: JobState, tick: number, retainMs: number): boolean {
  const oldest = runs.at(-1) ?? lease;
  // A list that is not full goes back to the row's first write, and no row is cleaned up within `retainMs`.
  const reachMs = runs.length < KEPT_RUNS ? retainMs : 0;
  // A tick that starts further ahead is a test event, which the guard too forgets with its history.
  return oldest !== undefined && oldest.startedAt - reachMs < tick - MAX_AHEAD_MS;
}

const latestRunAt = ({ lease, runs }: JobState, tick: number): string | undefined =>
  [lease, ...runs].find((run) => run?.tick === tick)?.token;

function objectToRetry(state: JobState, tick: number, time: StoreTime, retainMs: number): Change | undefined {
  const { lease, watermark } = state;
  const it = `tick ${toIso(tick)}`;
  const byHand = "Check its effects, and run the job with no tick if the work is missing";
  const runs = state.runs.filter((run) => run.tick === tick);
  if (hasSucceeded(state, tick)) return refuse("succeeded", `${it} has succeeded`);
  if (liveLease(state, time)?.tick === tick) return refuse("running", `${it} is running on ${lease?.holder}`);
  if (lease?.tick === tick || runs.some(({ result }) => result === "abandoned")) {
    return refuse("abandoned", `an attempt at ${it} was abandoned, and may have done its work. ${byHand}`);
  }
  if (runs[0]?.result === "continued") {
    return refuse("running", `${it} has not failed. It is between legs, and the next invocation takes it up`);
  }
  if (runs.length === 0 && tick > (watermark?.tick ?? 0)) {
    return refuse("not-blocked", `${it} has not started and no later tick has, so it needs no reopening`);
  }
  const isAllKnown =
    runs.length > 0 ? runs.at(-1)?.attempt === 1 : tick !== watermark?.tick && historyCovers(state, tick, retainMs);
  if (isAllKnown) return undefined;
  return refuse("forgotten", `the history no longer shows all of ${it}, which may have done its work. ${byHand}`);
}

/** An event in a failure queue may be stamped 18:00:48, where its trigger ran the tick 18:00:00. */
function meantTick({ lease, runs, schedule }: JobState, given: number): number {
  const minute = given - (given % MINUTE);
  if ([lease, ...runs].some((run) => (run?.tick ?? 0) % MINUTE > 0)) return given;
  const { dialect } = Object(schedule);
  const hasFailed = runs.find(({ tick }) => tick === minute)?.result === "failed";
  return hasFailed || dialect === "cloudflare" || dialect === "eventbridge" ? minute : given;
}

export function retry(given: number, retainMs: number): ChangeRule {
  return (state, time, sent) => {
    const tick = meantTick(sent?.from ?? state, given);
    const { reopened = [] } = state;
    if (!isKnown(state)) return UNKNOWN;
    // The tick has had its attempt since it was asked for, and must not get a second.
    const hasRunSince = sent && latestRunAt(state, tick) !== latestRunAt(sent.from, tick);
    if (reopened.includes(tick) || (hasRunSince && latestRunAt(state, tick))) return UNCHANGED;
    return (
      objectToRetry(state, tick, time, retainMs) ??
      write({ ...state, reopened: [...reopened, tick].slice(-MAX_REOPENED) })
    );
  };
}

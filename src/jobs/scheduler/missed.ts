// What becomes of the ticks of a scheduler's job that will not run. A step that has nothing to do gives
// the same ledger.

import type { Timetable } from "../../options/schedule.ts";
import {
  isExhausted,
  type Ledger,
  type MissedTicks,
  type OpenTick,
  openTicks,
  withOpen,
  withoutOpen,
  withRange,
} from "../ledger.ts";
import { firstOwed, lastOwed } from "../owed.ts";
import type { Loss, Obligation, Policy, Timetables } from "../policy.ts";
import { only, type Range, uncovered } from "../ranges.ts";
import { givesWay, hasRoomAside, openInLine } from "../waiting.ts";

/** What the steps share. Ticks are due by `until`. */
export interface Terms {
  policy: Pick<Policy, "maxAttempts" | "maxLegs">;
  owes: Timetables & Pick<Obligation, "maxAge">;
  missedTicks: MissedTicks;
  jitterMs: number;
  until: number;
  lose(loss: Loss): void;
}

type Verdict = Pick<Range, "fate" | "cause">;

/** Closes a tick with no success, and keeps its checkpoint for an operator's rerun. */
function close(ledger: Ledger, { tick, checkpoint }: OpenTick, verdict: Verdict, { owes }: Terms): Ledger {
  if (tick === undefined) return withoutOpen(ledger, tick);
  const closed = withRange(withoutOpen(ledger, tick), { ...only(tick), ...verdict }, owes.timetable);
  const { scheduler } = closed;
  if (!checkpoint || !scheduler) return closed;
  const others = scheduler.keptCheckpoints.filter((kept) => kept.tick !== tick);
  return { ...closed, scheduler: { ...scheduler, keptCheckpoints: [...others, { tick, value: checkpoint.value }] } };
}

function giveUp(ledger: Ledger, open: OpenTick, terms: Terms): Ledger {
  if (open.tick !== undefined) terms.lose({ ...only(open.tick), cause: "exhausted" });
  return close(ledger, open, { fate: terms.missedTicks === "every" ? "lost" : "failed", cause: "exhausted" }, terms);
}

/** The parts of a range, which starts on a tick, that are neither open nor settled. Each ends on a tick too. */
export function unsettledParts(ledger: Ledger, range: Range, timetable: Timetable): Range[] {
  const taken = [...ledger.settled, ...openTicks(ledger).map(only)];
  return uncovered({ ...range, to: timetable.latest(range.to) ?? range.from }, taken, timetable);
}

function passOver(ledger: Ledger, first: number, last: number, verdict: Verdict, { owes, lose }: Terms): Ledger {
  const { timetable } = owes;
  const ranges = unsettledParts(ledger, { from: first, to: last, ...verdict }, timetable);
  for (const { from, to, cause } of ranges) if (cause === "too-old") lose({ from, to, cause });
  return ranges.reduce((next, range) => withRange(next, range, timetable), ledger);
}

export function giveUpExhausted(ledger: Ledger, terms: Terms): Ledger {
  const exhausted = ledger.open.filter((open) => isExhausted(open, terms.policy));
  return exhausted.reduce((next, open) => giveUp(next, open, terms), ledger);
}

/** Each start follows a review, so only the latest run can have ticks that are still to be dropped. */
export function dropDuringRun(ledger: Ledger, terms: Terms): Ledger {
  const { owes, missedTicks, jitterMs, until } = terms;
  const [run] = ledger.runs;
  if (missedTicks !== "skip" || !run) return ledger;
  const after = Math.max(run.startedAt - jitterMs, ledger.watermark?.tick ?? -Infinity);
  const last = Math.min(run.startedAt + run.durationMs - jitterMs - 1, until);
  const first = firstOwed({ ...ledger, watermark: { tick: after } }, owes, last);
  return first === undefined ? ledger : passOver(ledger, first, last, { fate: "skipped", cause: "running" }, terms);
}

export function dropTooOld(ledger: Ledger, terms: Terms): Ledger {
  const { owes, missedTicks, until, lose } = terms;
  if (owes.maxAge === undefined) return ledger;
  const last = until - owes.maxAge - 1;
  const verdict: Verdict = { fate: missedTicks === "every" ? "lost" : "skipped", cause: "too-old" };

  let next = ledger;
  // Its lease was given back before the job was called.
  const unstarted = openInLine(ledger);
  if (unstarted?.attempts === 0 && unstarted.tick !== undefined && unstarted.tick <= last) {
    lose({ ...only(unstarted.tick), cause: "too-old" });
    next = close(next, unstarted, verdict, terms);
  }
  const first = firstOwed(next, owes, last);
  return first === undefined ? next : passOver(next, first, last, verdict, terms);
}

export function makeWayForLater(ledger: Ledger, terms: Terms): Ledger {
  const { owes, missedTicks, until } = terms;
  const open = openInLine(ledger);
  if (!open || !givesWay(open, missedTicks) || firstOwed(ledger, owes, until) === undefined) return ledger;
  if (missedTicks !== "every") {
    return close(ledger, open, { fate: open.attempts > 0 ? "failed" : "skipped", cause: "replaced" }, terms);
  }
  return hasRoomAside(ledger) ? withOpen(ledger, { ...open, isAside: true }) : giveUp(ledger, open, terms);
}

export function keepNewest(ledger: Ledger, terms: Terms): Ledger {
  const { owes, missedTicks, until } = terms;
  if (missedTicks === "every" || openInLine(ledger)) return ledger;
  const first = firstOwed(ledger, owes, until);
  const newest = first === undefined ? undefined : lastOwed(ledger, owes, until);
  if (first === undefined || newest === undefined || newest === first) return ledger;
  return passOver(ledger, first, newest - 1, { fate: "skipped", cause: "replaced" }, terms);
}

/** Moves the watermark over the settled ticks that follow it, since only those below it can be forgotten. */
export function raiseWatermark(ledger: Ledger, { owes, until }: Terms): Ledger {
  const watermark = ledger.watermark?.tick ?? -Infinity;
  const above = ledger.settled.filter(({ to }) => watermark < to && to <= until);
  if (above.length === 0) return ledger;
  const owed = firstOwed(ledger, owes, until) ?? Infinity;
  const passed = above.findLast(({ to }) => to < owed);
  return passed ? { ...ledger, watermark: { tick: passed.to } } : ledger;
}

import type { Timetable } from "../../options/schedule.ts";
import { toIso } from "../../options/tick.ts";
import { fateOf, type Ledger, liveLease, MAX_RANGES, openTicks, withRange } from "../ledger.ts";
import { covers, only, overlap, type Span, uncovered } from "../ranges.ts";
import { standingOf } from "../scheduler/known.ts";
import { calm } from "../trouble.ts";
import { type ChangeRule, endingWaits, isKnown, refuse, UNKNOWN, write } from "./change.ts";
import { meantTick } from "./meant-tick.ts";
import { objectToFuture, objectToStray } from "./objections.ts";
import { abandon } from "./release.ts";

/** Above the watermark a range is all that keeps its ticks from running, so it must not be forgotten. */
function isFull({ settled, watermark }: Ledger): boolean {
  const ahead = settled.filter(({ fate, to }) => fate !== "succeeded" && to >= (watermark?.tick ?? -Infinity));
  return ahead.length >= MAX_RANGES;
}

/** A scheduler's ledger names the ticks below the watermark that did not succeed, and only those. */
function unsucceeded(ledger: Ledger, span: Span, timetable: Timetable | undefined): Span[] {
  const successes = ledger.settled.filter(({ fate }) => fate === "succeeded");
  if (!ledger.scheduler) return uncovered(span, successes);
  const others = ledger.settled.filter(({ fate }) => fate !== "succeeded");
  const named = [...others, ...openTicks(ledger).map(only)];
  const implied = uncovered({ from: 0, to: ledger.watermark?.tick ?? 0 }, named);
  const hasTicks = (part: Span): boolean =>
    named.some((each) => overlap(each, part)) || (timetable?.latest(part.to) ?? -Infinity) >= part.from;
  return uncovered(span, [...successes, ...implied]).filter(hasTicks);
}

function markResolved(ledger: Ledger, span: Span, timetable: Timetable | undefined): Ledger {
  const open = ledger.open.filter(({ tick }) => tick === undefined || !covers(span, tick));
  const parts = unsucceeded(ledger, span, timetable);
  const next = parts.reduce((each, part) => withRange(each, { ...part, fate: "resolved" }, timetable), {
    ...ledger,
    open,
  });
  const latest = next.runs.find(({ result }) => result !== "continued");
  return latest?.result === "succeeded" || fateOf(next, latest?.tick) === "resolved" ? calm(next) : next;
}

/** `timetableOf` gives the job's ticks, so that what is left of a lost range ends on real ones. */
export function resolve(given: Span, timetableOf: (ledger: Ledger) => Timetable | undefined): ChangeRule {
  return (ledger, time, sent) => {
    if (!isKnown(ledger)) return UNKNOWN;
    const { scheduler } = ledger;
    const timetable = timetableOf(ledger);
    const isOneTick = given.from === given.to;
    const span = isOneTick && !scheduler ? only(meantTick(sent?.from ?? ledger, given.from)) : given;
    const objection =
      objectToFuture(span, timetable, time) ?? (timetable && objectToStray(ledger, span, timetable, time));
    if (objection) return objection;
    if (isOneTick && (scheduler ? standingOf(ledger, span.to, timetable) : fateOf(ledger, span.to)) === "succeeded") {
      return refuse("succeeded", `tick ${toIso(span.to)} has succeeded`);
    }

    const { lease } = ledger;
    const tick = lease?.tick;
    const isLeased = lease && tick !== undefined && covers(span, tick);
    if (isLeased && liveLease(ledger, time)) {
      return refuse("running", `tick ${toIso(tick)} is running on ${lease.holder}`);
    }
    const next = markResolved(isLeased ? abandon(ledger, lease, time) : ledger, span, timetable);
    if (isFull(next)) return refuse("full", "too many separate ranges are resolved. Resolve one that joins them");
    return write(endingWaits(ledger, next, time));
  };
}

import type { Timetable } from "../../options/schedule.ts";
import { toIso } from "../../options/tick.ts";
import { fateOf, type Ledger, liveLease, MAX_RANGES, withRange } from "../ledger.ts";
import { covers, only, type Range, type Span, uncovered } from "../ranges.ts";
import { type ChangeRule, isKnown, refuse, UNKNOWN, write } from "./change.ts";
import { meantTick } from "./meant-tick.ts";
import { abandon } from "./release.ts";

/** Above the watermark a range is all that keeps its ticks from running, so it must not be forgotten. */
function isFull({ settled, watermark }: Ledger): boolean {
  const ahead = settled.filter(({ fate, to }) => fate !== "succeeded" && to >= (watermark?.tick ?? -Infinity));
  return ahead.length >= MAX_RANGES;
}

function markResolved(ledger: Ledger, span: Span, timetable: Timetable | undefined): Ledger {
  const open = ledger.open.filter(({ tick }) => tick === undefined || !covers(span, tick));
  const successes = ledger.settled.filter(({ fate }) => fate === "succeeded");
  const parts = uncovered<Range>({ ...span, fate: "resolved" }, successes);
  return parts.reduce((next, part) => withRange(next, part, timetable), { ...ledger, open });
}

/** `timetableOf` gives the job's ticks, so that what is left of a lost range ends on real ones. */
export function resolve(given: Span, timetableOf: (ledger: Ledger) => Timetable | undefined): ChangeRule {
  return (ledger, time, sent) => {
    if (!isKnown(ledger)) return UNKNOWN;
    const isOneTick = given.from === given.to;
    const span = isOneTick ? only(meantTick(sent?.from ?? ledger, given.from)) : given;
    if (span.to > time.latest) {
      return refuse("future", `${toIso(span.to)} is in the future. The store's time is ${toIso(time.earliest)}`);
    }
    if (isOneTick && fateOf(ledger, span.to) === "succeeded") {
      return refuse("succeeded", `tick ${toIso(span.to)} has succeeded`);
    }

    const { lease } = ledger;
    const isLeased = lease?.tick !== undefined && covers(span, lease.tick);
    if (isLeased && liveLease(ledger, time)) {
      return refuse("running", `tick ${toIso(lease.tick)} is running on ${lease.holder}`);
    }
    const next = markResolved(isLeased ? abandon(ledger, lease, time) : ledger, span, timetableOf(ledger));
    if (isFull(next)) return refuse("full", "too many separate ranges are resolved. Resolve one that joins them");
    return write(next);
  };
}

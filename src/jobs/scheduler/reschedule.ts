// A range is read with the job's present schedule, so a new schedule would lose the old ticks inside it.

import type { Timetable } from "../../options/schedule.ts";
import { type Ledger, MAX_RANGES, MAX_REQUESTED_RANGES } from "../ledger.ts";
import { only, type Range } from "../ranges.ts";

// A lost range with no cause may be several that have grown into one, with successes between them.
const isOfKnownTicks = ({ fate, cause }: Range): boolean =>
  fate === "requested" || fate === "succeeded" || (fate === "lost" && cause !== undefined);

/** Gives the range itself if it has more than `max` ticks. */
function tickByTick(range: Range, { next }: Timetable, max: number): Range[] {
  const ticks: number[] = [];
  for (let tick = range.from; tick < range.to && ticks.length < max; tick = next(tick) ?? Infinity) ticks.push(tick);
  return ticks.length < max ? [...ticks, range.to].map((tick) => ({ ...range, ...only(tick) })) : [range];
}

/**
 * Names each tick of the old schedule that is lost, asked for or has succeeded early, as far as the row has room. A longer
 * range stays whole, and stands for the ticks that the new schedule has in it.
 */
export function nameOldTicks(ledger: Ledger, old: Timetable): Ledger {
  const requested = ledger.settled.filter(({ fate }) => fate === "requested").length;
  // Requests have a bound of their own, and take no room from the past.
  const room = { requested: MAX_REQUESTED_RANGES - requested, past: MAX_RANGES - (ledger.settled.length - requested) };
  const settled = ledger.settled.flatMap((range) => {
    const kind = range.fate === "requested" ? "requested" : "past";
    const parts = isOfKnownTicks(range) ? tickByTick(range, old, room[kind] + 1) : [range];
    room[kind] -= parts.length - 1;
    return parts;
  });
  return { ...ledger, settled };
}

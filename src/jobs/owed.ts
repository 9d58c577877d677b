// Which ticks a job owes. All that its schedule has between the watermark and now is owed, unless
// the ledger has settled it. So a tick needs no write to be remembered, and catching up may stop anywhere.

import type { StoreTime } from "../lease/store.ts";
import type { Timetable } from "../options/schedule.ts";
import { isAhead, type Ledger } from "./ledger.ts";
import type { Delivery, Obligation } from "./policy.ts";
import { covers } from "./ranges.ts";

// Two schedules with no tick in common would otherwise be compared over the whole of an outage.
const MAX_COMPARISONS = 10_000;

/** One that cannot be read is left out, so it rules no tick in or out. */
function earlierTimetables(ledger: Ledger, { timetableOf }: Obligation): { ticks: Timetable; until: number }[] {
  const { watermark, earlierSchedules } = ledger;
  return earlierSchedules.flatMap(({ schedules, until }) => {
    const ticks = watermark && timetableOf(schedules, watermark.tick);
    return ticks ? [{ ticks, until }] : [];
  });
}

/**
 * A platform may stamp a tick late, or follow another clock. Its tick then stands for the nearest scheduled one.
 * A tick of the schedule that the job had at the time stands for itself.
 */
export function nearestTick(ledger: Ledger, owes: Obligation, tick: number): number {
  const { timetable } = owes;
  const before = timetable.latest(tick);
  if (before === tick) return tick;
  if (earlierTimetables(ledger, owes).some(({ ticks, until }) => tick < until && ticks.latest(tick) === tick)) {
    return tick;
  }
  const after = timetable.next(tick);
  if (before === undefined || after === undefined) return before ?? after ?? tick;
  return tick - before <= after - tick ? before : after;
}

/** The time up to which ticks are owed ahead of a delivery's own. */
export function owedUntil(ledger: Ledger, delivery: Delivery, owes: Obligation, time: StoreTime): number | undefined {
  if (delivery.kind === "wake-up") return time.earliest;
  if (delivery.kind !== "tick") return undefined;
  // A test event from the future must not run the ticks before it early.
  if (isAhead(delivery.tick, time)) return time.latest;
  return Math.min(delivery.tick, nearestTick(ledger, owes, delivery.tick)) - 1;
}

/**
 * The oldest owed tick above the watermark. From before a change of schedule, only the ticks that both
 * schedules have are owed. A job with no watermark is new, and has missed nothing.
 */
export function firstOwed(ledger: Ledger, owes: Obligation, until: number): number | undefined {
  const { watermark, settled } = ledger;
  const { timetable } = owes;
  if (!watermark || watermark.tick >= until) return undefined;
  const earlier = earlierTimetables(ledger, owes);

  let tick = timetable.next(Math.max(watermark.tick, nearestTick(ledger, owes, watermark.tick)));
  for (let comparisons = 0; tick !== undefined && tick <= until; comparisons++) {
    const candidate = tick;
    const range = settled.find((each) => covers(each, candidate));
    const other = earlier.find((each) => candidate < each.until && each.ticks.latest(candidate) !== candidate);
    if (range) {
      tick = timetable.next(range.to);
    } else if (other) {
      const shared = comparisons < MAX_COMPARISONS ? other.ticks.next(candidate) : undefined;
      tick = timetable.next(Math.min(shared ?? Infinity, other.until) - 1);
    } else {
      return candidate;
    }
  }
  return undefined;
}

// Which ticks a job owes. All that its schedule has between the watermark and now is owed, unless
// the ledger has settled it. So a tick needs no write to be remembered, and catching up may stop anywhere.

import type { StoreTime } from "../lease/store.ts";
import type { Timetable } from "../options/schedule.ts";
import { isAhead, type Ledger } from "./ledger.ts";
import type { Delivery, Obligation } from "./policy.ts";
import { covers } from "./ranges.ts";

// Two schedules with no tick in common would otherwise be compared over the whole of an outage.
const MAX_COMPARISONS = 10_000;

/** A platform may stamp a tick late, or follow another clock. Its tick then stands for the nearest scheduled one. */
export function nearestTick(timetable: Timetable, tick: number): number {
  const before = timetable.latest(tick);
  if (before === tick) return tick;
  const after = timetable.next(tick);
  if (before === undefined || after === undefined) return before ?? after ?? tick;
  return tick - before <= after - tick ? before : after;
}

/** The time up to which ticks are owed ahead of a delivery's own. */
export function owedUntil(delivery: Delivery, { timetable }: Obligation, time: StoreTime): number | undefined {
  if (delivery.kind === "wake-up") return time.earliest;
  if (delivery.kind !== "tick") return undefined;
  // A test event from the future must not run the ticks before it early.
  if (isAhead(delivery.tick, time)) return time.latest;
  return Math.min(delivery.tick, nearestTick(timetable, delivery.tick)) - 1;
}

/**
 * The oldest owed tick above the watermark. From before a change of schedule, only the ticks that both
 * schedules have are owed. A job with no watermark is new, and has missed nothing.
 */
export function firstOwed(ledger: Ledger, { timetable, timetableOf }: Obligation, until: number): number | undefined {
  const { watermark, settled, earlierSchedules } = ledger;
  if (!watermark || watermark.tick >= until) return undefined;
  const earlier = earlierSchedules.flatMap(({ schedules, until }) => {
    const ticks = timetableOf(schedules, watermark.tick);
    // One that cannot be read rules nothing out.
    return ticks ? [{ ticks, until }] : [];
  });

  let tick = timetable.next(Math.max(watermark.tick, nearestTick(timetable, watermark.tick)));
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

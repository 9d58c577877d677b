// The ticks of a scheduler's job that may run next: one in line, and those that are aside.

import type { Ledger, MissedTicks, OpenTick } from "./ledger.ts";
import { firstOwed } from "./owed.ts";
import type { Timetables } from "./policy.ts";

/** With this many open ticks aside, no more go there by themselves. */
export const MAX_ASIDE = 8;

export const openInLine = ({ open }: Ledger): OpenTick | undefined => open.find(({ isAside }) => !isAside);

export const hasRoomAside = ({ open }: Ledger): boolean => open.filter(({ isAside }) => isAside).length < MAX_ASIDE;

/** Whether the tick in line gives way to a later one, or finishes first. */
export function givesWay({ checkpoint, passes }: OpenTick, missedTicks: MissedTicks | undefined): boolean {
  // Once all of its parts have been tried, those that failed keep no later tick waiting.
  if (passes !== undefined) return true;
  return missedTicks !== "every" && !checkpoint;
}

/** The tick that has started and keeps later ones waiting, or else the oldest that is owed by `until`. */
export function firstInLine(ledger: Ledger, timetables: Timetables, until: number): OpenTick | undefined {
  const started = openInLine(ledger);
  if (started) return started;
  const tick = firstOwed(ledger, timetables, until);
  return tick === undefined ? undefined : { tick, attempts: 0 };
}

/** A tick that an operator asks for has fresh attempts, and goes on from what it had saved. */
export function requestedTick({ scheduler }: Ledger, tick: number): OpenTick {
  const kept = scheduler?.keptCheckpoints.find((each) => each.tick === tick);
  return { tick, attempts: 0, isAside: true, checkpoint: kept && { value: kept.value, legs: 0 } };
}

/** The one that ran longest ago comes first, and the next tick of a backfill last. */
export function ticksAside(ledger: Ledger): OpenTick[] {
  const open = ledger.open.filter(({ isAside }) => isAside);
  const range = ledger.settled.find(({ fate }) => fate === "requested");
  return range && hasRoomAside(ledger) ? [...open, requestedTick(ledger, range.from)] : open;
}

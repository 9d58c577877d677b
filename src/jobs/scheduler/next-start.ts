import { type Ledger, type OpenTick, startsFrom } from "../ledger.ts";
import { firstOwed } from "../owed.ts";
import type { Timetables } from "../policy.ts";
import { firstInLine, givesWay, openInLine, ticksAside } from "../waiting.ts";

export interface NextStart {
  tick: number | undefined;
  /** When it may start, lease and pause apart. */
  at: number;
}

/** The earliest time at which a wake-up would find something to do for a scheduler's job. */
export function nextStart(ledger: Ledger, timetables: Timetables): NextStart | undefined {
  const { jitterMs = 0, missedTicks, requests = [] } = ledger.scheduler ?? {};
  // A backfill's ticks have waited only since it was asked for.
  const askedAt = requests.at(-1)?.[1] ?? -Infinity;
  const startOf = (open: OpenTick): NextStart => ({
    tick: open.tick,
    at: Math.max(startsFrom(ledger, open), open.isAside ? (open.notBefore ?? askedAt) : (open.tick ?? 0) + jitterMs),
  });

  const waiting = [firstInLine(ledger, timetables, Infinity), ...ticksAside(ledger)];
  const started = openInLine(ledger);
  if (started && givesWay(started, missedTicks)) {
    const tick = firstOwed(ledger, timetables, Infinity);
    if (tick !== undefined) waiting.push({ tick, attempts: 0 });
  }
  const starts = waiting.filter((open) => open !== undefined).map(startOf);
  return starts.sort((one, other) => one.at - other.at)[0];
}

// The ticks of a guard's job that have committed pages with `run.save(value, tx)`. Its row holds one checkpoint,
// and a tick that is retried without its own would write those pages again. No I/O, clock or randomness.

import { fateOf, findOpen, type Ledger } from "./ledger.ts";

export const isPartlyCommitted = ({ partlyCommitted = [] }: Ledger, tick: number | undefined): boolean =>
  tick !== undefined && partlyCommitted.includes(tick);

export function notePage(ledger: Ledger, tick: number | undefined): Ledger {
  if (tick === undefined || isPartlyCommitted(ledger, tick)) return ledger;
  return { ...ledger, partlyCommitted: [...(ledger.partlyCommitted ?? []), tick] };
}

/** What is worth storing. Once a tick's runs have left the history, its retry needs force anyway. */
export function stillPartlyCommitted(ledger: Ledger): number[] {
  const { lease, runs, partlyCommitted = [] } = ledger;
  const isInHistory = (tick: number): boolean => [lease, ...runs].some((run) => run?.tick === tick);
  return partlyCommitted.filter((tick) => isInHistory(tick) && fateOf(ledger, tick) !== "succeeded");
}

export const wouldRepeatPages = (ledger: Ledger, tick: number): boolean =>
  isPartlyCommitted(ledger, tick) && !findOpen(ledger, tick)?.checkpoint;

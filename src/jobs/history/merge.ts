import { KEPT_RUNS, type Ledger, MAX_AHEAD_MS } from "../ledger.ts";
import { cut, inOrder, type Range } from "../ranges.ts";
import type { Entry, Page } from "./page.ts";

export type Past = Pick<Page, "entries" | "ranges">;

/** Both lists are newest first, and so is the result, which has one entry a tick. */
export function mergeEntries(newer: Entry[], older: Entry[]): Entry[] {
  const byTick = new Map<number, Entry>();
  for (const entry of [...newer, ...older]) {
    const known = byTick.get(entry.tick) ?? entry;
    const [latest, other] = entry.startedAt > known.startedAt ? [entry, known] : [known, entry];
    byTick.set(entry.tick, { ...latest, error: latest.error ?? other.error });
  }
  return [...byTick.values()];
}

export function mergeRanges(newer: Range[], older: Range[]): Range[] {
  return inOrder([...newer, ...newer.reduce((left, range) => cut(left, range), older)]);
}

/** A guard's skip writes nothing. But where its runs are all known, a tick that is passed and has none was skipped. */
function passedByGuard({ runs, watermark }: Ledger): Range[] {
  const oldest = runs.at(-1);
  if (!oldest || !watermark || runs.some(({ tick }) => tick === undefined)) return [];
  const from = runs.length < KEPT_RUNS ? oldest.startedAt : oldest.startedAt + MAX_AHEAD_MS;
  return from < watermark.tick ? [{ from, to: watermark.tick - 1, fate: "skipped" }] : [];
}

/** What a job's row tells of its past. An entry outranks a range. */
export function pastOf(ledger: Ledger): Past {
  const entries = ledger.runs.map(({ token, rest, ...run }) => ({ ...run, tick: run.tick ?? run.startedAt }));
  // A lost range with no cause may be several that have grown into one, and a request is not the past.
  const isTelling = ({ fate, cause }: Range): boolean => (fate === "lost" ? cause !== undefined : fate !== "requested");
  const ranges = ledger.settled.filter(isTelling);
  return {
    entries: mergeEntries(entries, []),
    ranges: ledger.scheduler ? ranges : mergeRanges(ranges, passedByGuard(ledger)),
  };
}

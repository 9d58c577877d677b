/**
 * One run, as seen from outside the store and the contenders, on one clock. A job really starts before
 * `startedAt` and ends after `endedAt`, so two runs that overlap here did overlap.
 */
export interface RunRecord {
  tick: number;
  /** When the tick was handed to the contender. */
  calledAt: number;
  startedAt: number;
  /** Missing if the holder died before its work was done. */
  endedAt?: number;
  /** When its caller heard of a clean success. */
  confirmedAt?: number;
}

export interface Verdict {
  runs: number;
  /** Ticks whose work was done at least once. */
  ticksDone: number;
  /** Runs that started beside another while both leases were live. */
  overlaps: number;
  /** Runs that started on a live lease although their tick had succeeded within a lease. */
  repeats: number;
  /** Holders that were overtaken, frozen or dead, after a lease had run out. */
  lapsedOverlaps: number;
  /** Other work done twice: a lease ran out before its holder's success was confirmed. */
  lapsedRepeats: number;
  /** Runs that overlapped or repeated another, lapsed or not, with both callers told of a clean success. */
  unnoticed: number;
}

/** One rule for every library: a lease is live for `leaseMs` from the call, since it cannot have been granted sooner. */
export function judge(records: RunRecord[], leaseMs: number): Verdict {
  const runs = records.toSorted((a, b) => a.startedAt - b.startedAt);
  const isLive = (run: RunRecord, at = Infinity): boolean => at < run.calledAt + leaseMs;
  const isDone = (run: RunRecord): boolean => run.endedAt !== undefined;
  const isConfirmed = (run: RunRecord): boolean => run.confirmedAt !== undefined;

  type Relation = (earlier: RunRecord, later: RunRecord) => boolean;
  const meets: Relation = (earlier, later) => later.startedAt < (earlier.endedAt ?? Infinity);
  const overlaps: Relation = (earlier, later) =>
    meets(earlier, later) && isLive(earlier, later.startedAt) && isLive(later, later.startedAt);
  const redoes: Relation = (earlier, later) => earlier.tick === later.tick && isDone(earlier) && isDone(later);
  const repeats: Relation = (earlier, later) =>
    earlier.tick === later.tick && isLive(earlier, earlier.confirmedAt) && isLive(later, later.startedAt);

  const following = (relation: Relation): RunRecord[] =>
    runs.filter((later, at) => runs.slice(0, at).some((earlier) => relation(earlier, later)));
  const repeated = following(repeats);
  return {
    runs: runs.length,
    ticksDone: new Set(runs.filter(isDone).map(({ tick }) => tick)).size,
    overlaps: following(overlaps).length,
    repeats: repeated.length,
    lapsedOverlaps: runs.filter((earlier, at) =>
      runs.slice(at + 1).some((later) => meets(earlier, later) && !overlaps(earlier, later)),
    ).length,
    lapsedRepeats: following(redoes).filter((run) => !repeated.includes(run)).length,
    unnoticed: following((a, b) => isConfirmed(a) && isConfirmed(b) && (meets(a, b) || redoes(a, b))).length,
  };
}

/** One run, as seen from outside the store and the replicas. */
export interface RunRecord {
  tick: number;
  fence: number;
  /** Its job was told to return, which it may not have lived to do. */
  didWork: boolean;
  /** Its replica heard that the store has recorded the success. */
  isConfirmed: boolean;
}

export interface Verdict {
  ticks: number;
  runs: number;
  /** Ticks that never ran, or whose last run did not do the work. */
  missing: number;
  /** Runs that followed a run of a later tick. */
  outOfOrder: number;
  /** Runs that followed a confirmed success of their tick. */
  repeats: number;
  /** Work that was done again because its replica died or froze before its success was recorded. This is allowed. */
  redone: number;
}

/**
 * `owed` are all the ticks that had to succeed. Runs are put in order by fence, since a replica may stall between its
 * grant and its job.
 */
export function judge(records: RunRecord[], owed: number[]): Verdict {
  const runs = records.toSorted((one, other) => one.fence - other.fence);
  const countAfter = (isCause: (earlier: RunRecord, later: RunRecord) => boolean): number =>
    runs.filter((later, at) => runs.slice(0, at).some((earlier) => isCause(earlier, later))).length;
  return {
    ticks: owed.length,
    runs: runs.length,
    missing: owed.filter((tick) => !runs.findLast((run) => run.tick === tick)?.didWork).length,
    outOfOrder: countAfter((earlier, later) => earlier.tick > later.tick),
    repeats: countAfter((earlier, later) => earlier.tick === later.tick && earlier.isConfirmed),
    redone: countAfter((earlier, later) => earlier.tick === later.tick && earlier.didWork && later.didWork),
  };
}

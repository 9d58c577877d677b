// What keeps a scheduler's row bounded.

import { MINUTE } from "../../options/duration.ts";
import { fateOf, type Ledger, MAX_RANGES, openTicks, type SchedulerState } from "../ledger.ts";
import { forgetOldest, inOrder, only, type Range, uncovered } from "../ranges.ts";

const MAX_KEPT_CHECKPOINTS = 10;
// One is kept whatever its size.
const MAX_KEPT_LENGTH = 8192;
const MAX_REQUESTS = 4;
// Far longer than a call waits for the store.
const KEEP_REQUEST_MS = 10 * MINUTE;

type Kept = SchedulerState["keptCheckpoints"];
type Checkpoints = Pick<SchedulerState, "keptCheckpoints" | "droppedCheckpoint">;

const fits = (kept: Kept): boolean =>
  kept.length <= 1 || (kept.length <= MAX_KEPT_CHECKPOINTS && JSON.stringify(kept).length <= MAX_KEPT_LENGTH);

/** Drops the oldest, and leaves a mark, since a rerun without its checkpoint repeats work. */
function forgetCheckpoints(ledger: Ledger, before: Checkpoints): Checkpoints {
  const isRequested = ({ tick }: Kept[number]): boolean => fateOf(ledger, tick) === "requested";
  const mayBeRequested = ({ tick }: Kept[number]): boolean => {
    const fate = fateOf(ledger, tick);
    return fate === "lost" || fate === "failed";
  };
  let kept = before.keptCheckpoints.filter((each) => isRequested(each) || mayBeRequested(each));
  let { droppedCheckpoint } = before;
  // Those that an operator has asked for stay. They did fit when that was granted.
  for (const oldest of kept.filter(mayBeRequested)) {
    if (fits(kept)) break;
    kept = kept.filter((each) => each !== oldest);
    droppedCheckpoint = Math.max(oldest.tick, droppedCheckpoint ?? -Infinity);
  }
  return { keptCheckpoints: kept, droppedCheckpoint };
}

export function forget(
  ledger: Ledger,
  scheduler: SchedulerState,
): Pick<Ledger, "settled"> & Pick<SchedulerState, "knownSince" | "requests"> & Checkpoints {
  const watermark = ledger.watermark?.tick ?? -Infinity;
  // These say what is still to run, or what must not.
  const isNeeded = ({ fate, to }: Range): boolean => fate === "requested" || to > watermark;
  const needed = ledger.settled.filter(isNeeded);
  // At or below the watermark a tick has succeeded, unless the ledger says otherwise.
  const past = ledger.settled.filter((range) => !isNeeded(range) && range.fate !== "succeeded");
  const { kept, forgotUntil } = forgetOldest(past, MAX_RANGES);

  // Old lost ranges have grown into one, which must not swallow a tick that is to run.
  const toRun = [...needed, ...openTicks(ledger).map(only)];
  const settled = inOrder([...needed, ...kept.flatMap((range) => uncovered(range, toRun))]);
  return {
    settled,
    knownSince: forgotUntil === undefined ? scheduler.knownSince : Math.max(forgotUntil, scheduler.knownSince ?? 0),
    ...forgetCheckpoints({ ...ledger, settled }, scheduler),
    requests: scheduler.requests
      .filter(([, at]) => at + KEEP_REQUEST_MS > (ledger.runs[0]?.startedAt ?? 0))
      .slice(-MAX_REQUESTS),
  };
}

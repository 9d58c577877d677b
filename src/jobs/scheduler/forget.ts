// What keeps a scheduler's row bounded.

import { MINUTE } from "../../options/duration.ts";
import { fateOf, type Ledger, MAX_RANGES, type SchedulerState } from "../ledger.ts";
import { forgetOldest, inOrder, only, type Range, uncovered } from "../ranges.ts";

const MAX_KEPT_CHECKPOINTS = 10;
// The newest is kept whatever its size.
const MAX_KEPT_LENGTH = 8192;
const MAX_REQUESTS = 4;
// Far longer than a call waits for the store.
const KEEP_REQUEST_MS = 10 * MINUTE;

type Kept = SchedulerState["keptCheckpoints"];

function keptCheckpointsOf(ledger: Ledger, all: Kept): Kept {
  const mayBeRerun = ({ tick }: Kept[number]): boolean => {
    const fate = fateOf(ledger, tick);
    return fate === "lost" || fate === "failed" || fate === "requested";
  };
  const kept = all.filter(mayBeRerun).slice(-MAX_KEPT_CHECKPOINTS);
  while (kept.length > 1 && JSON.stringify(kept).length > MAX_KEPT_LENGTH) kept.shift();
  return kept;
}

export function forget(
  ledger: Ledger,
  scheduler: SchedulerState,
): Pick<Ledger, "settled"> & Pick<SchedulerState, "knownSince" | "keptCheckpoints" | "requests"> {
  const watermark = ledger.watermark?.tick ?? -Infinity;
  // These say what is still to run, or what must not.
  const isNeeded = ({ fate, to }: Range): boolean => fate === "requested" || to > watermark;
  const needed = ledger.settled.filter(isNeeded);
  // At or below the watermark a tick has succeeded, unless the ledger says otherwise.
  const past = ledger.settled.filter((range) => !isNeeded(range) && range.fate !== "succeeded");
  const { kept, forgotUntil } = forgetOldest(past, MAX_RANGES);

  // Old lost ranges have grown into one, which must not swallow a tick that is to run.
  const toRun = [...needed, ...ledger.open.flatMap(({ tick }) => (tick === undefined ? [] : [only(tick)]))];
  const settled = inOrder([...needed, ...kept.flatMap((range) => uncovered(range, toRun))]);
  return {
    settled,
    knownSince: forgotUntil === undefined ? scheduler.knownSince : Math.max(forgotUntil, scheduler.knownSince ?? 0),
    keptCheckpoints: keptCheckpointsOf({ ...ledger, settled }, scheduler.keptCheckpoints),
    requests: scheduler.requests
      .filter(([, at]) => at + KEEP_REQUEST_MS > (ledger.runs[0]?.startedAt ?? 0))
      .slice(-MAX_REQUESTS),
  };
}

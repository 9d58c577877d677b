import { earliestStamp, type JobHistory } from "../jobs/history.ts";
import { holdsLast } from "./holds-last.ts";
import { noOverlap } from "./no-overlap.ts";

/** Promise 7. Leases and holds last between callers whose clocks are wrong, and no such clock gets into a fence. */
export function* storeClock(history: JobHistory): Iterable<string> {
  if (!history.calls.some(({ process }) => process.hadWrongClock)) return;
  yield* noOverlap(history);
  yield* holdsLast(history);
  for (const { call, fence, grantedAt } of history.runs) {
    // A fence is the latest that the store's clock can be. That is unsure by its width, and by a request's time on the way,
    // which passes `storeTimeout` if the process stands still and cannot give the request up.
    const aheadMs =
      1000 + Math.max(history.plan.options.storeTimeout, call.process.freeze ? grantedAt - call.calledAt : 0);
    const fenceAt = Math.floor(fence / 1000);
    if (call.process.hadWrongClock && (fenceAt < earliestStamp(history, call) || fenceAt > grantedAt + aheadMs))
      yield `The fence of ${call.name} is ${fenceAt - grantedAt} ms off the store's clock.`;
  }
}

import { pairs, tickName } from "../../jobs/history.ts";
import { dueAt, hasSucceeded, names, type SchedulerHistory, shownOf, wasForced } from "../../scheduler/history.ts";

/** Promise 2. Without force, no tick runs once it has succeeded, has been shown as succeeded, or is resolved. */
export function* succeedsOnce(history: SchedulerHistory): Iterable<string> {
  const { runs, looks, actions } = history;
  for (const [earlier, { tick = 0, call, grantedAt }] of pairs(runs)) {
    if (earlier.tick === tick && hasSucceeded(earlier) && !wasForced(history, tick, earlier.endedAt, grantedAt))
      yield `${call.name} ran ${tickName(tick)}, which had succeeded in ${earlier.call.name}.`;
  }
  for (const { tick = 0, call, grantedAt } of runs) {
    const isBarredSince = (at = Infinity): boolean => at < call.calledAt && !wasForced(history, tick, at, grantedAt);
    if (looks.some((look) => isBarredSince(look.at) && shownOf(look, tick)?.status === "succeeded"))
      yield `${call.name} ran ${tickName(tick)}, which had been shown as succeeded.`;
    // A resolve covers only the ticks that the job had when it read the row.
    const hadIt = (at = 0): boolean => dueAt(history, at).sure.includes(tick);
    const resolved = actions.find(
      (action) =>
        action.verb === "resolve" &&
        names(action, tick) &&
        isBarredSince(action.traffic.writes[0]) &&
        hadIt(action.traffic.reads[0]),
    );
    if (resolved) yield `${call.name} ran ${tickName(tick)}, which ${resolved.name} had resolved.`;
  }
}

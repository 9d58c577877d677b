import { tickName } from "../../jobs/history.ts";
import {
  type Action,
  actionsOn,
  mayHaveSucceeded,
  names,
  runsOf,
  type SchedulerHistory,
  shownOf,
  wasRemoved,
  wrote,
} from "../../scheduler/history.ts";
import { commonTicks } from "../../scheduler/plan.ts";
import { mayBeExhausted } from "./none-missing.ts";

/** The ticks that it has certainly asked for. Without force, a backfill leaves out those that may have been dealt with. */
function ticksAskedFor(history: SchedulerHistory, action: Action, at: number): number[] {
  const { plan, end } = history;
  if (action.verb === "trigger") return action.span ? [action.span.from] : [];
  const mayBeLeft = (tick: number): boolean =>
    plan.versions.length > 1 ||
    end.ticks.length > 12 ||
    runsOf(history, tick).some((run) => mayHaveSucceeded(run, at)) ||
    actionsOn(history, tick, ["resolve"], 0, at).length > 0;
  return commonTicks(plan).filter((tick) => names(action, tick) && (action.force || !mayBeLeft(tick)));
}

/** A request that was acknowledged gets its run, unless it is taken back or its attempts die before the job starts. */
export function* requestIsKept(history: SchedulerHistory): Iterable<string> {
  for (const action of history.actions) {
    const { name, verb, traffic, isAcknowledged } = action;
    const [at] = traffic.writes;
    if (!isAcknowledged) continue;
    if (verb === "remove" && !wasRemoved(history, action.calledAt, action.settledAt))
      yield `${name} was told that the job was removed, and it was not.`;
    if (verb !== "trigger" && verb !== "backfill") continue;
    if (at === undefined || traffic.writes.length > 1) {
      if (!wasRemoved(history)) yield `${name} made its request ${traffic.writes.length} times.`;
      continue;
    }
    for (const tick of ticksAskedFor(history, action, at)) {
      // A backfill leaves a tick that is running to that run.
      const hasRun = runsOf(history, tick).some(({ call, grantedAt }) =>
        verb === "trigger"
          ? grantedAt >= at
          : (call.finished?.at ?? Infinity) >= at || call.finished?.lease !== "released",
      );
      const isTakenBack = actionsOn(history, tick, ["resolve", "remove"], at).length > 0;
      const { reason = "exhausted" } = shownOf(history.end, tick) ?? {};
      const mayHaveDied =
        reason === "exhausted" &&
        mayBeExhausted(history, tick) &&
        history.wakers.some(
          (waker) => wrote(waker, at) && (waker.process.diedAt || waker.process.freeze || waker.traffic.faults.length),
        );
      if (!hasRun && !isTakenBack && !mayHaveDied) yield `${name} asked for ${tickName(tick)}, which never ran.`;
    }
  }
}

/** No lease is granted from a pause until the next resume. */
export function* pauseIsKept({ actions, runs }: SchedulerHistory): Iterable<string> {
  const endings = actions.filter(({ verb }) => verb === "resume" || verb === "remove");
  for (const { name, verb, traffic } of actions) {
    const [at = Infinity] = verb === "pause" ? traffic.writes : [];
    const during = runs.find(
      ({ call, grantedAt }) => at < call.calledAt && !endings.some((each) => wrote(each, at, grantedAt)),
    );
    if (during) yield `${during.call.name} ran during the pause of ${name}.`;
  }
}

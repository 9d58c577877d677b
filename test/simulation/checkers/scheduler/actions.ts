import { isRecorded, tickName } from "../../jobs/history.ts";
import {
  type Action,
  actionsOn,
  dueAt,
  isUntroubled,
  mayHaveSucceeded,
  names,
  runsOf,
  type SchedulerHistory,
  shownOf,
  wasRemoved,
  wrote,
} from "../../scheduler/history.ts";
import { mayBeExhausted } from "./none-missing.ts";

/**
 * The ticks that it has certainly asked for. A backfill may miss one that comes due between its read and its write.
 * Without force, it also leaves out those that may have been dealt with.
 */
function ticksAskedFor(history: SchedulerHistory, action: Action, at: number): number[] {
  if (action.verb === "trigger") return action.span ? [action.span.from] : [];
  const mayBeLeft = (tick: number): boolean =>
    runsOf(history, tick).some((run) => mayHaveSucceeded(history, run, at)) ||
    actionsOn(history, tick, ["resolve"], 0, at).length > 0;
  const due = dueAt(history, at).sure.filter((tick) => tick <= action.calledAt);
  return due.filter((tick) => names(action, tick) && (action.force || !mayBeLeft(tick)));
}

/** A backfill leaves a tick that is running to that run. */
const hasRunFor = (history: SchedulerHistory, { verb }: Action, tick: number, at: number): boolean =>
  runsOf(history, tick).some((run) =>
    verb === "trigger" ? run.grantedAt >= at : !isRecorded(run) || (run.call.finished?.at ?? 0) >= at,
  );

/** Whether each of its attempts may have died between the grant and the start of the job. */
function mayHaveDiedUnseen(history: SchedulerHistory, tick: number): boolean {
  const { reason = "exhausted" } = shownOf(history.end, tick) ?? {};
  const hadTrouble = history.wakers.some((waker) => !isUntroubled(waker) && wrote(waker));
  return reason === "exhausted" && hadTrouble && mayBeExhausted(history, tick);
}

/** A job that has been paused and never woken also goes away when it is resumed. */
function wentAway(history: SchedulerHistory, { calledAt, settledAt }: Action): boolean {
  const isOnlyPaused = !history.wakers.some((waker) => wrote(waker, 0, calledAt));
  const isResumed = history.actions.some((each) => each.verb === "resume" && wrote(each, calledAt, settledAt));
  return wasRemoved(history, calledAt, settledAt) || (isOnlyPaused && isResumed);
}

/** A request that was acknowledged was made once, and gets its run unless it is taken back. */
export function* requestIsKept(history: SchedulerHistory): Iterable<string> {
  for (const action of history.actions.filter(({ isAcknowledged }) => isAcknowledged)) {
    const { name, verb, traffic } = action;
    const [at] = traffic.writes;
    if (verb === "remove" && !wentAway(history, action))
      yield `${name} was told that the job was removed, and it was not.`;
    if (verb !== "trigger" && verb !== "backfill") continue;
    if (at === undefined || traffic.writes.length > 1) {
      if (!wasRemoved(history)) yield `${name} made its request ${traffic.writes.length} times.`;
      continue;
    }
    for (const tick of ticksAskedFor(history, action, at)) {
      const isTakenBack = actionsOn(history, tick, ["resolve", "remove"], at).length > 0;
      if (!hasRunFor(history, action, tick, at) && !isTakenBack && !mayHaveDiedUnseen(history, tick))
        yield `${name} asked for ${tickName(tick)}, which never ran.`;
    }
  }
}

/** No lease is granted from a pause until the next resume. */
export function* pauseIsKept({ actions, runs }: SchedulerHistory): Iterable<string> {
  const endings = actions.filter(({ verb }) => verb === "resume" || verb === "remove");
  for (const { name, traffic } of actions.filter(({ verb }) => verb === "pause")) {
    const [at = Infinity] = traffic.writes;
    const during = runs.find(
      ({ call, grantedAt }) => at < call.calledAt && !endings.some((each) => wrote(each, at, grantedAt)),
    );
    if (during) yield `${during.call.name} ran during the pause of ${name}.`;
  }
}

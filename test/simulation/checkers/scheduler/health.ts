// These judge every look, so also those in the middle of the faults.

import type { TickStatus } from "../../../../src/admin/index.ts";
import { MINUTE, SECOND } from "../../../../src/options/duration.ts";
import { tickName } from "../../jobs/history.ts";
import { leaseMs } from "../../jobs/plan.ts";
import { isLost } from "../../jobs/status.ts";
import {
  actionsOn,
  dueAt,
  isGivenUp,
  type Look,
  mayHaveSucceeded,
  runsOf,
  type SchedulerHistory,
  shownOf,
  wasForced,
  wasRequested,
  wrote,
} from "../../scheduler/history.ts";
import { timeOfDay } from "../../world/world.ts";

// The admin's default, and the width of the store's clock on top.
const GRACE_MS = 3 * MINUTE + 2 * SECOND;
// The longest that a job here asks to wait between two legs.
const BETWEEN_LEGS_MS = 90 * SECOND;

/** A tick that has waited too long for its first run, by the oracle. */
function longOverdue(history: SchedulerHistory, look: Look): number | undefined {
  const { plan, wakers, actions, runs } = history;
  const { at } = look;
  const { lockAtLeastFor, idleAtLeastFor, storeTimeout } = plan.options;
  // The wait that an operator causes is excused.
  if (actions.some((action) => action.verb !== "sendAlerts" && wrote(action, 0, at))) return undefined;
  const isWaiting = (tick: number): boolean =>
    !runs.some((run) => run.tick === tick && run.grantedAt <= at) &&
    (shownOf(look, tick)?.reason ?? "due") === "due" &&
    (shownOf(look, tick)?.status ?? "waiting") === "waiting";
  const oldest = dueAt(history, at, at - GRACE_MS - plan.policy.jitter).sure.find(isWaiting);
  if (plan.policy.missedTicks === "every") return oldest;
  const heldMs = leaseMs(plan) + storeTimeout + Math.max(lockAtLeastFor, idleAtLeastFor, BETWEEN_LEGS_MS);
  return wakers.some((waker) => wrote(waker, at - heldMs - GRACE_MS, at)) ? undefined : oldest;
}

/** Under "every" each tick that was given up. Otherwise one that no later tick has made up for. */
function lostTick(history: SchedulerHistory, { at, ticks }: Look): TickStatus | undefined {
  if (history.plan.policy.missedTicks === "every") return ticks.find(isGivenUp);
  // A tick that is run again by force has succeeded, or been resolved, all the same.
  const isResolved = ({ tick, status }: TickStatus): boolean =>
    status === "waiting" || status === "running"
      ? actionsOn(history, +tick, ["resolve"], 0, at).some(({ calledAt }) => wasForced(history, +tick, calledAt, at))
      : status === "resolved";
  const makesUp = (shown: TickStatus): boolean =>
    isResolved(shown) || runsOf(history, +shown.tick).some((run) => mayHaveSucceeded(history, run, at));
  const newest = ticks.find((shown) => makesUp(shown) || isGivenUp(shown));
  return newest && isGivenUp(newest) ? newest : undefined;
}

/** Whenever a tick is lost or long overdue, health is not `ok`. */
export function* healthIsHonest(history: SchedulerHistory): Iterable<string> {
  for (const look of history.looks.filter(({ status }) => status?.health === "ok")) {
    const said = `At ${timeOfDay(look.at)} health was ok`;
    const lost = look.status?.lost?.[0]?.from ?? lostTick(history, look)?.tick;
    if (lost) yield `${said}, though ${tickName(lost.getTime())} was lost.`;
    const overdue = longOverdue(history, look);
    if (overdue) yield `${said}, though ${tickName(overdue)} had not started.`;
  }
}

const isDone = ({ status, reason }: TickStatus): boolean =>
  status === "succeeded" || status === "resolved" || reason === "moved";

function backfillProblem({ plan }: SchedulerHistory, look: Look): string | undefined {
  if (!look.backfill) return undefined;
  const { from, counts: backfill } = look.backfill;
  const ticks = look.ticks.filter(({ tick }) => from <= tick.getTime() && tick.getTime() <= look.at);
  if (typeof backfill === "string") return `was refused as ${backfill}`;
  const done = ticks.filter(isDone).length;
  const unknown = ticks.filter(({ status }) => status === "unknown").length;
  // A failed tick whose checkpoint is no longer kept counts as unknown.
  const mayBeUnknown =
    plan.work === "plain" ? 0 : ticks.filter(({ status }) => status === "failed" || status === "missed").length;
  const agrees =
    backfill.done === done &&
    backfill.run + backfill.unknown === ticks.length - done &&
    unknown <= backfill.unknown &&
    backfill.unknown <= unknown + mayBeUnknown;
  return agrees
    ? undefined
    : `gave ${JSON.stringify(backfill)} for ${ticks.length} ticks, with ${done} done and ${unknown} unknown`;
}

/** A range of lost ticks means those of one schedule. An extra run, or a tick of another version, can lie in between. */
const mayLieBetween = ({ plan }: SchedulerHistory, { status }: Look, tick: number): boolean =>
  plan.versions.some(
    ({ ticks }) =>
      !ticks.includes(tick) &&
      status?.lost?.some(({ from, to }) => +from < tick && tick < +to && ticks.includes(+from) && ticks.includes(+to)),
  );

/** `ticks`, the status and a dry run of `backfill` say the same of each tick. */
export function* viewsAgree(history: SchedulerHistory): Iterable<string> {
  for (const look of history.looks) {
    const { at, status, ticks } = look;
    const when = `At ${timeOfDay(at)}`;
    const problem = backfillProblem(history, look);
    if (problem) yield `${when} a dry run ${problem}.`;
    for (const shown of ticks) {
      const tick = shown.tick.getTime();
      const isNamed = isLost(status, tick);
      // A lost tick stays lost until its rerun has succeeded.
      const isRerun = (shown.status === "waiting" || shown.status === "running") && wasRequested(history, tick, 0, at);
      const mustBeNamed = history.plan.policy.missedTicks === "every" && isGivenUp(shown);
      if (isNamed ? !isGivenUp(shown) && !isRerun && !mayLieBetween(history, look, tick) : mustBeNamed)
        yield `${when} ${tickName(tick)} was ${shown.status} (${shown.reason}), and ${isNamed ? "" : "not "}named as lost.`;
    }
  }
}

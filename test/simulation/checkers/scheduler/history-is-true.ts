import type { TickStatus } from "../../../../src/admin/index.ts";
import { MINUTE } from "../../../../src/options/duration.ts";
import { type SeenRun, tickName } from "../../jobs/history.ts";
import { leaseMs } from "../../jobs/plan.ts";
import {
  actionsOn,
  dueAt,
  hasSucceeded,
  type Look,
  mayHaveSucceeded,
  runsOf,
  type SchedulerHistory,
  shownOf,
  wasForced,
  wasRemoved,
  wasRequested,
  wrote,
} from "../../scheduler/history.ts";
import { maxAgeOf } from "../../scheduler/plan.ts";
import { timeOfDay } from "../../world/world.ts";
import { mayBeExhausted } from "./none-missing.ts";

function isTrueReason(history: SchedulerHistory, { at }: Look, tick: number, reason: string | undefined): boolean {
  const { plan, actions } = history;
  const { missedTicks } = plan.policy;
  switch (reason) {
    case "paused":
      return missedTicks !== "every" && actions.some((action) => action.verb === "pause" && wrote(action, 0, at));
    case "running":
      return missedTicks === "skip";
    case "replaced":
      return missedTicks !== "every";
    case "too-old":
      return at > tick + maxAgeOf(plan);
    case "exhausted":
      return mayBeExhausted(history, tick);
    case "requested":
      return wasRequested(history, tick, 0, at);
    default:
      return true;
  }
}

function holdsLease(
  { plan, orders }: SchedulerHistory,
  { call, startedAt, endedAt = Infinity }: SeenRun,
  at: number,
): boolean {
  return (
    startedAt < at && at < Math.min(endedAt, call.calledAt + leaseMs(plan)) && !orders.some((order) => wrote(order))
  );
}

/** Gives what speaks against the status. */
function contradiction(history: SchedulerHistory, look: Look, shown: TickStatus): string | undefined {
  const { at } = look;
  const { status, reason } = shown;
  const tick = shown.tick.getTime();
  const all = runsOf(history, tick).filter(({ startedAt }) => startedAt <= at);
  const runs = all.filter(({ grantedAt }) => !wasRemoved(history, grantedAt, at));
  // A forced rerun shows while it is to come. If it fails, the success stands.
  const isRerun = (run: (typeof runs)[number]): boolean =>
    (status === "waiting" || status === "running") && wasForced(history, tick, run.endedAt, at);
  const success = runs.find((run) => hasSucceeded(run, at) && !isRerun(run));

  if (status === "unknown") return "nothing can have been forgotten";
  if (status === "succeeded")
    return all.some((run) => mayHaveSucceeded(history, run, at)) ? undefined : "no run of it did";
  if (success) return `it succeeded in ${success.call.name}`;
  if (status !== "running" && runs.some((run) => holdsLease(history, run, at))) return "it was running";
  if (status === "missed" && history.plan.policy.missedTicks) return "its policy was written down";
  if (reason === "replaced" && status !== "missed" && !history.plan.policy.missedTicks)
    return "nobody consented to that";
  // A moved tick is done, so it too stays as it was if a forced rerun fails.
  const ran = runs.find(({ grantedAt }) => reason !== "moved" || !wasForced(history, tick, 0, grantedAt));
  if (status === "skipped" && ran) return `${ran.call.name} ran it`;
  if (status === "resolved" && actionsOn(history, tick, ["resolve"], 0, at).length === 0) return "nobody resolved it";
  if ((status === "waiting" || status === "running") && look === history.end) return "nothing more will run";
  return isTrueReason(history, look, tick, reason) ? undefined : "that reason cannot be";
}

/** `admin.ticks` lists once each tick that came due, lists no other that nobody asked for, and never contradicts what ran. */
export function* historyIsTrue(history: SchedulerHistory): Iterable<string> {
  const { plan } = history;
  for (const look of history.looks) {
    const { at } = look;
    const when = `At ${timeOfDay(at)}`;
    // A platform's scheduled time can make a tick due a little early.
    const { sure, possible, moved } = dueAt(history, at, at + MINUTE);
    for (const [place, shown] of look.ticks.entries()) {
      const tick = shown.tick.getTime();
      const it = tickName(tick);
      const isMoved = shown.reason === "moved";
      const isReal = isMoved ? moved.includes(tick) : possible.includes(tick) || wasRequested(history, tick, 0, at);
      const why =
        isReal || shown.status === "resolved" ? contradiction(history, look, shown) : "no schedule made it so";
      if (why) yield `${when}, ${it} was shown as ${shown.status} (${shown.reason}), but ${why}.`;
      if (place > 0 && shown.tick >= (look.ticks[place - 1] as TickStatus).tick)
        yield `${when}, ${it} was out of order.`;
    }
    // A range that is resolved before the job's first wake-up names no schedule, so it is read through the present one.
    const madeAt = history.deploys.findLast((deploy) => deploy.isFirst && deploy.at <= at)?.at;
    for (const tick of sure.filter((each) => actionsOn(history, each, ["resolve"], 0, madeAt).length === 0)) {
      if (tick + plan.policy.jitter <= at && !shownOf(look, tick)) yield `${when}, ${tickName(tick)} was not listed.`;
    }
  }
}

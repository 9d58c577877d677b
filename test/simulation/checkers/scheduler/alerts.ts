import { DAY, HOUR, MINUTE } from "../../../../src/options/duration.ts";
import { isRecorded, tickName } from "../../jobs/history.ts";
import {
  hasSucceeded,
  isGivenUp,
  isUntroubled,
  type SchedulerHistory,
  type SeenAlert,
  shownOf,
  wasRemoved,
} from "../../scheduler/history.ts";
import { mayDropTicks } from "../../scheduler/plan.ts";
import { timeOfDay } from "../../world/world.ts";
import { undoneTicks } from "./none-missing.ts";

const deliveredIn = ({ alerts }: SchedulerHistory): SeenAlert[] => alerts.filter(({ isDelivered }) => isDelivered);

/** `missed` and `conflict` open no incident. */
const isOfIncident = ({ type }: SeenAlert): boolean => type !== "missed" && type !== "conflict";

/** Whether the receiver has heard this type since that time, or before it with no word of a recovery in between. */
function hasHeard(history: SchedulerHistory, type: SeenAlert["type"], since: number): boolean {
  const alerts = deliveredIn(history);
  const recoveredAt = alerts.findLast((alert) => alert.type === "recovered" && alert.at < since)?.at ?? -Infinity;
  return alerts.some((alert) => alert.type === type && alert.at >= recoveredAt);
}

/** Each tick that is given up is told, and so is a second failure. In the end the receiver knows how the job is. */
export function* incidentIsTold(history: SchedulerHistory): Iterable<string> {
  const { giveUps, end, runs, wakers, actions } = history;
  const shown = end.ticks.filter(({ reason }) => reason === "exhausted").map(({ tick }) => tick.getTime());
  const lastStartOf = (tick: number): number => runs.findLast((run) => run.tick === tick)?.grantedAt ?? 0;
  for (const { tick, after } of [...giveUps, ...shown.map((tick) => ({ tick, after: lastStartOf(tick) }))]) {
    if (!deliveredIn(history).some(({ type, at }) => type === "gave-up" && at >= after) && !wasRemoved(history, after))
      yield `Nobody was told that ${tickName(tick)} was given up.`;
  }

  // Nothing else was at work on the row, so this wake-up had to tell.
  for (const waker of wakers.filter(isUntroubled)) {
    const last = runs.findLastIndex(({ call }) => call.process === waker.process);
    const twoLast = runs.slice(Math.max(0, last - 1), last + 1);
    if (twoLast.length < 2 || !twoLast.every((run) => run.ending === "threw" && isRecorded(run) && !hasSucceeded(run)))
      continue;
    const others = [...wakers, ...actions].filter(
      (other) => other !== waker && other.calledAt <= (waker.settledAt ?? 0),
    );
    const isAlone = others.every((other) => isUntroubled(other) && (other.settledAt ?? 0) < waker.calledAt);
    const hasTried = history.alerts.some(({ sender }) => sender === waker);
    if (isAlone && actions.length === 0 && !hasTried && !hasHeard(history, "failing", waker.calledAt))
      yield `${waker.name} saw a second failure in a row, and told nobody.`;
  }

  const latest = deliveredIn(history).findLast(isOfIncident);
  const isToldOfTrouble = latest !== undefined && latest.type !== "recovered";
  if (end.status?.health !== "ok" && !isToldOfTrouble) yield `The job is ${end.status?.health}, and nobody knows.`;
  if (end.status?.health === "ok" && isToldOfTrouble && isUntroubled(latest.sender) && !wasRemoved(history))
    yield `The job has recovered, and the last that anyone heard is "${latest.type}".`;
}

/** Promise 10. Each tick that did not succeed is counted in an alert, unless the job's options consent to dropping it. */
export function* everyLossIsCounted(history: SchedulerHistory): Iterable<string> {
  const { plan, end, actions } = history;
  const isSilent = (tick: number): boolean => {
    const shown = shownOf(end, tick);
    return shown?.reason === "paused" || (mayDropTicks(plan) && !(shown && isGivenUp(shown)));
  };
  const undone = undoneTicks(history).filter((tick) => !isSilent(tick));
  const counted = deliveredIn(history).reduce((sum, { count = 0 }) => sum + count, 0);
  if (counted < undone.length)
    yield `The alerts count ${counted} ticks, but these did not succeed: ${undone.map(tickName).join(", ")}.`;

  // A sender that cannot record what it sent leaves it to be sent again, and an operator may rerun a tick that was told.
  const shown = end.ticks.filter((each) => each.status === "missed" || isGivenUp(each)).length;
  if (counted > shown && actions.length === 0 && history.alerts.every(({ sender }) => isUntroubled(sender)))
    yield `The alerts count ${counted} ticks, but only ${shown} were missed or given up.`;
}

// How long each of these waits after the last of its type. A sender reads the time before it sends.
const APART_MS: Partial<Record<SeenAlert["type"], number>> = { "gave-up": HOUR - MINUTE, missed: DAY - MINUTE };

/** An incident raises each type once, and a count comes at most hourly or daily, unless its sender could not record that. */
export function* toldOnce(history: SchedulerHistory): Iterable<string> {
  let incident: SeenAlert[] = [];
  let previous: SeenAlert | undefined;
  // A sender that is held up may deliver long after its claim has ended, and so out of order.
  if (history.alerts.some(({ sender }) => sender.process.freeze) || wasRemoved(history)) return;
  for (const alert of history.alerts) {
    const { type, sender, at, isDelivered } = alert;
    const said = `${sender.name} sent "${type}" at ${timeOfDay(at)}`;
    const apartMs = APART_MS[type];
    const isRecent = (each: SeenAlert): boolean =>
      each.type === type && each.at < at && at - each.at < (apartMs ?? 0) && isUntroubled(each.sender);
    if (deliveredIn(history).some(isRecent)) yield `${said}, too soon after the last.`;
    // The incident is over, though `recovered` waits behind this alert, and is dropped if the job fails again first.
    if (alert.wasWell) incident = [];
    if (!isOfIncident(alert)) continue;
    if (type === "recovered") {
      if (!previous || (previous.type === "recovered" && isUntroubled(previous.sender)))
        yield `${said}, after no alert.`;
      incident = [];
    }
    const first = incident.find((each) => each.type === type && isUntroubled(each.sender));
    const mayHaveEnded = (since: number): boolean =>
      [...history.wakers, ...history.actions].some(
        (other) => !isUntroubled(other) && other.traffic.writes.some((wroteAt) => since < wroteAt && wroteAt < at),
      );
    if (first && !apartMs && !mayHaveEnded(first.at)) yield `${said}, as ${first.sender.name} had.`;
    if (!isDelivered) continue;
    if (type !== "recovered") incident.push(alert);
    previous = alert;
  }
}

/** With no `onAlert`, a wake-up that comes to its end fails for each alert, or under `runDue` returns it. */
export function* handlerTells({ wakers, alerts }: SchedulerHistory): Iterable<string> {
  for (const { type, message, sender } of alerts) {
    const { said } = wakers.find((waker) => waker === sender) ?? {};
    if (type !== "recovered" && said !== undefined && !said.includes(message))
      yield `${sender.name} logged "${type}", and did not tell its caller.`;
  }
}

import { isRecorded, tickName } from "../../jobs/history.ts";
import { isUntroubled, type SchedulerHistory, type SeenAlert, wasRemoved } from "../../scheduler/history.ts";
import { timeOfDay } from "../../world/world.ts";

const deliveredIn = ({ alerts }: SchedulerHistory): SeenAlert[] => alerts.filter(({ isDelivered }) => isDelivered);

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
    if (!hasHeard(history, "gave-up", after) && !wasRemoved(history, after))
      yield `Nobody was told that ${tickName(tick)} was given up.`;
  }

  // Nothing else was at work on the row, so this wake-up had to tell.
  for (const waker of wakers.filter(isUntroubled)) {
    const last = runs.findLastIndex(({ call }) => call.process === waker.process);
    const twoLast = runs.slice(Math.max(0, last - 1), last + 1);
    if (twoLast.length < 2 || !twoLast.every((run) => run.ending === "threw" && isRecorded(run))) continue;
    const others = [...wakers, ...actions].filter(
      (other) => other !== waker && other.calledAt <= (waker.settledAt ?? 0),
    );
    const isAlone = others.every((other) => isUntroubled(other) && (other.settledAt ?? 0) < waker.calledAt);
    const hasTried = history.alerts.some(({ sender }) => sender === waker);
    if (isAlone && actions.length === 0 && !hasTried && !hasHeard(history, "failing", waker.calledAt))
      yield `${waker.name} saw a second failure in a row, and told nobody.`;
  }

  const latest = deliveredIn(history).at(-1);
  const isToldOfTrouble = latest !== undefined && latest.type !== "recovered";
  if (end.status?.health !== "ok" && !isToldOfTrouble) yield `The job is ${end.status?.health}, and nobody knows.`;
  if (end.status?.health === "ok" && isToldOfTrouble && isUntroubled(latest.sender) && !wasRemoved(history))
    yield `The job has recovered, and the last that anyone heard is "${latest.type}".`;
}

/** An incident raises each type once, unless its sender could not record that. `recovered` follows only an alert. */
export function* toldOnce(history: SchedulerHistory): Iterable<string> {
  let incident: SeenAlert[] = [];
  let previous: SeenAlert | undefined;
  // A sender that is held up may deliver long after its claim has ended, and so out of order.
  if (history.alerts.some(({ sender }) => sender.process.freeze) || wasRemoved(history)) return;
  for (const alert of history.alerts) {
    const { type, sender, at, isDelivered } = alert;
    const said = `${sender.name} sent "${type}" at ${timeOfDay(at)}`;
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
    if (first && !mayHaveEnded(first.at)) yield `${said}, as ${first.sender.name} had.`;
    if (!isDelivered) continue;
    if (type !== "recovered") incident.push(alert);
    previous = alert;
  }
}

// What must have happened once the faults have healed.

import { MINUTE, SECOND } from "../../../../src/options/duration.ts";
import { BLUR_MS, type Era, erasOf, type KeysHistory, maySetTimer, ticksOf } from "../../keys/history.ts";
import { timeOfDay } from "../../world/world.ts";

/** The ticks that no later edit can have cancelled. */
function ticksToRun({ plan, rest }: KeysHistory, allEras: Era[]): number[] {
  const untilRest = allEras.filter(({ from }) => from < rest.at);
  const eras = untilRest.slice(untilRest.findLastIndex(({ edit }) => "unschedule" in edit.wish) + 1);
  // An edit reads the time at some moment of its call.
  const ofCrons = eras
    .flatMap(({ edit, from }, at) =>
      ticksOf(edit.wish, from + 2 * BLUR_MS, (eras[at + 1]?.edit.calledAt ?? Infinity) - BLUR_MS),
    )
    .filter((tick) => plan.missedTicks !== "latest" && !allEras.some((era) => maySetTimer(era, tick)));
  const { wish, next } = eras.at(-1)?.edit ?? {};
  const timer = wish && ("at" in wish ? wish.at : "in" in wish ? next : undefined);
  return [...new Set([...ofCrons, ...(timer === undefined ? [] : [timer])])];
}

/** Every tick succeeds, or is counted in an alert. */
export function* noTickVanishes(history: KeysHistory): Iterable<string> {
  const { plan, runs, alerts, rest } = history;
  const undone = plan.keys.flatMap((key) =>
    ticksToRun(history, erasOf(history, key))
      .filter((tick) => !runs.some((run) => run.key === key && run.tick === tick && run.hasSucceeded))
      .map((tick) => `${key} at ${timeOfDay(tick)}`),
  );
  const told = alerts.reduce((sum, { count = 0, at }) => sum + (at <= rest.at ? count : 0), 0);
  if (undone.length > told) yield `${told} ticks were told of, and these did not succeed: ${undone.join(", ")}.`;
}

/** `{ in }` is never taken for a repeat of a tick that had started before the call's write landed. */
export function* delayIsANewTick({ edits, runs, landings }: KeysHistory): Iterable<string> {
  for (const edit of edits) {
    const { id, key, wish, next, resolvedAt } = edit;
    if (!("in" in wish) || resolvedAt === undefined) continue;
    const before = landings.findLastIndex(({ by }) => by === edit);
    const hadStarted = runs.some((run) => run.key === key && run.tick === next && run.landed <= before);
    if (hadStarted || next === undefined) yield `Edit ${id} set no new tick.`;
  }
}

/** Also in a replica that has lived through the faults, and so could have lost a place in its room. */
export function* timerIsPrompt({ plan, probes, runs }: KeysHistory): Iterable<string> {
  const allowedMs = (plan.extras?.jitter ?? 0) + (plan.wokenBy === "replica" ? 2 * BLUR_MS : MINUTE + 5 * SECOND);
  for (const { key, next = 0 } of probes) {
    const lateMs = (runs.find((run) => run.key === key)?.startedAt ?? Infinity) - next;
    if (lateMs > allowedMs) yield `A timer that was set after the faults started ${lateMs} ms late.`;
  }
}

export function* keysComeToRest({ rest, keptKeys }: KeysHistory): Iterable<string> {
  if (rest.firstWakeAt !== undefined) yield `A key has been due for a look since ${timeOfDay(rest.firstWakeAt)}.`;
  for (const key of keptKeys) yield `The row of ${key} is still there, 8 days after it was unscheduled.`;
}

/** A healed store is asked only to poll, to look for alerts, and for what is written. */
export function* noBusyLoop({ plan, wakers, landings }: KeysHistory): Iterable<string> {
  for (const { process, traffic, startedAt } of wakers) {
    const from = Math.max(startedAt, plan.startsAt + plan.spanMs + MINUTE);
    const calls = traffic.replies.filter((at) => at >= from).length;
    const polls = Math.max(0, traffic.lastSentAt - from) / plan.pollEveryMs;
    const writes = landings.filter(({ at }) => at >= from - MINUTE).length;
    if (calls > 20 + 12 * polls + 10 * writes) yield `${process.name} made ${calls} calls, for ${writes} writes.`;
  }
}

/** As for any job, an alert whose sending is not recorded opens no incident in the row, so none may end it. */
function mayBeUnrecorded({ at, sender, faultsBefore }: KeysHistory["alerts"][number]): boolean {
  return sender.traffic.faults.length > faultsBefore || (sender.process.diedAt ?? Infinity) < at + SECOND;
}

/** An incident is open for as long as a key is failing, and no longer. */
export function* incidentFollowsKeys({ alerts, rest }: KeysHistory): Iterable<string> {
  function openAt(moment: number) {
    const last = alerts.findLast(({ type, at }) => type !== "missed" && at <= moment);
    return last?.type === "recovered" ? undefined : last;
  }
  if (rest.failing > 0 && !openAt(rest.at)) yield `${rest.failing} keys were failing in the end, and nobody knew.`;
  const stale = (rest.failing === 0 && openAt(rest.at)) || openAt(Infinity);
  if (stale && !mayBeUnrecorded(stale)) yield `No key is failing, and the last that anyone heard is "${stale.type}".`;
}

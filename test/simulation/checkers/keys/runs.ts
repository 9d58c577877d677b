// What may run, and what may not.

import { MINUTE } from "../../../../src/options/duration.ts";
import {
  BLUR_MS,
  type Era,
  erasOf,
  isEdit,
  type KeyRun,
  type KeysHistory,
  maySetTimer,
  ticksOf,
} from "../../keys/history.ts";
import { timeOfDay } from "../../world/world.ts";

export const nameOf = ({ key, tick, waker }: KeyRun): string =>
  `${waker.process.name}'s run of ${key} at ${timeOfDay(tick)}`;

const wasFrozen = ({ waker: { process } }: KeyRun): boolean => process.freeze !== undefined;

/** A process whose clock stood still cannot know that its lease has ended. */
const mayBeUnaware = ({ waker: { process } }: KeyRun): boolean => process.freeze?.stopsClock === true;

export function* keySucceedsOnce({ runs }: KeysHistory): Iterable<string> {
  for (const run of runs) {
    const { key, tick, recordedAt = Infinity } = run;
    const again = runs.find(
      (each) => each !== run && each.key === key && each.tick === tick && each.startedAt >= recordedAt,
    );
    if (again && runs.indexOf(again) > runs.indexOf(run) && !mayBeUnaware(again)) {
      yield `${nameOf(again)} came after its success was recorded.`;
    }
  }
}

/** A run that is replaced has been told to stop by then, unless its process could not run a timer. */
export function* keyRunsAlone({ runs }: KeysHistory): Iterable<string> {
  for (const [at, run] of runs.entries()) {
    const { key, waker, endedAt = Infinity, abortedAt = Infinity } = run;
    const overAt = Math.min(endedAt, abortedAt, waker.process.diedAt ?? Infinity);
    const next = runs.slice(at + 1).find((each) => each.key === key && !mayBeUnaware(each));
    if (next && next.startedAt < overAt && !wasFrozen(run)) yield `${nameOf(next)} overlaps ${nameOf(run)}.`;
  }
}

/** Where `unschedule` says that a run has its lease, that run may still be about to call the job. */
export function* unscheduleHolds({ runs, landings }: KeysHistory): Iterable<string> {
  const late = new Set();
  for (const run of runs.filter((each) => !mayBeUnaware(each))) {
    const edits = landings.slice(0, run.landed).flatMap(({ key, by }) => (key === run.key && isEdit(by) ? by : []));
    const last = edits.at(-1);
    if (!last?.unscheduled || run.startedAt <= (last.resolvedAt ?? Infinity)) continue;
    if (!last.unscheduled.isRunning || late.has(last)) yield `${nameOf(run)} started after edit ${last.id} resolved.`;
    late.add(last);
  }
}

// How many changes a row remembers, and for how long at the least.
const REMEMBERED_EDITS = 4;
const REMEMBERED_MS = 10 * MINUTE;

/** An edit never writes again over what another has written since. */
export function* editLandsOnce({ edits, landings }: KeysHistory): Iterable<string> {
  for (const edit of edits) {
    const ofKey = landings.filter(({ key }) => key === edit.key);
    const since = ofKey.slice(
      ofKey.findIndex(({ by }) => by === edit),
      ofKey.findLastIndex(({ by }) => by === edit) + 1,
    );
    const others = since.filter(({ by }) => by !== edit);
    const isForgotten =
      others.length >= REMEMBERED_EDITS || others.some(({ at }) => at > edit.calledAt + REMEMBERED_MS);
    if (others.length > 0 && !isForgotten) yield `Edit ${edit.id} landed again after ${others.length} other writes.`;
  }
}

/** A timer that was moved or cancelled before any wake-up had claimed it never runs. */
function makesDue(era: Era, tick: number): boolean {
  const { edit, until, writes } = era;
  if (maySetTimer(era, tick)) return writes.some(({ at }) => at >= tick);
  return ticksOf(edit.wish, edit.calledAt - 1, until + BLUR_MS).includes(tick);
}

export function* onlyWhatWasSet(history: KeysHistory): Iterable<string> {
  for (const run of history.runs) {
    const { key, tick, startedAt, landed } = run;
    const eras = erasOf({ landings: history.landings.slice(0, landed) }, key);
    if (startedAt < tick) yield `${nameOf(run)} started ${tick - startedAt} ms early.`;
    else if (!eras.some((era) => makesDue(era, tick))) yield `${nameOf(run)} is of no tick that was set.`;
  }
}

/** The data is that of the key's latest edit when the run was claimed. */
export function* dataIsLatest({ runs, landings }: KeysHistory): Iterable<string> {
  for (const [at, run] of runs.entries()) {
    const { key, waker, data, landed } = run;
    const before = runs.slice(0, at).findLast((each) => each.key === key && each.waker === waker);
    const claims = landings.slice(before?.landed, landed).filter(({ by }) => by === waker);
    const eras = erasOf({ landings }, key).filter(({ writes }) => writes.some((each) => claims.includes(each)));
    if (!eras.some(({ edit }) => edit.id === data)) yield `${nameOf(run)} got the data of edit ${data}.`;
  }
}

export function* concurrencyHolds({ runs, plan }: KeysHistory): Iterable<string> {
  for (const [at, run] of runs.entries()) {
    const open = runs
      .slice(0, at)
      .filter(({ waker, endedAt = Infinity }) => waker === run.waker && endedAt > run.startedAt);
    if (open.length >= Math.min(...plan.concurrency)) yield `${nameOf(run)} started beside ${open.length} others.`;
  }
}

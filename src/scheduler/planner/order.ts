// Which tick goes next. One at a time runs in order. The others wait beside it, and the two kinds take turns.

import { dueInOrder } from "../../engine/backlog.ts";
import { isRerun, readyTick, startsFrom } from "../../engine/facts.ts";
import type { ActiveTick, JobState } from "../../engine/state.ts";
import { delayOf } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";

/** With this many ticks under way out of order, no more are started from the backlog. */
export const MAX_OUT_OF_ORDER = 8;

/** Once all of a tick's parts have been tried, those that failed keep no later tick waiting. */
const isInOrder = ({ role, passes }: ActiveTick): boolean => role === "in-order" && passes === undefined;

/** The tick in order that has started, and that later ones wait for or replace. */
export const tickAtTheHead = ({ active }: JobState): ActiveTick | undefined => active.find(isInOrder);

/** Whether a later tick replaces this one, or lets it finish first. */
export function givesWay({ role, state, checkpoint, passes }: ActiveTick, { planning, schedule }: JobState): boolean {
  if (role !== "in-order" || state === "running" || planning?.missedTicks === "every") return false;
  // A `fixedDelay` has no later tick until this one is over.
  return (!checkpoint && delayOf(schedule) === undefined) || passes !== undefined;
}

export function nextInOrder(state: JobState): ActiveTick | undefined {
  const oldest = dueInOrder(state)[0];
  return tickAtTheHead(state) ?? (oldest && readyTick(oldest.from));
}

/** The one that ran longest ago comes first, and the next tick of a backfill last. */
export function nextOutOfOrder({ active, backlog }: JobState): ActiveTick[] {
  const started = active.filter((each) => !isInOrder(each) && each.role !== "test");
  const span = backlog.find(isRerun);
  return span && started.length < MAX_OUT_OF_ORDER ? [...started, readyTick(span.from, span.role)] : started;
}

/** When a tick may start, but for the holds. Jitter delays only the ticks that come due. */
function readyAt({ planning, requests }: JobState, { tick = 0, role, state, notBefore }: ActiveTick): number {
  if (notBefore !== undefined || state !== "ready") return notBefore ?? -Infinity;
  if (role === "in-order") return tick + (planning?.jitterMs ?? 0);
  // A requested tick has waited since it was asked for, or for as long as the job had by then.
  const [, changedAt = -Infinity, since = changedAt] = requests?.at(-1) ?? [];
  return since;
}

/** `now` is the time by which ticks are due, which a platform may put just ahead of the store's. */
export function pickTick(state: JobState, now: number, time: StoreTime): ActiveTick | undefined {
  const isReady = (each: ActiveTick): boolean =>
    each.state === "ready" ? isRerun(each) || readyAt(state, each) <= now : readyAt(state, each) <= time.earliest;
  const head = nextInOrder(state);
  const inOrder = head && isReady(head) ? head : undefined;
  const other = nextOutOfOrder(state).find(isReady);
  return state.wasOutOfOrder ? (inOrder ?? other) : (other ?? inOrder);
}

export function withTurnTaken(state: JobState, picked: ActiveTick): JobState {
  const wasOutOfOrder = isInOrder(picked) ? undefined : true;
  return wasOutOfOrder === state.wasOutOfOrder ? state : { ...state, wasOutOfOrder };
}

export interface NextStart {
  tick: number | undefined;
  /** When it may start, lease and pause apart. */
  at: number;
}

/** The earliest time at which a wake-up would start a run. `coming` is the next tick that is not in the backlog yet. */
export function earliestStart(state: JobState, coming: number | undefined): NextStart | undefined {
  const head = tickAtTheHead(state);
  const following = dueInOrder(state)[0]?.from ?? coming;
  const mayFollow = following !== undefined && (!head || givesWay(head, state));
  let earliest: NextStart | undefined;
  for (const each of [head, mayFollow && readyTick(following), ...nextOutOfOrder(state)]) {
    if (!each) continue;
    const at = Math.max(startsFrom(state, each), readyAt(state, each));
    if (!earliest || at < earliest.at) earliest = { tick: each.tick, at };
  }
  return earliest;
}

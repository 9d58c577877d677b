// Since when a job has been failing, and with what error. Health reads this, and not the list of runs.

import { endOf } from "./facts.ts";
import type { ActiveTick, JobState, PastRun, Setback, Trouble } from "./state.ts";

export const hasLostTicks = (state: JobState): boolean =>
  state.lostEarlier !== undefined || state.past.some(({ outcome }) => outcome === "lost");

/** A tickless run is neither older nor newer than a tick. */
const isOlder = (tick: number | undefined, than: number | undefined): boolean =>
  tick !== undefined && than !== undefined && tick < than;

/** With no `setback`, the job is failing only while the tick waits for its retry. */
export function withTrouble(
  state: JobState,
  at: number,
  setback: Setback | undefined,
): JobState & { trouble: Trouble } {
  const { trouble = { since: at, inARow: 0 } } = state;
  const newest = setback && !isOlder(setback.tick, trouble.newest?.tick) ? setback : trouble.newest;
  return { ...state, trouble: { ...trouble, newest } };
}

export function afterFailure(state: JobState, { role }: ActiveTick, run: PastRun): JobState {
  const { tick, attempt, error } = run;
  const result = run.result === "failed" ? "failed" : "abandoned";
  // A test event's tick may lie so far ahead that no real one would make up for it.
  const setback: Setback = { tick: role === "test" ? undefined : tick, attempt, result };
  const { trouble } = withTrouble(state, endOf(run), role === "repeat" ? undefined : setback);
  return { ...state, trouble: { ...trouble, error, inARow: trouble.inARow + 1 } };
}

/** The late success of an old tick does not make up for a newer one. */
export function afterSuccess(state: JobState, tick: number | undefined): JobState {
  const { trouble } = state;
  if (!trouble) return state;
  const newest = isOlder(tick, trouble.newest?.tick) ? trouble.newest : undefined;
  return withoutSpentTrouble({ ...state, trouble: { ...trouble, inARow: 0, newest } });
}

/** A skip closes its own tick, and makes up for no other. */
export function afterSkip(state: JobState, tick: number | undefined): JobState {
  return tick !== undefined && tick === state.trouble?.newest?.tick
    ? afterSuccess(state, tick)
    : withoutSpentTrouble(state);
}

export function withoutSpentTrouble(state: JobState): JobState {
  const { trouble, active } = state;
  const isLeft = trouble?.newest || hasLostTicks(state) || active.some(({ failures }) => failures > 0);
  return isLeft || !trouble ? state : { ...state, trouble: undefined };
}

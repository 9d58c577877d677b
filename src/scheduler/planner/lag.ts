// How far behind a job is that runs every tick.

import type { ActiveTick, JobState, Lag } from "../../engine/state.ts";
import { MINUTE } from "../../options/duration.ts";
import type { StoreTime } from "../../store/store.ts";

/** How long a tick in order has waited by `now`. What a pause or an operator caused is excused while it shrinks. */
export function lagOf({ planning, resumedAt = 0, lag }: JobState, tick: number, now: number): Lag {
  const due = tick + (planning?.jitterMs ?? 0);
  const waitedMs = Math.max(0, now - due);
  return [waitedMs, Math.min(waitedMs, Math.max(lag?.[1] ?? 0, resumedAt - due))];
}

// A shorter wait is not worth its bytes, since a wake-up may take that long to come.
const MIN_LAG_MS = MINUTE;

export function withLag(state: JobState, { tick, role, attempts }: ActiveTick, time: StoreTime): JobState {
  if (tick === undefined || role !== "in-order" || attempts > 0) return state;
  const lag = state.planning?.missedTicks === "every" ? lagOf(state, tick, time.earliest) : undefined;
  const kept = lag && lag[0] >= MIN_LAG_MS ? lag : undefined;
  return kept === state.lag ? state : { ...state, lag: kept };
}

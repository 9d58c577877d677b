// A console's test button sends a tick long before its time. Its run must not stand for the real tick's.

import { MINUTE } from "../options/duration.ts";
import { keeping } from "../options/lists.ts";
import type { StoreTime } from "../store/store.ts";
import type { ActiveTick, JobState, PastRun } from "./state.ts";
import { withoutSpentTrouble } from "./trouble.ts";

// No clock is this wrong. A caller whose clock is less so must not have its tick run twice.
const TEST_AHEAD_MS = 5 * MINUTE;

export const isTestEvent = (tick: number | undefined, time: StoreTime): boolean =>
  tick !== undefined && tick > time.latest + TEST_AHEAD_MS;

export const wasTestEvent = ({ tick = 0, startedAt }: Pick<PastRun, "tick" | "startedAt">): boolean =>
  tick > startedAt + TEST_AHEAD_MS;

/** Forgets the test events whose time has come, so that the real ticks run, and those that have left the list of runs. */
export function withoutOldTests(state: JobState, time: StoreTime): JobState {
  const isOver = ({ tick, role, state: now }: ActiveTick): boolean => {
    if (now === "running" || tick === undefined) return false;
    const isEarly = role === "test" || (role === "in-order" && tick > (state.cursor ?? 0) && !state.planning);
    const isListed = state.runs.some((run) => run.tick === tick);
    return (role === "test" && !isTestEvent(tick, time)) || (isEarly && !isListed);
  };
  const past = keeping(state.past, ({ cause, to }) => cause !== "test" || isTestEvent(to, time));
  const active = keeping(state.active, (each) => !isOver(each));
  return past === state.past && active === state.active ? state : withoutSpentTrouble({ ...state, past, active });
}

import { keepsOwnTime } from "../../engine/facts.ts";
import { withDueTicks } from "../../scheduler/planner/foresee.ts";
import { dropPaused } from "../../scheduler/planner/missed.ts";
import { notePause } from "../../scheduler/planner/off.ts";
import type { ChangeRule } from "./change.ts";
import { UNCHANGED } from "./change.ts";

export const pause: ChangeRule = ({ state }, time) =>
  state.pausedAt === undefined ? { next: { ...state, pausedAt: time.latest } } : UNCHANGED;

export const resume: ChangeRule = ({ state }, time) => {
  if (state.pausedAt === undefined) return UNCHANGED;
  const skipped = keepsOwnTime(state) ? dropPaused(withDueTicks(state, time), time.earliest - 1) : state;
  const noted = state.planning?.isDynamic ? notePause(skipped, time.earliest) : skipped;
  return { next: { ...noted, pausedAt: undefined, resumedAt: time.latest } };
};

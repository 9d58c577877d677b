import type { StoreTime } from "./store.ts";

/** With no `next`, nothing is written. */
export interface Decision<State, Result> {
  next?: State;
  result: Result;
}

/** Taken from the clock too, so that the fence still rises after a row was cleaned up or lost. */
export const nextFence = (previous: number, time: StoreTime): number =>
  Math.max(previous + 1, Math.round(time.latest * 1000));

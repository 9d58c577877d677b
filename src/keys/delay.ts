// Turns `{ in }` into the instant of a timer.

import { findActive } from "../engine/facts.ts";
import { closedAs } from "../engine/past.ts";
import type { JobState } from "../engine/state.ts";
import { SECOND } from "../options/duration.ts";
import { readSchedule } from "../schedules/stored.ts";
import type { Host } from "../store/host.ts";
import type { StoreTime } from "../store/store.ts";
import { bearsOut } from "../store/store-clock.ts";

type EndOfDelay = (state: JobState, time: StoreTime, isGuess: boolean) => number;

/**
 * A short delay can end on a tick that has just started. Only a read before the write shows that: in the reply to a
 * wrong guess, that tick looks the same as our own timer after a write that was sent twice.
 */
export const needsRead = (delayMs: number | undefined): boolean => delayMs !== undefined && delayMs < SECOND;

/** A delay asks for a new tick, also from a run that has started within the same millisecond. */
function unusedInstant(state: JobState, from: number): number {
  let tick = from;
  while (findActive(state, tick) || closedAs(state, tick, readSchedule)) tick++;
  return tick;
}

/**
 * Keeps to the instant that it gave first, so that a write that is made again sets the same timer. Only a guess
 * that turns out wrong is worked out afresh, as after a suspend that stopped the host's clocks.
 */
export function countDelay(host: Host, delayMs: number): EndOfDelay {
  let tick: number | undefined;
  let guess: { time: number; madeAt: number } | undefined;
  return (state, time, isGuess) => {
    if (guess && !isGuess) {
      if (!bearsOut(time, guess.time, host.now() - guess.madeAt)) tick = undefined;
      guess = undefined;
    }
    if (tick === undefined && isGuess) guess = { time: time.latest, madeAt: host.now() };
    tick ??= unusedInstant(state, time.latest + delayMs);
    return tick;
  };
}

import type { Timetable } from "../options/schedule.ts";

const MAX_EARLY_MS = 5000;

/** The tick that a call at `now` is for. A scheduler's clock may be a little ahead of ours, so it can lie just ahead. */
export function dueTick({ latest, next }: Timetable, now: number): number | undefined {
  const [last, coming = Infinity] = [latest(now), next(now)];
  return coming - now <= Math.min(MAX_EARLY_MS, (coming - (last ?? 0)) / 2) ? coming : last;
}

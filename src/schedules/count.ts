import type { Timetable } from "../options/schedule.ts";

/** Past this many, the rest are estimated from the pace of those that were counted. */
export const MAX_COUNTED = 10_000;

/** How many ticks lie from `from` to `to`, both included. */
export function countTicks({ next }: Timetable, from: number, to: number): number {
  const first = next(from - 1);
  let count = 0;
  for (let tick = first; first !== undefined && tick !== undefined && tick <= to; tick = next(tick)) {
    if (count === MAX_COUNTED) return Math.floor((count * (to - first)) / (tick - first)) + 1;
    count++;
  }
  return count;
}

export const countText = (count: number): string =>
  `${count > MAX_COUNTED + 1 ? "about " : ""}${count.toLocaleString("en")} ${count === 1 ? "tick" : "ticks"}`;

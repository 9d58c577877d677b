// What a host knows of a store's clock between replies.

import type { Host } from "./host.ts";
import type { StoreTime } from "./store.ts";

/** One reply's time, beside the host's clocks. */
export interface ClockReading {
  time: StoreTime;
  /** The most that the store's clock can be ahead of the host's. */
  offsetMs: number;
  /** When the reply came, on the host's monotonic clock and on its wall clock. */
  at: number;
  wallAt: number;
}

// Both clocks are read in whole milliseconds.
const ROUNDING_MS = 2;
// A stamp that is late only lengthens a lease or a hold. One that is early would cut it short, so it gets no allowance.
const MAX_LATE_STAMP_MS = 50;

/** Reads the clock from a reply that has just come. It keeps the bound of `earlier`, if that is tighter and holds. */
export function readClock(host: Host, time: StoreTime, sentAt: number, earlier?: ClockReading): ClockReading {
  const reading = { time, offsetMs: time.latest - sentAt, at: host.now(), wallAt: host.wallNow() };
  if (!earlier) return reading;
  const hostStoodStill = time.earliest > reading.at + earlier.offsetMs + ROUNDING_MS;
  return hostStoodStill ? reading : { ...reading, offsetMs: Math.min(earlier.offsetMs, reading.offsetMs) };
}

/** A suspended machine's monotonic clock may stop while its wall clock goes on. Then no estimate is worth making. */
export function hasKeptTime(host: Host, { at, wallAt }: ClockReading): boolean {
  return Math.abs(host.now() - at - (host.wallNow() - wallAt)) <= ROUNDING_MS;
}

/** Whether a time that was estimated just before a request agrees with the reply, which took `tripMs`. */
export function bearsOut({ earliest, latest }: StoreTime, estimate: number, tripMs: number): boolean {
  const widthMs = latest - earliest;
  return earliest - tripMs - ROUNDING_MS <= estimate && estimate <= latest + widthMs + MAX_LATE_STAMP_MS;
}

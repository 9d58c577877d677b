// What is seen of a dynamic job from outside. Times are true times, and no checker reads a row.

import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import type { Alert, Unscheduled } from "../../../src/scheduler/index.ts";
import type { Traffic } from "../world/network.ts";
import type { ProcessRecord } from "../world/process.ts";
import type { KeysPlan } from "./plan.ts";

/** How far the store's time, as a caller knows it, can be from the true time: the width of its clock. */
export const BLUR_MS = SECOND;

/** A cron has a tick every so many minutes. */
export type Wish = { at: number } | { in: number } | { minutes: number; endAt: number } | { unschedule: true };

/** One call of `schedule` or `unschedule`. Its `id` is the key's `data`. */
export interface Edit {
  id: number;
  key: string;
  wish: Wish;
  process: ProcessRecord;
  calledAt: number;
  resolvedAt?: number;
  rejectedAt?: number;
  /** What `schedule` gave. */
  next?: number | undefined;
  unscheduled?: Unscheduled;
}

/** A wake-up, a replica, or a queue's consumer. */
export interface Waker {
  process: ProcessRecord;
  traffic: Traffic;
  startedAt: number;
  endedAt?: number;
}

/** A write to a key's row. They are listed in the order in which they took effect. */
export interface Landing {
  key: string;
  at: number;
  by: Edit | Waker;
}

/** A message that a queue has taken. */
export interface Sent {
  key: string;
  at: number;
  by: Waker;
  /** How many writes had landed by then. */
  landed: number;
}

export interface KeyRun {
  key: string;
  tick: number;
  data: unknown;
  waker: Waker;
  startedAt: number;
  /** How many writes had landed by then. */
  landed: number;
  abortedAt?: number;
  endedAt?: number;
  hasSucceeded?: boolean;
  /** When its process was told that the store has its success. */
  recordedAt?: number;
}

export interface KeysHistory {
  plan: KeysPlan;
  edits: Edit[];
  wakers: Waker[];
  landings: Landing[];
  runs: KeyRun[];
  sent: Sent[];
  /** Those that reached the receiver. `faultsBefore` is how many the sender's link had met by then. */
  alerts: (Pick<Alert, "type" | "count"> & { at: number; sender: Waker; faultsBefore: number })[];
  /** The timers that were set once all had come to rest. */
  probes: Edit[];
  /** When every tick had had its time, just before all keys were unscheduled. */
  rest: { at: number; firstWakeAt: number | undefined; failing: number };
  /** The keys that still have a row, over a week later. */
  keptKeys: string[];
}

/** The time for which one edit was a key's latest. */
export interface Era {
  edit: Edit;
  from: number;
  until: number;
  /** What the wakers wrote to the key meanwhile. */
  writes: Landing[];
}

export const isEdit = (by: Edit | Waker): by is Edit => "wish" in by;

/** An edit that the row has forgotten lands again and then has two. */
export function erasOf({ landings }: Pick<KeysHistory, "landings">, key: string): Era[] {
  const eras: Era[] = [];
  for (const landing of landings.filter((each) => each.key === key)) {
    const { at, by } = landing;
    const last = eras.at(-1);
    if (!isEdit(by)) last?.writes.push(landing);
    else {
      if (last) last.until = at;
      eras.push({ edit: by, from: at, until: Infinity, writes: [] });
    }
  }
  return eras;
}

/** A cron's ticks after `from`, and up to `until`. */
export function ticksOf(wish: Wish, from: number, until: number): number[] {
  if (!("minutes" in wish)) return [];
  const periodMs = wish.minutes * MINUTE;
  const ticks: number[] = [];
  for (let tick = from - (from % periodMs) + periodMs; tick <= Math.min(until, wish.endAt); tick += periodMs) {
    ticks.push(tick);
  }
  return ticks;
}

/** Whether the edit can have set a timer for this instant. `{ in }` counts from some moment of its call. */
export function maySetTimer({ edit: { wish, calledAt }, from }: Era, tick: number): boolean {
  if ("at" in wish) return wish.at === tick;
  // A slow reply leaves the store's time in doubt for as long as it took.
  const doubtMs = BLUR_MS + from - calledAt;
  return "in" in wish && calledAt - BLUR_MS <= tick - wish.in && tick - wish.in <= from + doubtMs;
}

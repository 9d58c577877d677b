// What the engine is told by whoever calls it: a policy for each run, and a planner that picks the tick.
// Both are pure, since they are applied again whenever a write meets a conflict.

import type { ReadSchedule } from "../options/schedule.ts";
import type { StoreTime } from "../store/store.ts";
import type { Warning } from "./events.ts";
import type { ActiveTick, Checkpoint, ErrorText, JobState, RunResult } from "./state.ts";

export interface Limits {
  maxAttempts: number;
  /** The same, for a tick that an operator asked for. */
  maxRerunAttempts: number;
  maxLegs: number;
}

/** A job's options, as far as the engine's rules read them. */
export interface Policy extends Limits {
  lockAtLeastFor?: number | undefined;
  idleAtLeastFor?: number | undefined;
  keepsHistory?: boolean | undefined;
  /** A leg that goes well ends a row of failures. Otherwise `maxAttempts` counts over all the legs of a tick. */
  countsFailuresInARow?: boolean | undefined;
  /** A tick that fails with no checkpoint is given up, unless the process cut its run short. */
  retriesOnlySavedWork?: boolean | undefined;
  /** When a tick may start again after this many failures. Without it, at once. */
  retryAt?(failures: number, endedAt: number): number | undefined;
  readSchedule: ReadSchedule;
}

/** With no tick, it is about the one that starts or was delivered. */
export type PlanWarning = Warning & { tick?: number | undefined };

interface Reviewed {
  /** The stored state, brought up to date: due ticks are in the backlog, and those that will not run are closed. */
  state: JobState;
  /** They are sent once the state is written, or at once if it need not be. */
  warnings: PlanWarning[];
}

/** The tick to start, or why none can. In that case the state is written only if it `isNews`. */
export type Plan<Reason> = Reviewed & ({ start: ActiveTick } | { reason: Reason; isNews: boolean });

/**
 * Picks the tick to start. There are three: a guard's, a scheduler's, and that of catch-up. It must pick no tick while
 * a lease is live, and must `recover` a lease that has ended before it picks one.
 */
export type Planner<Reason> = (stored: JobState, time: StoreTime) => Plan<Reason>;

/**
 * What a failure means for the next attempt.
 * - `final`: no retry will mend it.
 * - `partial`: every part of the work was tried, and some failed.
 * - `stopped`: the process cut the run short, so the retry need not wait.
 */
export type FailureKind = "final" | "partial" | "stopped";

/** How a run ended. */
export interface Ending {
  result: RunResult;
  /** Replaces the tick's checkpoint. */
  checkpoint?: Checkpoint | undefined;
  /** How long the next leg must wait. */
  afterMs?: number | undefined;
  failure?: FailureKind | undefined;
  error?: ErrorText | undefined;
  /** Why the job skipped its tick. */
  reason?: string | undefined;
  endedAt: number;
  /** Whether the lease was certain to be live when the job ended. */
  inTime?: boolean | undefined;
}

import type { StoredSchedule, Timetable } from "../options/schedule.ts";

/** Makes a job owe the ticks of its schedule, whether or not they are delivered. */
export interface Obligation {
  timetable: Timetable;
  /** Reads a schedule that the job had before. A rate is counted from `knownTick`. */
  timetableOf(schedules: StoredSchedule[], knownTick: number): Timetable | undefined;
  /** A tick that has not started by this age does not run. */
  maxAge?: number | undefined;
}

/** A job's options, as far as the rules read them. */
export interface Policy {
  maxAttempts: number;
  maxLegs: number;
  lockAtLeastFor?: number | undefined;
  idleAtLeastFor?: number | undefined;
  schedules?: StoredSchedule[] | undefined;
  /** The job has `missedTicks`, though this delivery may owe nothing, as a tickless call does. */
  catchesUp?: boolean | undefined;
  /** Without it, a tick that is not delivered never runs. */
  owes?: Obligation | undefined;
}

/**
 * Why the job is asked to run.
 * - `tick`: a platform, or a timer in this process, brought a tick.
 * - `call`: somebody called it with no tick.
 * - `wake-up`: it is asked for whatever it owes by now.
 * - `resume`: it is asked only for a tick that another process left between two runs.
 */
export type Delivery = TickDelivery | { kind: "call" } | { kind: "wake-up" } | { kind: "resume" };

export interface TickDelivery {
  kind: "tick";
  tick: number;
  /** The cron that fired, where the platform tells. */
  cron?: string | undefined;
  /** The tick comes from this machine's own clock, which may be wrong. */
  isFromTimer?: boolean | undefined;
}

export const deliveryOf = (tick: number | undefined, cron?: string): Delivery =>
  tick === undefined ? { kind: "call" } : { kind: "tick", tick, cron };

export const deliveredTick = (delivery: Delivery): number | undefined =>
  delivery.kind === "tick" ? delivery.tick : undefined;

/** Nobody waits for the answer to a poll, so it skips in silence. */
export const isPoll = ({ kind }: Delivery): boolean => kind === "wake-up" || kind === "resume";

// What the platforms know of a scheduler.

import type { Alert } from "../alerts/alert.ts";
import type { Seen } from "../engine/claim.ts";
import type { Stopper } from "../engine/invocation.ts";
import type { Scheduled, ScheduledKey, Unscheduled } from "../keys/calls.ts";
import type { KeyOptions, ScheduleOptions } from "../keys/request.ts";
import type { PlatformLimit } from "../lease/timing.ts";
import { invalid } from "../options/errors.ts";
import type { Host } from "../store/host.ts";
import type { PlannedJob } from "./job.ts";
import type { DataByJob } from "./job-types.ts";
import type { SchedulerConfig } from "./options.ts";
import type { PlannedWakeUp } from "./planner/plan.ts";
import type { Place } from "./site.ts";

/** A run that a wake-up made. */
export interface ScheduledRun {
  name: string;
  key: string | undefined;
  tick: Date;
  attempt: number;
  result: "succeeded" | "failed" | "continued" | "skipped";
  /** What the job threw. A run that had committed by then has succeeded all the same. */
  error?: unknown;
}

/** What a wake-up did. Later versions may add fields. */
export interface WakeUpReport {
  /** In the order of the jobs, and each job's in the order in which they ran. */
  runs: ScheduledRun[];
  /** The ticks that will not be tried again. */
  gaveUp: Pick<ScheduledRun, "name" | "key" | "tick">[];
  /** The alerts that it raised. With no `onAlert`, nobody else has been given them. */
  alerts: Alert[];
  /** How many more runs it made, past the 1,000 that are listed for each job. */
  unlisted?: number;
}

type EnvArgument<Env> = undefined extends Env ? [env?: Env] : [env: Env];

/** `Env` is what each wake-up passes to `store`, `namespace` and the jobs, such as a Worker's bindings. */
export interface Scheduler<Env = unknown, Data = DataByJob> {
  /** Runs what is due, the jobs side by side. It rejects only if the store failed, and only once every job is done. */
  runDue(...env: EnvArgument<Env>): Promise<WakeUpReport>;
  /** Gives a key of a dynamic job its schedule or timer, in place of any that it had. */
  schedule<Name extends keyof Data & string>(
    name: Name,
    options: ScheduleOptions<Data[Name]>,
    ...env: EnvArgument<Env>
  ): Promise<Scheduled>;
  /** Once this has resolved, no run or retry of the key starts, and its `data` is gone. */
  unschedule<Name extends keyof Data & string>(
    name: Name,
    options: KeyOptions,
    ...env: EnvArgument<Env>
  ): Promise<Unscheduled>;
  /** Gives nothing for a key that is not scheduled. */
  get<Name extends keyof Data & string>(
    name: Name,
    options: KeyOptions,
    ...env: EnvArgument<Env>
  ): Promise<ScheduledKey<Data[Name]> | undefined>;
}

/** The same methods, before their arguments are checked. */
export interface KeyMethods {
  schedule(name: unknown, options: unknown, env?: unknown): Promise<Scheduled>;
  unschedule(name: unknown, options: unknown, env?: unknown): Promise<Unscheduled>;
  get(name: unknown, options: unknown, env?: unknown): Promise<ScheduledKey | undefined>;
}

/** What a process that lives on brings to each wake-up. */
export interface LongLived extends Stopper {
  holder: string;
  /** Stopping waits for this call, which must not reject. */
  track(name: string, call: Promise<unknown>): void;
}

/** What a platform knows of one wake-up. */
export interface WakeUpCall extends PlatformLimit {
  /** The time for which the platform scheduled it. */
  at?: number | undefined;
  request?: string | undefined;
  longLived?: LongLived | undefined;
  /** The end of the `initialDelay`, on the host's clock. A wake-up before it starts nothing. */
  notBefore?: number | undefined;
  passOver?: PlannedWakeUp["passOver"];
  /** Whether it may stay for the ticks between minutes. */
  mayStay?: boolean | undefined;
}

export interface Occasion extends WakeUpCall {
  /** When it began, on the host's clock. `remainingMs` counts from there. */
  beganAt: number;
}

/** One job of a scheduler, on the store that an `Env` gave. */
export interface WakeableJob {
  name: string;
  /** How long a process lets pass before it starts a run. */
  initialDelayMs?: number | undefined;
  /** Never rejects. Gives how long from now the job next has something to do, and why the store failed if it did. */
  wake(call: WakeUpCall): Promise<{ waitMs: number; seen?: Seen; fault?: unknown }>;
  /** For while its run in this process has not settled. It starts nothing, and never rejects. */
  watch(): Promise<void>;
  /** Where it may learn meanwhile that it must wake sooner. */
  sleep?(ms: number): Promise<void>;
}

export interface Waker {
  config: SchedulerConfig;
  jobs: PlannedJob[];
  /** Reports an `Env` that gives no store, and rejects. */
  placeOf(env: unknown): Promise<Place>;
  /** Whether alerts reach somebody without the caller's help. */
  hasOnAlert: boolean;
  runDue(env: unknown, call: WakeUpCall): Promise<WakeUpReport>;
  open(env: unknown): { host: Host; jobsFor(lifetime: LongLived): WakeableJob[] };
  /** For a platform that does not tell its time limit. Throws if a job needs one. */
  checkCanStay(): void;
  /** Logs unless the scheduler's `log` is off. */
  warn(fields: object): void;
}

export const WAKER: unique symbol = Symbol.for("tickguard.scheduler");

export function wakerOf(scheduler: unknown): Waker {
  const waker: Waker | undefined = Object(scheduler)[WAKER];
  if (waker) return waker;
  throw invalid("The scheduler", scheduler, "what createScheduler gives");
}

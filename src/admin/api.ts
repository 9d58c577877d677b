// The admin API, as its users see it.

import type { Alert, OnAlert } from "../alerts/alert.ts";
import type { Scheduled, Unscheduled } from "../keys/calls.ts";
import type { KeyOptions, ScheduleOptions } from "../keys/request.ts";
import type { Duration } from "../options/duration.ts";
import type { Tick } from "../options/tick.ts";
import type { TickStatus } from "../record/tick-status.ts";
import type { StoreOptions } from "../store/options.ts";
import type { Counts } from "./changes/request.ts";
import type { LockStatus } from "./locks.ts";
import type { JobStatus } from "./status.ts";

export interface AdminOptions extends StoreOptions {
  /** How long after a tick is due its run may start before the job is unhealthy. @default "3m" */
  grace?: Duration | undefined;
}

export interface Tenant {
  /** Picks one tenant's job, or one key of a dynamic job. Without it, only the job that has no key is meant. */
  key?: string | number | undefined;
}

export interface ChangeOptions extends Tenant {
  /** Changes nothing. It gives the `message` that the change would, or is refused as that would be. @default false */
  dryRun?: boolean | undefined;
}

export interface ReleaseOptions extends ChangeOptions {
  /** From the status that you looked at, so that a newer run is never released by mistake. */
  fence: number;
  /** Also ends the holds, with or without a lease, and undoes what a store clock that was ahead has stamped. @default false */
  clearHold?: boolean | undefined;
}

export interface RetryOptions extends ChangeOptions {
  tick: Tick;
  /** Also for a tick that may have done its work. @default false */
  force?: boolean | undefined;
}

export interface TriggerOptions extends ChangeOptions {
  /** Without it, an extra run whose tick is now. */
  tick?: Tick | undefined;
  /** Also for a tick that has succeeded, is resolved or has moved, or that may have done its work. @default false */
  force?: boolean | undefined;
}

/** Both ends are included. */
export interface BackfillOptions extends Omit<TriggerOptions, "tick"> {
  from: Tick;
  to: Tick;
  /** Also runs the ticks that may have done their work, such as those from before the job. @default false */
  includeUnknown?: boolean | undefined;
}

export interface TicksOptions extends Tenant {
  /** A time, or an age such as "3d". @default as far back as anything is known */
  since?: Tick | undefined;
  /** The latest time to give, which is included. @default now */
  until?: Tick | undefined;
}

export interface KeysOptions {
  /** Gives the keys that are failing or have lost a tick, in no set order, and not those that are due next. @default false */
  attention?: boolean | undefined;
  /** From 1 to 1,000. A store with shards gives up to that many from each. @default 100 */
  limit?: number | undefined;
  /** From the page before. */
  cursor?: string | undefined;
}

export interface KeysPage {
  keys: JobStatus[];
  /** Present until the last page. */
  cursor?: string | undefined;
}

/** The status after a change. */
export interface Changed extends JobStatus {
  /** What happens next, and when. Its wording may change. */
  message?: string | undefined;
}

export interface Backfilled extends Changed {
  counts: Counts;
}

/** One tick, or a range with both of its ends. */
export type ResolveOptions = ChangeOptions & ({ tick: Tick } | { from: Tick; to: Tick });

/** A change gives the status after it, or rejects with a `RefusedError`. */
export interface Admin {
  status(name: string, options?: Tenant): Promise<JobStatus | undefined>;
  /** Every job once, in no set order. With `name`, that job and its tenants. It may lag behind a new job. */
  list(options?: { name?: string | undefined }): AsyncIterable<JobStatus>;
  /** What became of every scheduled tick, and of any other that ran, newest first. */
  ticks(name: string, options?: TicksOptions): AsyncIterable<TickStatus>;
  /** Makes later runs skip, and lets the current one finish. It works before a job's first run. */
  pause(name: string, options?: ChangeOptions): Promise<Changed>;
  resume(name: string, options?: ChangeOptions): Promise<Changed>;
  /** Frees the lease and records its run as abandoned. It does not stop that run's code. */
  release(name: string, options: ReleaseOptions): Promise<Changed>;
  /** Gives a guard's tick one more attempt, and starts nothing. On a scheduler's job it is `trigger`. */
  retry(name: string, options: RetryOptions): Promise<Changed>;
  /** Makes a scheduler's job run a tick at its next wake-up, with fresh attempts. */
  trigger(name: string, options?: TriggerOptions): Promise<Changed>;
  /** The same for each tick in a range that failed, was lost or was dropped. The range may have 10,000. */
  backfill(name: string, options: BackfillOptions): Promise<Backfilled>;
  /** Marks ticks that did not succeed as dealt with by hand. They never run, and no longer count against health. */
  resolve(name: string, options: ResolveOptions): Promise<Changed>;
  /** Creates or replaces a key of a dynamic job, with its `data`, as the scheduler's own `schedule` does. */
  schedule(name: string, options: ScheduleOptions): Promise<Scheduled & { message: string }>;
  /** Cancels a key's open ticks, and erases its `data`. A run that is under way goes on. */
  unschedule(
    name: string,
    options: KeyOptions & Pick<ChangeOptions, "dryRun">,
  ): Promise<Unscheduled & { message: string }>;
  /** A page of a dynamic job's keys, with those that are due next first. It reads no others, and may lag behind a change. */
  keys(name: string, options?: KeysOptions): Promise<KeysPage>;
  /** Forgets a job that is not running, with its history. Its past ticks can then run again. A dynamic job must have no keys left. */
  remove(name: string, options?: ChangeOptions): Promise<{ message: string }>;
  /** Raises the alerts of every job, and gives those that it sent. It rejects at its end if one could not be sent. */
  sendAlerts(onAlert: OnAlert): Promise<Alert[]>;
  /** Every id that has failed in the fan-out of a tick that the status lists, in no set order. A tick that succeeded has none. */
  failedIds(name: string, options: Tenant & { tick: Tick }): AsyncIterable<string>;
  /** A lock that was never taken is free. */
  lockStatus(name: string | number): Promise<LockStatus>;
  /** Every lock that is held or waited for, once, in no set order. */
  listLocks(): AsyncIterable<LockStatus>;
  /** Takes a lock from the one holder that has this fence. It does not stop that holder's code. */
  releaseLock(name: string | number, options: { fence: number } & Pick<ChangeOptions, "dryRun">): Promise<LockStatus>;
}

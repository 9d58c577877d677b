import type { LeaseEnd } from "../lease/events.ts";

export type SkipReason = "paused" | "duplicate" | "running" | "superseded" | "exhausted" | "too-soon";

export interface Ran<T> {
  status: "ran";
  value: T;
  lease: LeaseEnd;
}

export interface Skipped {
  status: "skipped";
  reason: SkipReason;
  /** For people. Its wording may change. */
  message: string;
  /** The tick failed earlier or was passed over, so this skip must not be reported as a success. */
  unfinished: boolean;
  /** Who holds the lease, for `running`. */
  holder?: string | undefined;
  /** When the lease or the hold ends on the store's clock, for `running` and `too-soon`. */
  until?: Date | undefined;
}

/** The job saved its place and freed the lease. The next invocation resumes its tick. */
export interface Continued {
  status: "continued";
}

export type Outcome<T> = Ran<Exclude<T, Continued>> | Skipped | Continued;

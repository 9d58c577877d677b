// How code that has only a `Run`, such as `fanOut`, reaches the store of its job. It is no part of the public type.

import type { Timetable } from "../options/schedule.ts";
import type { Store } from "../store/store.ts";
import type { TimeLimit } from "../store/time-limit.ts";
import type { EventDetails } from "./events.ts";
import type { ErrorText, Role } from "./state.ts";

export interface RunSite {
  store: Store;
  namespace: string;
  /** The latest that the store's clock can be now. */
  latestAt(): number;
  /** The time for one operation. */
  limit(): TimeLimit;
  /** While it has an error, the run's work is not all done, and the run fails with that even if the job returns. */
  undone: { error?: unknown };
  /** Why the tick runs. */
  role: Role;
  /** When the job's ticks fall, where the engine can read its schedule. */
  timetable(): Timetable | undefined;
  /** `run.id` and `run.signal`, which are made on first use. */
  id(): string;
  signal(): AbortSignal;
  /** Aborts `run.signal`. */
  abort(reason: unknown): void;
  /** Waits for the steps that are running. Rejects if one of them fails. */
  drainSteps(): Promise<void>;
  /** An error as the row may keep it. */
  errorText(error: unknown): ErrorText | undefined;
  emit(details: EventDetails): void;
}

/** Enumerable, so that a copy of the run has it too. */
export const RUN_SITE: unique symbol = Symbol.for("tickguard.run-site");

export interface Sited {
  /** A function, so that a run that is logged shows nothing of the store's client. */
  [RUN_SITE]?: () => RunSite;
}

import { type Duration, parsePositiveDuration } from "../options/duration.ts";
import { invalid } from "../options/errors.ts";
import { parseOptions, toNumber } from "../options/parse-options.ts";
import { readableTimetable, timetableOf } from "../schedules/timetable.ts";
import type { CatchUp, CatchUpPlan } from "./options.ts";
import { reviewCatchUp } from "./review.ts";

export type { CatchUp };

export interface CatchUpOptions {
  /** How many missed ticks one invocation may run. The rest wait for the next. @default 10 */
  limit?: number | undefined;
  /** A missed tick that is this much older than the current one is dropped, with a warning. @default none is dropped */
  maxAge?: Duration | undefined;
}

const DEFAULT_LIMIT = 10;

function parseLimit(value: unknown, option: string): number {
  const limit = toNumber(value);
  if (Number.isSafeInteger(limit) && limit >= 2) return limit;
  throw invalid(option, value, "a whole number of at least 2, since each invocation brings one more tick");
}

/**
 * For the `missedTicks` option: runs the ticks of `schedule` that were missed, oldest first, and then
 * the current one. The job is called once for each, so it must take its time from `run.tick`.
 *
 * @example
 * import { createGuard, memoryStore } from "tickguard";
 * import { catchUp } from "tickguard/catch-up";
 *
 * await createGuard({ store: memoryStore() }).run(
 *   { name: "roll-up", tick: "2026-01-01T05:00:00Z", schedule: "0 * * * *", missedTicks: catchUp({ limit: 24 }) },
 *   (run) => console.log(`Rolling up the hour before ${run.tick}`),
 * );
 */
export function catchUp(options?: CatchUpOptions): CatchUp;
export function catchUp(options?: unknown): unknown {
  if (options !== undefined && typeof options !== "object")
    throw invalid("The options of catchUp", options, "an object such as { limit: 24 }");
  const parsers = { limit: parseLimit, maxAge: parsePositiveDuration };
  const { limit = DEFAULT_LIMIT, maxAge } = parseOptions(parsers, options, [], "catchUp.");
  return {
    limit,
    oblige(schedules, knownTick) {
      const timetable = timetableOf(schedules, knownTick);
      return timetable && { timetable, timetableOf: readableTimetable, maxAge, review: reviewCatchUp };
    },
  } satisfies CatchUpPlan;
}

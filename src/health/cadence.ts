import type { ScheduleText } from "../options/schedule.ts";
import { parseScheduleShape } from "../options/schedule.ts";
import { remembering } from "../schedules/remembering.ts";
import { schedulesOf } from "../schedules/text.ts";
import { ticksOf } from "../schedules/ticks.ts";

/** When a job should next start. */
export interface Cadence {
  /** Nothing is due while it runs. */
  countsFromEnd: boolean;
  dueAfter(after: number, knownTick: number): number | undefined;
}

const MAX_KNOWN = 200;

function readCadence(stored: unknown): Cadence {
  const schedule = parseScheduleShape(stored, "schedule");
  if ("fixedDelay" in schedule) return { countsFromEnd: true, dueAfter: (after) => after + schedule.fixedDelay };
  const { kind, next } = ticksOf(schedule, { onlyPromised: true });
  // The platform that fires a fixed rate need not count from the epoch.
  const fromKnownTick: Cadence["dueAfter"] = (after, tick) => tick + (next(after - tick) ?? 0);
  return { countsFromEnd: false, dueAfter: kind === "fixedRate" ? fromKnownTick : next };
}

/** A job with several schedules is due at the first tick of any. */
function combine(cadences: Cadence[]): Cadence {
  return {
    countsFromEnd: cadences.every(({ countsFromEnd }) => countsFromEnd),
    dueAfter(after, knownTick) {
      const dues = cadences.flatMap(({ dueAfter }) => dueAfter(after, knownTick) ?? []);
      return dues.length > 0 ? Math.min(...dues) : undefined;
    },
  };
}

/**
 * Gives the reason, as text, if a schedule cannot be read. The guard stores one without reading it.
 * Tenants share a schedule, and reading one costs far more than the rest of a status.
 */
export const cadenceOf = remembering(MAX_KNOWN, (schedule: ScheduleText): Cadence | string => {
  try {
    return combine(schedulesOf(schedule).map(readCadence));
  } catch (error) {
    return (error as Error).message;
  }
});

import type { Ledger } from "../jobs/ledger.ts";
import type { Timetables } from "../jobs/policy.ts";
import { parseScheduleShape, type Timetable } from "../options/schedule.ts";
import { scheduledTimetable } from "../schedules/scheduled.ts";
import { ticksOf } from "../schedules/ticks.ts";
import { readableTimetable } from "../schedules/timetable.ts";

/** When a job should next start. */
export interface Cadence {
  /** Nothing is due while it runs. */
  countsFromEnd: boolean;
  dueAfter(after: number, knownTick: number): number | undefined;
}

// Tenants share a schedule, and reading one costs far more than the rest of a status.
const known = new Map<string, Cadence | string>();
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

/** Gives the reason, as text, if a schedule cannot be read. The guard stores one without reading it. */
export function cadenceOf(stored: unknown[]): Cadence | string {
  const id = JSON.stringify(stored);
  let cadence = known.get(id);
  if (cadence !== undefined) return cadence;
  try {
    cadence = combine(stored.map(readCadence));
  } catch (error) {
    cadence = (error as Error).message;
  }
  if (known.size >= MAX_KNOWN) known.clear();
  known.set(id, cadence);
  return cadence;
}

/** A scheduler counts a rate from the epoch, and a platform from a tick of its own. */
export const timetableFor = ({ schedules, watermark, scheduler }: Ledger): Timetable | undefined =>
  scheduler ? scheduledTimetable(schedules) : readableTimetable(schedules, watermark?.tick ?? 0);

/** Gives nothing if the schedule in the row cannot be read. */
export function timetablesOf({ schedules }: Ledger): Timetables | undefined {
  const timetable = scheduledTimetable(schedules);
  return timetable && { timetable, timetableOf: scheduledTimetable };
}

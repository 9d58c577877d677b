import { parseScheduleShape } from "../options/schedule.ts";
import { ticksOf } from "../schedules/ticks.ts";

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

/** Gives the reason, as text, if the schedule cannot be read. The guard stores one without reading it. */
export function cadenceOf(stored: unknown): Cadence | string {
  const id = JSON.stringify(stored);
  let cadence = known.get(id);
  if (cadence !== undefined) return cadence;
  try {
    cadence = readCadence(stored);
  } catch (error) {
    cadence = (error as Error).message;
  }
  if (known.size >= MAX_KNOWN) known.clear();
  known.set(id, cadence);
  return cadence;
}

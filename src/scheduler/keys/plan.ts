// A key's planner is the scheduler's, with the schedule that its row has. No I/O, clock or randomness.

import { liveLease } from "../../engine/facts.ts";
import type { Plan } from "../../engine/policy.ts";
import type { JobState, Planning } from "../../engine/state.ts";
import { planningOfKey } from "../../keys/edits.ts";
import { wakeAtOf } from "../../keys/format.ts";
import { StoreError } from "../../options/errors.ts";
import { hash } from "../../options/hash.ts";
import type { ScheduleText } from "../../options/schedule.ts";
import { delayOf, readSchedule } from "../../schedules/stored.ts";
import type { StoreTime } from "../../store/store.ts";
import { isOff, skipSpells } from "../planner/off.ts";
import type { Idle, PlannedWakeUp } from "../planner/plan.ts";
import { planWakeUp } from "../planner/plan.ts";

export interface PlannedKey {
  key: string;
  planning: Planning;
  /** Whether the whole job is paused or off, and when it last was. */
  ofJob: Pick<JobState, "pausedAt" | "planning" | "offSpells">;
}

// As many as `spreadAfterDeath` can tell apart.
const POSITIONS = 3125n;

/** Another runtime may know time zones that this one lacks. Here the key would seem to have finished. */
function refuseUnreadable(schedule: ScheduleText, key: string): void {
  if (readSchedule(schedule, 0) || delayOf(schedule) !== undefined) return;
  throw new StoreError(`The key "${key}" has a schedule that this runtime cannot read: ${schedule}`, {
    kind: "unreadable",
  });
}

export function planKey(stored: JobState, ofJob: PlannedWakeUp, ofKey: PlannedKey, time: StoreTime): Plan<Idle> {
  const { schedule, lease } = stored;
  const { pausedAt, offSpells } = ofKey.ofJob;
  // The index or a message was behind: the row is gone, or the job is paused or off.
  if (schedule === undefined || pausedAt !== undefined || isOff(ofKey.ofJob))
    return { state: stored, reason: {}, isNews: false, warnings: [] };

  const { key } = ofKey;
  refuseUnreadable(schedule, key);
  const planning = planningOfKey(ofKey.planning, stored);
  const position = lease ? Number(hash(encodeURIComponent(key)) % POSITIONS) : 0;
  const plan = planWakeUp(skipSpells(stored, offSpells), { ...ofJob, schedule, planning, position }, time);
  if ("start" in plan || plan.isNews || plan.state === stored || liveLease(stored, time)) return plan;
  // A job's row can be left as it is until a run starts. A key's would be found by every wake-up until then.
  return { ...plan, isNews: wakeAtOf(plan.state) !== wakeAtOf(stored) };
}

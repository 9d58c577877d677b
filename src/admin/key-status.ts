// What the status of a dynamic job, and that of one of its keys, have beside any job's.

import { findActive } from "../engine/facts.ts";
import { only, withoutSpan } from "../engine/spans.ts";
import type { JobState } from "../engine/state.ts";
import { type KeysSummary, LIST_THE_KEYS, MAX_COUNTED_KEYS } from "../health/keys.ts";
import { isOpen, isScheduled, nextTickOfKey } from "../keys/edits.ts";
import { toDate } from "../options/tick.ts";
import { numberText } from "../options/words.ts";
import { foresee } from "../scheduler/planner/foresee.ts";
import { readSchedule } from "../schedules/stored.ts";
import type { StoreTime } from "../store/store.ts";
import { backlogOf } from "./backlog.ts";
import { type Found, underParent } from "./job-row.ts";
import { type DynamicKeyStatus, type JobStatus, type KeysStatus, showJob } from "./status.ts";

/** Such as "300" and "1,000+". */
export const failingCountText = ({ failing, isCapped }: KeysStatus): string =>
  numberText(failing) + (isCapped ? "+" : "");

/** Keys that were not read are not counted as failing. Only the explanation tells of them. */
export const hasKeysToList = ({ keys, explanation }: JobStatus): boolean =>
  keys !== undefined && (keys.failing > 0 || explanation.includes(LIST_THE_KEYS));

/** `keys` is an error if the index could not be read. */
export function showDynamicJob(
  job: Found,
  state: JobState,
  time: StoreTime,
  graceMs: number,
  keys: KeysSummary | Error,
): JobStatus {
  const summary = keys instanceof Error ? undefined : keys;
  const { owed, failingSince, ...status } = showJob(job, state, time, graceMs, summary);
  if (keys instanceof Error) {
    return { ...status, isDynamic: true, health: "unknown", explanation: `Its keys cannot be read. ${keys.message}` };
  }
  const { failing, examples, error, firstWakeAt } = keys;
  return {
    ...status,
    isDynamic: true,
    nextDue: state.pausedAt === undefined && !status.isOff ? toDate(firstWakeAt) : undefined,
    lastError: error,
    keys: { failing: Math.min(failing, MAX_COUNTED_KEYS), isCapped: failing > MAX_COUNTED_KEYS, examples },
  };
}

function stageOf(state: JobState, time: StoreTime): DynamicKeyStatus["stage"] {
  if (!isScheduled(state)) return "unscheduled";
  return isOpen(state, time) ? "scheduled" : "finished";
}

/** A timer's tick is in the backlog from the moment that it is set, but is not due before its time. */
function dueOfTimer(state: JobState, time: StoreTime): Partial<JobStatus> {
  const { timerAt, backlog } = state;
  if (timerAt === undefined || timerAt <= time.earliest) return {};
  const due = backlogOf(foresee({ ...state, backlog: withoutSpan(backlog, only(timerAt), readSchedule) }, time), time);
  return { owed: due.owed, backlog: due.backlog };
}

const NOTHING_TO_COME = { unscheduled: "It is unscheduled.", finished: "It has finished, and has no tick to come." };

export function showKey(job: Found, stored: JobState, time: StoreTime, graceMs: number): JobStatus {
  const state = underParent(stored, job, time);
  const status = showJob(job, state, time, graceMs);
  const { timerAt, data, pausedAt } = stored;
  const stage = stageOf(stored, time);
  const isJobPaused = job.parent?.pausedAt !== undefined;
  const isOver = stage !== "scheduled" && status.health === "ok" && !status.lease;
  const explanation = isOver ? NOTHING_TO_COME[stage] : status.explanation;
  const hasStarted = timerAt !== undefined && findActive(stored, timerAt) !== undefined;
  return {
    ...status,
    ...dueOfTimer(state, time),
    explanation: isJobPaused ? `${explanation} The whole job is paused.` : explanation,
    pausedAt: toDate(pausedAt),
    dynamicKey: {
      stage,
      at: toDate(timerAt),
      next: hasStarted ? undefined : toDate(nextTickOfKey(stored, time)),
      data,
      isJobPaused,
    },
  };
}

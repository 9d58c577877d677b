import { keepsOwnTime } from "../../engine/facts.ts";
import type { JobState } from "../../engine/state.ts";
import { MINUTE } from "../../options/duration.ts";
import { startOfMinute } from "../../scheduler/planner/reschedule.ts";
import { schedulesOf } from "../../schedules/text.ts";

/** An event in a failure queue may be stamped 18:00:48, where its guard ran the tick 18:00:00. */
export function meantTick(state: JobState, given: number): number {
  const { lease, runs, schedule } = state;
  const hasSeconds = [lease, ...runs].some((run) => run?.tick !== undefined && run.tick % MINUTE > 0);
  if (hasSeconds || keepsOwnTime(state)) return given;
  const minute = startOfMinute(given);
  const { dialect } = Object(schedule === undefined ? undefined : schedulesOf(schedule)[0]);
  const hasFailed = runs.find(({ tick }) => tick === minute)?.result === "failed";
  return hasFailed || dialect === "cloudflare" || dialect === "eventbridge" ? minute : given;
}

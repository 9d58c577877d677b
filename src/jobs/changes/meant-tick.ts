import { MINUTE } from "../../options/duration.ts";
import type { Ledger } from "../ledger.ts";

/** An event in a failure queue may be stamped 18:00:48, where its trigger ran the tick 18:00:00. */
export function meantTick({ lease, runs, schedules }: Ledger, given: number): number {
  const hasSeconds = [lease, ...runs].some((run) => run?.tick !== undefined && run.tick % MINUTE > 0);
  if (hasSeconds) return given;
  const minute = given - (given % MINUTE);
  const { dialect } = Object(schedules[0]);
  const hasFailed = runs.find(({ tick }) => tick === minute)?.result === "failed";
  return hasFailed || dialect === "cloudflare" || dialect === "eventbridge" ? minute : given;
}

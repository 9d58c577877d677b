// The commands that fit a job's status. Each that runs anything names its tick, so the idempotency key stays the same.

import { hasKeysToList } from "../../admin/key-status.ts";
import type { JobStatus } from "../../admin/status.ts";
import { commandText, isOneTick, rangeFlags, type TickRange, table, tickText } from "../text.ts";

type Way = [purpose: string, command: string];

/** What is lost, or else the tick whose failure makes the job unhealthy. */
function undone({ lost = [], runs, lease, failingSince }: JobStatus): TickRange | undefined {
  if (lost.length > 0) return lost[0];
  if (lease) return lease.expired && lease.tick ? { from: lease.tick, to: lease.tick } : undefined;
  const { result, tick } = runs.find((run) => run.result !== "continued" && run.result !== "skipped") ?? {};
  return failingSince && tick && result !== "succeeded" ? { from: tick, to: tick } : undefined;
}

function rerun(job: JobStatus, range: TickRange): Way {
  if (!job.missedTicks)
    return ["To let a tick run again:", commandText("retry", job, `--tick ${tickText(range.from)}`)];
  return ["To run it again:", commandText(isOneTick(range) ? "trigger" : "backfill", job, rangeFlags(range))];
}

function forUndone(job: JobStatus): Way[] {
  const range = undone(job);
  if (!range) return [];
  return [rerun(job, range), ["If the work is done, or not needed:", commandText("resolve", job, rangeFlags(range))]];
}

function forFailedIds(job: JobStatus): Way[] {
  const fanOut = job.fanOut?.findLast(({ failed }) => failed > 0);
  if (!fanOut) return [];
  return [["To list the ids that failed:", commandText("failed-ids", job, `--tick ${tickText(fanOut.tick)}`)]];
}

/** One tick that waits for its wake-up is no backlog. */
function forBacklog(job: JobStatus): Way[] {
  const { backlog } = job;
  if (!backlog || isOneTick(backlog)) return [];
  return [["To drop the ticks that have not started:", commandText("resolve", job, rangeFlags(backlog))]];
}

function forSilence(job: JobStatus): Way[] {
  if (job.health !== "overdue" || job.isDynamic || job.dynamicKey) return [];
  return [["If the job is retired:", commandText("remove", job)]];
}

function forKeys(job: JobStatus): Way[] {
  if (!job.keys) return [];
  const next: Way = ["To list the keys that are due next:", commandText("keys", job)];
  if (!hasKeysToList(job)) return [next];
  return [["To list the keys that need attention:", commandText("keys", job, "--attention")], next];
}

const linesOf = (ways: Way[]): string[] => (ways.length > 0 ? ["", ...table(ways)] : []);

export const advice = (job: JobStatus): string[] =>
  linesOf([forFailedIds, forUndone, forBacklog, forSilence, forKeys].flatMap((find) => find(job)));

export const backlogAdvice = (job: JobStatus): string[] => linesOf(forBacklog(job));

import type { JobStatus } from "../../admin/status.ts";
import { spanText, subjectOf } from "../../admin/words.ts";
import type { StoredSchedule } from "../../options/schedule.ts";
import { commandText, fromNow, rangeFlags, rangeText, table, tickText, whenText } from "../text.ts";

function lastRun({ runs: [run], asOf }: JobStatus, show: typeof fromNow): string | undefined {
  return run && `${run.result} ${show(new Date(run.startedAt.getTime() + run.durationMs), asOf)}`;
}

function scheduleText(schedule: StoredSchedule): string {
  if ("fixedRate" in schedule) return `every ${spanText(schedule.fixedRate)}`;
  if ("fixedDelay" in schedule) return `${spanText(schedule.fixedDelay)} after each run`;
  return `${schedule.cron} (${schedule.dialect ?? "unix"}, ${schedule.timeZone ?? "UTC"})`;
}

/** One job, a fact a line. */
export function jobDetails(job: JobStatus): string[] {
  const { lease, schedule, progress, asOf } = job;
  const when = (time: Date | undefined): string | undefined => time && whenText(time, asOf);
  const facts = {
    Job: job.name,
    Key: job.key,
    State: job.state,
    Health: `${job.health}. ${job.explanation}`,
    Holder: lease?.holder,
    Tick: lease?.tick && `${tickText(lease.tick)}, attempt ${lease.attempt}`,
    Started: when(lease?.startedAt),
    [lease?.expired ? "Lease ended" : "Lease ends"]: when(lease?.expiresAt),
    Fence: job.fence ? String(job.fence) : undefined,
    Paused: when(job.pausedAt),
    "Held until": when(job.heldUntil),
    "Last run": lastRun(job, whenText),
    Checkpoint: progress && `saved after leg ${progress.legs}`,
    Lost: job.lost?.map(rangeText).join(", "),
    Reopened: job.reopened.map(tickText).join(", "),
    Schedule: schedule && scheduleText(schedule),
    "Next due": when(job.nextDue),
  };
  return table(Object.entries(facts).flatMap(([label, value]) => (value ? [[label, value]] : [])));
}

/** The commands that end a loss, for the first range that is lost. */
export function lostAdvice(job: JobStatus): string[] {
  const [range] = job.lost ?? [];
  if (!range) return [];
  const ways = [
    ["To let a lost tick run again:", commandText("retry", job, `--tick ${tickText(range.from)}`)],
    ["If the work is done, or not needed:", commandText("resolve", job, rangeFlags(range))],
  ];
  return ["", ...table(ways)];
}

/** A job a line, and then why each unhealthy one is so. */
export function jobTable(jobs: JobStatus[]): string[] {
  const hasKeys = jobs.some(({ key }) => key);
  const rows = jobs.map((job) => [
    job.name,
    job.key ?? "-",
    job.health,
    job.state,
    lastRun(job, fromNow) ?? "-",
    job.nextDue ? fromNow(job.nextDue, job.asOf) : "-",
    job.lease?.holder ?? "-",
  ]);
  const all = [["JOB", "KEY", "HEALTH", "STATE", "LAST RUN", "NEXT DUE", "HOLDER"], ...rows];
  const reasons = jobs.filter(({ health }) => health !== "ok").map((job) => `${subjectOf(job)}: ${job.explanation}`);
  return [...table(all.map((row) => row.filter((_, at) => hasKeys || at !== 1))), "", ...reasons];
}

export function runTable({ lease, runs, asOf }: JobStatus): string[] {
  const current = lease && {
    ...lease,
    result: lease.expired ? "expired" : "running",
    durationMs: (lease.expired ? lease.expiresAt : asOf).getTime() - lease.startedAt.getTime(),
  };
  const rows = (current ? [current, ...runs] : runs).map(({ tick, attempt, result, startedAt, durationMs }) => [
    tickText(tick),
    String(attempt),
    result,
    spanText(durationMs),
    whenText(startedAt, asOf),
  ]);
  return rows.length ? table([["TICK", "ATTEMPT", "RESULT", "TOOK", "STARTED"], ...rows]) : ["It has not run yet."];
}

export type { ScheduledRun, Scheduler, WakeUpReport } from "../jobs/scheduler/contract.ts";
export { NonRetryableError } from "../jobs/scheduler/failures.ts";
export { createScheduler } from "./create-scheduler.ts";
export { dueTick } from "./due-tick.ts";
export type { SchedulerJob, SchedulerJobDefaults, SchedulerOptions } from "./options.ts";

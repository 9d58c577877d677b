export type { Recipient } from "./alarms.ts";
export { GuardedSchedule } from "./guarded-schedule.ts";
export { LeaseTable, type LeaseTableProps } from "./lease-table.ts";
export type { GuardedScheduleProps } from "./props.ts";
export type { AnyTable } from "./table-access.ts";

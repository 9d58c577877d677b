import type { ScheduleText, StoredSchedule } from "../options/schedule.ts";
import { remembering } from "./remembering.ts";

/** How many different schedules a process remembers anything of. */
export const MAX_SCHEDULES = 1000;

/** Callers share what it gives, so they must not change it. */
export const schedulesOf = /* @__PURE__ */ remembering(MAX_SCHEDULES, (text: ScheduleText): StoredSchedule[] =>
  JSON.parse(text),
);

import { parseScheduleShape, type StoredSchedule } from "../../options/schedule.ts";
import { parseTick } from "../../options/tick.ts";

const fieldsOf: (value: unknown) => Record<string, unknown> = Object;

export function tickOf(event: unknown): number | undefined {
  const { scheduledTime, time, source, "detail-type": detailType } = fieldsOf(event);
  if (scheduledTime !== undefined) return parseTick(scheduledTime, "event.scheduledTime");
  // Every EventBridge event has a `time`. Two orders placed in one minute are not one tick.
  const isScheduled = detailType === "Scheduled Event" && (source === "aws.events" || source === "aws.scheduler");
  return isScheduled && time !== undefined ? parseTick(time, "event.time") : undefined;
}

/** Custom input may have a `schedule` that means something else, so only one in EventBridge's dialect counts. */
export function scheduleOf(event: unknown): StoredSchedule | undefined {
  const { schedule } = fieldsOf(event);
  return fieldsOf(schedule).dialect === "eventbridge" ? parseScheduleShape(schedule, "event.schedule") : undefined;
}

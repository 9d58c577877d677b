// Spans are stored as short lists, so that a healthy job's row fits in the 1 KB that DynamoDB bills as one write.

import { SECOND } from "../../options/duration.ts";
import type { ScheduleText, StoredSchedule } from "../../options/schedule.ts";
import { schedulesOf } from "../../schedules/text.ts";
import { isTime } from "../../store/format.ts";
import type { Span } from "../spans.ts";
import type { ClosedSpan, DueSpan, Verdict } from "../state.ts";
import { withoutDefaults } from "./shape.ts";

/**
 * The gap counts from the end of the span before, or from the epoch. `kind` is a place in `KINDS`, and
 * `schedule` one in the list of schedules, or -1 for none.
 */
export type StoredSpan = [gapSeconds: number, lengthSeconds?: number, kind?: number, schedule?: number, more?: More];

/** A skip's `reason` is left out if it is that of the skip before. */
type More = Pick<ClosedSpan, "checkpoint" | "hasDied" | "reason">;

// Rows name these by their place, so a new one goes last, and needs a new format.
export const CLOSED_KINDS: Verdict[] = [
  { outcome: "succeeded" },
  { outcome: "skipped", cause: "running" },
  { outcome: "skipped", cause: "replaced" },
  { outcome: "missed", cause: "replaced" },
  { outcome: "failed", cause: "replaced" },
  { outcome: "failed", cause: "exhausted" },
  { outcome: "failed" },
  { outcome: "lost", cause: "exhausted" },
  { outcome: "lost", cause: "too-old" },
  { outcome: "lost" },
  { outcome: "resolved" },
  { outcome: "skipped", cause: "paused" },
  { outcome: "skipped", cause: "too-old" },
  { outcome: "skipped", cause: "moved" },
  { outcome: "skipped" },
  { outcome: "succeeded", cause: "test" },
  { outcome: "skipped", cause: "unguarded" },
  { outcome: "skipped", cause: "by-job" },
  { outcome: "cancelled" },
];

export const DUE_KINDS: Pick<DueSpan, "role">[] = [{ role: "in-order" }, { role: "requested" }, { role: "repeat" }];

const SPAN_DEFAULTS = [NaN, 0, 0, 0];

type Kind = Partial<Verdict & Pick<DueSpan, "role">>;

/** Adds each schedule that a span names to `schedules`. So a row keeps no other. */
export function encodeSpans(spans: (Span & Kind & More)[], kinds: Kind[], schedules: ScheduleText[]): StoredSpan[] {
  let lastEnd = 0;
  let lastReason: string | undefined;
  return spans.map((span) => {
    const { from, to, schedule, outcome, cause, role, checkpoint, hasDied } = span;
    if (schedule !== undefined && !schedules.includes(schedule)) schedules.push(schedule);
    const stored: StoredSpan = [
      (from - lastEnd) / SECOND,
      (to - from) / SECOND,
      kinds.findIndex((kind) => kind.outcome === outcome && kind.cause === cause && kind.role === role),
      from === to ? 0 : schedules.indexOf(schedule ?? ""),
    ];
    const reason = span.reason === lastReason ? undefined : span.reason;
    lastEnd = to;
    lastReason = reason ?? lastReason;
    if (checkpoint || hasDied || reason) stored.push({ checkpoint, hasDied, reason });
    return withoutDefaults(stored, SPAN_DEFAULTS);
  });
}

/** Throws for a list that is not ours. */
export function decodeSpans<K extends Kind>(stored: StoredSpan[], kinds: K[], schedules: ScheduleText[]): (Span & K)[] {
  let to = 0;
  let reason: string | undefined;
  return stored.map(([gapSeconds, lengthSeconds = 0, place = 0, schedule = 0, more]) => {
    const from = to + Math.round(gapSeconds * SECOND);
    to = from + Math.round(lengthSeconds * SECOND);
    const kind = kinds[place];
    if (!kind || typeof gapSeconds !== "number" || !isTime(from) || !isTime(to) || to < from) throw new RangeError();
    const span = { from, to, schedule: from < to ? schedules[schedule] : undefined, ...kind, ...more };
    if (kind.cause !== "by-job") return span;
    if (typeof more?.reason === "string") reason = more.reason;
    return { ...span, reason };
  });
}

export const encodeSchedules = (texts: ScheduleText[]): (StoredSchedule[] | null)[] => texts.map(schedulesOf);

export const decodeSchedules = (stored: (StoredSchedule[] | null)[]): ScheduleText[] =>
  stored.map((each) => JSON.stringify(each));

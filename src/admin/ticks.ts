// Walks back over every tick of a job: those of its schedule, and any other that has had a run.

import { isKnown } from "../jobs/changes/change.ts";
import { anyJobFormat } from "../jobs/formats/any.ts";
import { type Ledger, openTicks } from "../jobs/ledger.ts";
import { covers } from "../jobs/ranges.ts";
import { impliedSuccesses } from "../jobs/scheduler/known.ts";
import { parseDuration } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import type { Parser } from "../options/parse-options.ts";
import { toIso } from "../options/tick.ts";
import { timetableFor } from "./cadence.ts";
import { foresee } from "./foresee.ts";
import { openHistory } from "./history.ts";
import { type AdminSettings, type NamedRow, readRow } from "./listing.ts";
import { parseTime } from "./span.ts";
import { type TickStatus, tickStatus } from "./tick-status.ts";

/** Gives the time from the store's own. */
export type Since = (now: number) => number;

const AGE = /^\s*(p|[\d.]+\s*[a-z]+\s*($|\d+\s*[a-z]))/i;

/** Takes a time, or an age such as "3d". */
export const parseSince: Parser<Since> = (value, option) => {
  if (typeof value === "string" && AGE.test(value) && !value.includes(":")) {
    const ageMs = parseDuration(value, option);
    return (now) => now - ageMs;
  }
  if (typeof value === "string" && !/\d{4}/.test(value)) {
    throw invalid(option, value, 'an age such as "3d", or a time with a zone such as "2026-01-01T00:00:00Z"');
  }
  const time = parseTime(value, option);
  return () => time;
};

/** The ticks that the row names, whether or not the schedule has them. */
function namedTicks(ledger: Ledger): number[] {
  const { lease, settled } = ledger;
  const alone = settled.filter(({ from, to, fate }) => from === to && (fate === "lost" || fate === "failed"));
  const running = lease ? [lease.tick ?? lease.startedAt] : [];
  return [...openTicks(ledger), ...running, ...alone.map(({ to }) => to)];
}

/** From when the row alone tells of the scheduled ticks. */
function rowReach(ledger: Ledger): number {
  const froms = ledger.settled.filter(({ cause, from }) => cause !== "new-job" && from > 0).map(({ from }) => from);
  const beforeJob = ledger.settled.findLast(({ cause }) => cause === "new-job")?.to ?? -Infinity;
  const implied = ledger.scheduler ? Math.max(impliedSuccesses(ledger).from, beforeJob + 1) : Infinity;
  // A job whose first range is resolved has no other mark of when it began.
  return Math.min(implied > 0 ? implied : Infinity, ...froms);
}

/** With no `since`, it ends where nothing more is known. */
export async function* readTicks(
  settings: AdminSettings,
  job: Omit<NamedRow, "state">,
  { since, until = Infinity }: { since?: Since | undefined; until?: number | undefined },
): AsyncGenerator<TickStatus> {
  const { row, time } = await readRow(settings, job.rowKey);
  const ledger = foresee(anyJobFormat.decode(row?.state, job.rowKey), time);
  if (!isKnown(ledger)) return;
  const history = openHistory(settings, job, ledger);
  // The runs of a job that is called with no tick do not stand for the ticks of its schedule.
  const timetable = ledger.watermark && timetableFor(ledger);
  const named = namedTicks(ledger);
  const reach = rowReach(ledger);
  const oldest = since?.(time.earliest) ?? -Infinity;
  if (oldest > time.latest) {
    throw new ConfigError(`${toIso(oldest)} is in the future. The store's time is ${toIso(time.earliest)}.`);
  }
  if (until < oldest) {
    throw new ConfigError(`The range is backwards. Did you mean since ${toIso(until)} until ${toIso(oldest)}?`);
  }

  async function scheduledBefore(before: number): Promise<number> {
    const tick = timetable?.latest(Math.min(before - 1, time.earliest)) ?? -Infinity;
    await history.readBackTo(Math.max(tick, oldest));
    if (since) return tick;
    if (tick < Math.min(reach, history.oldest())) return -Infinity;
    const beforeJob = ledger.settled.find((range) => range.cause === "new-job" && covers(range, tick));
    return beforeJob ? scheduledBefore(beforeJob.from) : tick;
  }

  for (let before = until + 1; ; ) {
    const scheduled = await scheduledBefore(before);
    const tick = Math.max(scheduled, history.ranBefore(before) ?? -Infinity, ...named.filter((each) => each < before));
    if (tick === -Infinity || tick < oldest) return;
    yield tickStatus(ledger, tick, { entry: history.entryOf(tick), range: history.rangeOf(tick) }, time);
    before = tick;
  }
}

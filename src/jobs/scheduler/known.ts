// What a scheduler's ledger knows of any one tick.

import type { Timetable } from "../../options/schedule.ts";
import { findOpen, type Ledger } from "../ledger.ts";
import { covers, type Fate, type Span } from "../ranges.ts";

/** The ticks of the present schedule that have succeeded, unless they are open or settled otherwise. */
export function impliedSuccesses({ scheduler, watermark, scheduledSince = 0 }: Ledger): Span {
  const from = Math.max((scheduler?.knownSince ?? -1) + 1, scheduledSince);
  return { from, to: scheduler ? (watermark?.tick ?? -Infinity) : -Infinity };
}

/**
 * - `open`: it has started, or is about to.
 * - `owed`: it lies above the watermark, and nothing has been decided for it.
 * - `forgotten`: it may have succeeded.
 */
export type Standing = Fate | "open" | "owed" | "forgotten";

/** The watermark and the inside of a range speak only for the ticks of the schedule, and not for an extra run's. */
export function standingOf(ledger: Ledger, tick: number, timetable: Timetable | undefined): Standing {
  if (findOpen(ledger, tick)) return "open";
  const isScheduled = !timetable || timetable.latest(tick) === tick;
  const { fate } =
    ledger.settled.find((range) => (isScheduled ? covers(range, tick) : range.from === tick || range.to === tick)) ??
    {};
  if (fate === "requested" || fate === "resolved" || fate === "succeeded") return fate;
  if (ledger.runs.find((run) => run.tick === tick)?.result === "succeeded") return "succeeded";
  const isKnown = tick > (ledger.scheduler?.knownSince ?? -Infinity);
  if (fate && isKnown) return fate;
  if (!isScheduled) return "forgotten";
  const { from, to } = impliedSuccesses(ledger);
  if (tick > to) return "owed";
  return tick >= from ? "succeeded" : "forgotten";
}

/** `checkpoint-dropped`: it did not succeed, and a rerun may repeat the part of its work that it did. */
export type RerunStanding = Standing | "checkpoint-dropped";

export function rerunStandingOf(ledger: Ledger, tick: number, timetable: Timetable): RerunStanding {
  const standing = standingOf(ledger, tick, timetable);
  if (standing !== "lost" && standing !== "failed") return standing;
  const { keptCheckpoints = [], droppedCheckpoint = -Infinity } = ledger.scheduler ?? {};
  const isKept = keptCheckpoints.some((kept) => kept.tick === tick);
  return tick <= droppedCheckpoint && !isKept ? "checkpoint-dropped" : standing;
}

// Format 2 is the ledger as it stands, once it has forgotten what it has no room for.

import {
  defaultMaxAge,
  hasCommitted,
  type Lease,
  type Ledger,
  type OpenTick,
  type PastRun,
  type SchedulerState,
} from "../ledger.ts";
import { forget } from "../scheduler/forget.ts";
import { unlessEmpty } from "./format-1.ts";
import type { Format2 } from "./format-2-shape.ts";
import { decodeNotes, withNotes } from "./notes.ts";
import { decodeRanges, encodeRanges } from "./ranges.ts";
import { decodeRunsApart, encodeRunsApart } from "./runs.ts";

/** A tick in its first run is not stored, since the lease says all of it. */
const firstRunOf = (lease: Lease | undefined): OpenTick | undefined => lease && { tick: lease.tick, attempts: 1 };

/** The latest success is stored only where the runs do not show it. */
function lastSucceededIn(runs: PastRun[], watermark: number): number | undefined {
  const ticks = runs.flatMap(({ tick = Infinity, result }) =>
    result === "succeeded" && tick <= watermark ? [tick] : [],
  );
  return ticks.length > 0 ? Math.max(...ticks) : undefined;
}

export function decodeFormat2(stored: Format2): Ledger {
  const { tickguard, fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, ...ofScheduler } = stored;
  const {
    missedTicks = "latest",
    jitterMs = 0,
    graceMs,
    maxAgeMs = defaultMaxAge(missedTicks),
    knownSince,
    keptCheckpoints = [],
    droppedCheckpoint,
    requests = [],
    ...ofTicks
  } = ofScheduler;
  const { schedules, scheduledSince, earlierSchedules = [], ...ofRuns } = ofTicks;
  const { watermark, succeeded, open = [], settled, runs, trouble, errors, history, alerts, ...unknown } = ofRuns;
  const pastRuns = decodeRunsApart(runs);
  const running = hasCommitted({ lease, runs: pastRuns }) ? undefined : firstRunOf(lease);
  const isImplied = running && !open.some(({ tick }) => tick === running.tick);
  return {
    ...{ fence, lease, holdUntil, idleUntil, pausedAt, resumedAt },
    ...{ schedules, scheduledSince, earlierSchedules },
    scheduler: { missedTicks, jitterMs, graceMs, maxAgeMs, knownSince, keptCheckpoints, droppedCheckpoint, requests },
    watermark: { tick: watermark },
    lastSucceeded: succeeded ?? lastSucceededIn(pastRuns, watermark),
    open: isImplied ? [...open, running] : open,
    settled: decodeRanges(settled),
    ...decodeNotes(stored, pastRuns),
    unknown,
  };
}

/** What is false or zero is left out. */
const encodeOpen = ({ isBetweenLegs, forgiven, ...open }: OpenTick): OpenTick => ({
  ...open,
  isBetweenLegs: isBetweenLegs || undefined,
  forgiven: forgiven || undefined,
});

export function encodeFormat2(ledger: Ledger, scheduler: SchedulerState): Format2 {
  const { fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, schedules, scheduledSince } = ledger;
  const { missedTicks, jitterMs, graceMs, maxAgeMs } = scheduler;
  const { settled, knownSince, keptCheckpoints, droppedCheckpoint, requests } = forget(ledger, scheduler);
  const watermark = ledger.watermark?.tick ?? 0;
  const implied = JSON.stringify(firstRunOf(lease));
  const stored: Format2 = {
    tickguard: 2,
    ...ledger.unknown,
    ...{ fence, lease, holdUntil, idleUntil, pausedAt, resumedAt },
    missedTicks: missedTicks === "latest" ? undefined : missedTicks,
    jitterMs: jitterMs || undefined,
    graceMs,
    maxAgeMs: maxAgeMs === defaultMaxAge(missedTicks) ? undefined : maxAgeMs,
    ...{ schedules, scheduledSince, earlierSchedules: unlessEmpty(ledger.earlierSchedules) },
    watermark,
    knownSince,
    succeeded: ledger.lastSucceeded === lastSucceededIn(ledger.runs, watermark) ? undefined : ledger.lastSucceeded,
    open: unlessEmpty(ledger.open.map(encodeOpen).filter((open) => JSON.stringify(open) !== implied)),
    settled: encodeRanges(settled),
    keptCheckpoints: unlessEmpty(keptCheckpoints),
    droppedCheckpoint,
    requests: unlessEmpty(requests),
    runs: encodeRunsApart(ledger.runs),
  };
  return withNotes(stored, ledger);
}

// Format 1 has no list of open ticks. They are worked out from its fields, and written back to them.

import type { StoredSchedule } from "../../options/schedule.ts";
import {
  fateOf,
  findOpen,
  hasCommitted,
  type Ledger,
  MAX_RANGES,
  type OpenTick,
  type PastRun,
  usedAttempts,
} from "../ledger.ts";
import { stillPartlyCommitted } from "../partly-committed.ts";
import { type Fate, forgetOldest, inOrder, join, only, type Range, uncovered } from "../ranges.ts";
import { hasGoneWrong, hasLostTicks } from "../trouble.ts";
import type { Format1, StoredSpan } from "./format-1-shape.ts";
import { decodeNotes, withNotes } from "./notes.ts";
import { decodeRun, encodeRun } from "./runs.ts";

/** The attempts of a watermark that was given up or resolved, so that an older version does not run it either. */
const NO_ATTEMPTS_LEFT = 1_000_000;

const latestAttempt = ({ lease, runs }: Pick<Ledger, "lease" | "runs">, tick: number | undefined) =>
  [lease, ...runs].find((run) => run && run.tick === tick)?.attempt;

function decodeSettled({ succeeded, lost = [], resolved = [] }: Format1, runs: PastRun[]): Range[] {
  const proven = new Set([succeeded, ...runs.map(({ result, tick }) => (result === "succeeded" ? tick : undefined))]);
  const successes = [...proven].flatMap((tick): Range[] =>
    tick === undefined ? [] : [{ ...only(tick), fate: "succeeded" }],
  );
  const others = (spans: StoredSpan[], fate: Fate): Range[] =>
    spans.flatMap(([from, to]) => uncovered({ from, to, fate }, successes));
  return inOrder([...successes, ...others(lost, "lost"), ...others(resolved, "resolved")]);
}

function decodeOpen({ watermark, progress, reopened = [] }: Format1, ledger: Ledger): OpenTick[] {
  const { lease, runs } = ledger;
  const last = lease ?? runs[0];
  const testEvents = runs.map(({ tick }) => tick).filter((tick = -Infinity) => tick > (watermark?.tick ?? -Infinity));
  const started = [watermark?.tick, ...testEvents].filter((tick) => tick !== undefined && !fateOf(ledger, tick));
  const inHand = last && (lease || progress) && !hasCommitted(ledger) ? [last.tick] : [];

  return [...new Set([...reopened, ...started, ...inHand])].map((tick) => {
    const open = { tick, isReopened: tick !== undefined && reopened.includes(tick) };
    const isCounted = watermark && tick === watermark.tick && watermark.attempts !== NO_ATTEMPTS_LEFT;
    const attempts = isCounted ? watermark.attempts : (latestAttempt(ledger, tick) ?? 0);
    if (!progress || !last || tick !== last.tick) return { ...open, attempts };
    const isBetweenLegs = !lease && runs[0]?.result === "continued";
    return {
      ...open,
      attempts: last.attempt,
      chargedAttempts: attempts > last.attempt ? attempts : undefined,
      checkpoint: { value: progress.checkpoint, legs: progress.legs },
      isBetweenLegs,
      notBefore: isBetweenLegs ? progress.notBefore : undefined,
    };
  });
}

function decodeSchedules({ schedule, moreSchedules }: Format1): StoredSchedule[] {
  if (schedule === undefined) return [];
  const isCurrent = moreSchedules && JSON.stringify(moreSchedules.first) === JSON.stringify(schedule);
  return isCurrent ? [schedule, ...moreSchedules.others] : [schedule];
}

/** The first release carries the trouble along, while its own runs may have ended it or failed in another way. */
function currentTrouble(ledger: Ledger): Ledger["trouble"] {
  const { trouble, runs } = ledger;
  if (!trouble) return undefined;
  const at = runs.findIndex(({ token }) => token === trouble.token);
  const later = at < 0 ? runs : runs.slice(0, at);
  const isOver = at < 0 || later.some(({ result }) => result === "succeeded");
  if (isOver && !hasLostTicks(ledger)) return undefined;
  return later.some(hasGoneWrong) ? { ...trouble, error: undefined } : trouble;
}

export function decodeFormat1(stored: Format1): Ledger {
  const { fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, failedRequest, scheduledSince, ...coded } = stored;
  const { tickguard, watermark, succeeded, progress, reopened, lost, resolved, runs: storedRuns, ...rest } = coded;
  const { schedule, moreSchedules, earlierSchedules = [], partlyCommitted, ...ofNotes } = rest;
  const { trouble, errors, history, alerts, ...unknown } = ofNotes;
  const notes = decodeNotes(stored, storedRuns.map(decodeRun));
  const { runs } = notes;
  const ledger: Ledger = {
    ...{ fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, failedRequest, scheduledSince },
    watermark: watermark && { tick: watermark.tick, cron: watermark.cron },
    open: [],
    settled: decodeSettled(stored, runs),
    lastSucceeded: succeeded,
    partlyCommitted,
    schedules: decodeSchedules(stored),
    earlierSchedules,
    ...notes,
    unknown,
  };
  return { ...ledger, open: decodeOpen(stored, ledger), trouble: currentTrouble(ledger) };
}

function watermarkAttempts(ledger: Ledger, tick: number): number {
  const open = findOpen(ledger, tick);
  if (open) return usedAttempts(open);
  return fateOf(ledger, tick) === "succeeded" ? (latestAttempt(ledger, tick) ?? 1) : NO_ATTEMPTS_LEFT;
}

/** Successes are not stored as ranges, so a resolved range that only they divide is stored whole. */
function storedRanges({ settled }: Ledger): Range[] {
  const successes = settled.filter(({ fate }) => fate === "succeeded");
  const onlySuccessesBetween = (earlier: Range, later: Range): boolean =>
    earlier.fate === "resolved" && uncovered({ from: earlier.to + 1, to: later.from - 1 }, successes).length === 0;
  const others = settled.filter(({ fate }) => fate === "lost" || fate === "resolved");
  return forgetOldest(join(others, onlySuccessesBetween), MAX_RANGES).kept;
}

export const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

export function encodeFormat1(ledger: Ledger): Format1 {
  const { fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, failedRequest, scheduledSince } = ledger;
  const { watermark, open, schedules } = ledger;
  const { checkpoint, notBefore } = open.find((each) => each.checkpoint) ?? {};
  const ranges = storedRanges(ledger);
  const spans = (wanted: Fate) =>
    unlessEmpty(ranges.filter(({ fate }) => fate === wanted).map(({ from, to }): StoredSpan => [from, to]));
  const [schedule, ...others] = schedules;
  const stored: Format1 = {
    tickguard: 1,
    ...ledger.unknown,
    ...{ fence, lease, holdUntil, idleUntil, pausedAt, resumedAt, failedRequest, scheduledSince },
    watermark: watermark && { ...watermark, attempts: watermarkAttempts(ledger, watermark.tick) },
    succeeded: ledger.lastSucceeded,
    progress: checkpoint && { checkpoint: checkpoint.value, legs: checkpoint.legs, notBefore },
    reopened: unlessEmpty(open.flatMap(({ tick, isReopened }) => (isReopened && tick !== undefined ? [tick] : []))),
    lost: spans("lost"),
    resolved: spans("resolved"),
    partlyCommitted: unlessEmpty(stillPartlyCommitted(ledger)),
    schedule,
    moreSchedules: schedule && others.length > 0 ? { first: schedule, others } : undefined,
    earlierSchedules: unlessEmpty(ledger.earlierSchedules),
    runs: ledger.runs.map(encodeRun),
  };
  return withNotes(stored, ledger);
}

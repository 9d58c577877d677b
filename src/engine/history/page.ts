// A job's history is a ring of pages, each a row of its own that expires. No planner reads it.

import type { ScheduleText, StoredSchedule } from "../../options/schedule.ts";
import type { Format } from "../../store/format.ts";
import { isCount, isTime } from "../../store/format.ts";
import { rowKey } from "../../store/keys.ts";
import { endOf } from "../facts.ts";
import { fields, isErrorText, isFence, isText, listOf, optional, tupleOf } from "../formats/shape.ts";
import type { StoredSpan } from "../formats/stored-spans.ts";
import { CLOSED_KINDS, decodeSchedules, decodeSpans, encodeSchedules, encodeSpans } from "../formats/stored-spans.ts";
import type { Range } from "../spans.ts";
import type { ClosedSpan, ErrorText, HistoryMark, JobState, PastRun, RunResult } from "../state.ts";

/** The latest attempt at a tick, over all of its legs, with the tick's latest error. A tickless run stands under its start. */
export interface Entry extends Pick<PastRun, "result" | "attempt" | "startedAt" | "durationMs" | "error"> {
  tick: number;
}

export interface HistoryPage {
  /** Tells it from a page of an earlier lap of the ring, or of an earlier job of this name. */
  id: string;
  /** That of the run that wrote it last. A run with a lower one has older news. */
  fence: number;
  /** Earlier pages have no tick after this. */
  after: number;
  /** Those that the row has dropped. They outrank what earlier pages say of their ticks. */
  spans: ClosedSpan[];
  /** What earlier pages say of the ticks in here may be out of date. */
  forgotten?: Range | undefined;
  /** Newest first. */
  entries: Entry[];
}

type StoredEntry = [
  tick: number,
  result: RunResult | 1,
  attempt: number,
  lateMs: number,
  durationMs: number,
  error?: number,
];

/** Pages of format 2 have these too. */
export interface StoredEntries {
  id: string;
  entries: StoredEntry[];
  /** An entry names its error by its place here. */
  errors: ErrorText[];
}

interface StoredPage extends StoredEntries, Pick<HistoryPage, "fence" | "after" | "forgotten"> {
  tickguard: 3;
  schedules: (StoredSchedule[] | null)[];
  spans: StoredSpan[];
}

/** At 96 ticks each, they hold 34 days of a job that runs every minute. */
export const MAX_PAGES = 512;
// Past this, the oldest entries of a page go without theirs.
const MAX_ERRORS = 24;

export const BLANK_PAGE: HistoryPage = { id: "", fence: 0, after: 0, spans: [], entries: [] };

export const pageId = ({ began }: HistoryMark, page: number): string => `${began}/${page}`;

export const pageKey = (namespace: string, job: { name: string; key?: string | undefined }, page: number): string =>
  `${rowKey(namespace, "history", job.name, job.key)}/${page % MAX_PAGES}`;

export const entriesOf = ({ runs }: JobState): Entry[] =>
  runs.map(({ token, ...run }) => ({ ...run, tick: run.tick ?? run.startedAt }));

/** `runs` are those of one tick. An entry may stand for several legs already, so the one that ended last is the latest. */
function joinRuns(runs: [Entry, ...Entry[]]): Entry {
  if (runs.length === 1) return runs[0];
  const [latest, ...earlier] = runs.sort((one, other) => endOf(other) - endOf(one));
  let { startedAt } = latest;
  for (const run of earlier) {
    const isSame = run.result === latest.result && endOf(run) === endOf(latest);
    if (run.attempt !== latest.attempt || !(isSame || run.result === "continued")) break;
    startedAt = Math.min(startedAt, run.startedAt);
  }
  return { ...latest, startedAt, durationMs: endOf(latest) - startedAt, error: runs.find(({ error }) => error)?.error };
}

/** Both lists are newest first, and so is the result, which has one entry a tick. */
export function mergeEntries(newer: Entry[], older: Entry[]): Entry[] {
  const byTick = new Map<number, [Entry, ...Entry[]]>();
  for (const entry of [...newer, ...older]) {
    const runs = byTick.get(entry.tick);
    if (runs) runs.push(entry);
    else byTick.set(entry.tick, [entry]);
  }
  return [...byTick.values()].map(joinRuns);
}

export const hasEntries = fields({
  id: isText,
  entries: listOf(tupleOf(isTime, (result) => result === 1 || isText(result), isCount, Number.isFinite, isTime)),
  errors: listOf(isErrorText),
});

const isPage = fields({ fence: isFence, after: isTime, forgotten: optional(fields({ from: isTime, to: isTime })) });

export const decodeEntries = ({ entries, errors }: StoredEntries): Entry[] =>
  entries.map(([tick, stored, attempt, lateMs, durationMs, error = -1]) => {
    const result = stored === 1 ? "succeeded" : stored;
    return { tick, result, attempt, startedAt: tick + lateMs, durationMs, error: errors[error] };
  });

/** A page that cannot be read is blank. */
function decodePage(text = ""): HistoryPage {
  try {
    const stored: StoredPage = JSON.parse(text);
    if (!hasEntries(stored) || !isPage(stored)) return BLANK_PAGE;
    const { id, fence, after, forgotten } = stored;
    const spans = decodeSpans(stored.spans, CLOSED_KINDS, decodeSchedules(stored.schedules));
    return { id, fence, after, spans, forgotten, entries: decodeEntries(stored) };
  } catch {
    return BLANK_PAGE;
  }
}

function encodePage({ id, fence, after, spans, forgotten, entries }: HistoryPage): string {
  const errors: ErrorText[] = [];
  function placeOf(error: ErrorText | undefined): [number] | [] {
    if (!error) return [];
    const known = errors.findIndex(({ name, message }) => name === error.name && message === error.message);
    if (known >= 0) return [known];
    return errors.length < MAX_ERRORS ? [errors.push(error) - 1] : [];
  }
  const texts: ScheduleText[] = [];
  return JSON.stringify({
    tickguard: 3,
    ...{ id, fence, after, forgotten },
    spans: encodeSpans(spans, CLOSED_KINDS, texts),
    schedules: encodeSchedules(texts),
    entries: entries.map(({ tick, result, attempt, startedAt, durationMs, error }): StoredEntry => {
      return [tick, result === "succeeded" ? 1 : result, attempt, startedAt - tick, durationMs, ...placeOf(error)];
    }),
    errors,
  } satisfies StoredPage);
}

export const pageFormat: Format<HistoryPage> = { decode: decodePage, encode: encodePage, neededUntil: () => -Infinity };

// Reads the pages of a job's history, newest first and only as far back as they are needed.

import { MAX_AHEAD_MS } from "../engine/facts.ts";
import { MAX_PAGES, pageFormat, pageId } from "../engine/history/page.ts";
import type { JobState } from "../engine/state.ts";
import { migrateOldPage } from "./old-pages.ts";
import type { Known, PastPage } from "./record.ts";
import { wholeAfter } from "./record.ts";

/** Gives the text of the job's page with this number. */
export type ReadPageText = (page: number) => Promise<string | undefined>;

// Format 2 went on to the next page whether or not it had written the last.
const MAX_MISSING = 2;

const MAX_READ_TOGETHER = 16;

/** The further back a reader has come, the more it reads at once. So it reads at most half as many again as it needs. */
function nextToRead(newest: number, number: number): number[] {
  const count = Math.min(Math.max(1, Math.floor((newest - number) / 2)), MAX_READ_TOGETHER, number + 1);
  return Array.from({ length: count }, (_, at) => number - at);
}

export async function* pagesOf(state: JobState, readText: ReadPageText): AsyncGenerator<PastPage & { number: number }> {
  const { history: mark } = state;
  if (!mark) return;
  let missing = 0;
  let texts: (string | undefined)[] = [];
  for (let number = mark.page; number >= 0 && number > mark.page - MAX_PAGES && missing <= MAX_MISSING; number--) {
    if (texts.length === 0) texts = await Promise.all(nextToRead(mark.page, number).map((page) => readText(page)));
    const text = texts.shift() ?? "";
    const id = pageId(mark, number);
    const current = pageFormat.decode(text, id);
    const page = current.id === id ? current : migrateOldPage(text, id, state);
    // The newest page may not be written yet. Any other that is gone may have had newer news than those before it.
    if (page === current && missing > 0) return;
    if (page) yield { ...page, number };
    missing = page || number === mark.page ? 0 : missing + 1;
  }
}

export interface History extends Known {
  /** No page that is still unread bears on a tick after this. */
  readAfter(): number;
  /** Reads one more page. */
  readOn(): Promise<void>;
}

/** With `withRuns`, it also reads on for the runs of ticks whose outcome it knows. */
export function openHistory(state: JobState, readText: ReadPageText, { withRuns = false } = {}): History {
  const unread = pagesOf(state, readText);
  const pages: PastPage[] = [];
  let isAllRead = state.history === undefined;
  // The start of the oldest run that has been read, before and after the last page.
  let earlierReach = Infinity;
  let reach = state.runs.at(-1)?.startedAt ?? Infinity;
  return {
    state,
    pages,
    readAfter() {
      if (isAllRead) return -Infinity;
      // A run is in two neighbours, of which only the older may have its error. So runs are read one page ahead.
      const forRuns = withRuns ? earlierReach + MAX_AHEAD_MS : -Infinity;
      // An old page tells how far back it goes only by its runs.
      const isOld = pages.length > 0 && pages.at(-1)?.after === undefined;
      return Math.max(forRuns, isOld ? reach + MAX_AHEAD_MS : wholeAfter({ state, pages }));
    },
    async readOn() {
      const page: PastPage | undefined = (await unread.next()).value;
      if (page) pages.push(page);
      else isAllRead = true;
      earlierReach = reach;
      reach = Math.min(reach, ...(page?.entries ?? []).map(({ startedAt }) => startedAt));
    },
  };
}

export async function readBackTo(history: History, tick: number): Promise<History> {
  while (history.readAfter() >= tick) await history.readOn();
  return history;
}

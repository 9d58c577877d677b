// What an operator sees of a job's fan-outs.

import { anyJobFormat } from "../engine/formats/any.ts";
import type { ErrorText, JobState } from "../engine/state.ts";
import { asFanOut, doneOf, type FanOutCheckpoint, failedOf } from "../fan-out/checkpoint.ts";
import { pageReader } from "../fan-out/pages.ts";
import { limitFor } from "../keys/rows.ts";
import { ConfigError } from "../options/errors.ts";
import { toIso } from "../options/tick.ts";
import { subjectOf } from "../options/words.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import { findRow, readJobRow } from "./job-row.ts";
import type { AdminSettings } from "./listing.ts";
import type { Located } from "./options.ts";
import { readTicks } from "./ticks.ts";

export interface FanOutStatus {
  tick: Date;
  /** How many ids have succeeded, as of the last batch. */
  done: number;
  /** How many have failed and not succeeded since. */
  failed: number;
  /** Every id has been tried, so `done` and `failed` add up to all of them. */
  isScanned: boolean;
  /** Up to 20 of those that failed. `admin.failedIds` gives all. */
  failedIds: string[];
  /** What they threw, if no more than ten have failed. Long errors leave room for fewer. */
  errors?: { id: string; error: ErrorText }[] | undefined;
}

interface FailedIds {
  ids: string[];
  /** The names of the pages at which the rest start. */
  pages: string[];
}

const SHOWN_IDS = 20;
// Well within a Worker's limit on subrequests.
const PAGES_AT_ONCE = 20;

/** Of the active ticks, and of those that are closed and may be rerun. Oldest first. */
function fanOutsOf({ active, past }: JobState): { tick: number; checkpoint: FanOutCheckpoint }[] {
  const saved = [
    ...past.map(({ to, checkpoint }) => ({ tick: to, value: Object(checkpoint).value })),
    ...active.map(({ tick, checkpoint }) => ({ tick, value: checkpoint?.value })),
  ];
  const found = saved.flatMap(({ tick, value }) => {
    const checkpoint = asFanOut(value);
    return checkpoint && tick !== undefined ? [{ tick, checkpoint }] : [];
  });
  return found.sort((one, other) => one.tick - other.tick);
}

export function showFanOuts(state: JobState): FanOutStatus[] | undefined {
  const shown = fanOutsOf(state).map(({ tick, checkpoint }) => {
    const lists = failedOf(checkpoint);
    return {
      tick: new Date(tick),
      done: doneOf(checkpoint),
      failed: lists.reduce((sum, { count }) => sum + count, 0),
      isScanned: checkpoint.isScanned,
      failedIds: lists.flatMap(({ ids }) => ids.map(String)).slice(0, SHOWN_IDS),
      errors: checkpoint.errors?.map(([id, error]) => ({ id: String(id), error })),
    };
  });
  return shown.length > 0 ? shown : undefined;
}

/** An empty list would say that none failed, which the row cannot tell. */
function noFanOut(job: Located, tick: number, others: { tick: number }[]): ConfigError {
  const known = others.map((each) => toIso(each.tick)).join(", ");
  const advice = known ? `It has one for ${known}.` : "To see what became of it, list the job's ticks.";
  return new ConfigError(`The job ${subjectOf(job)} has no unfinished fan-out for tick ${toIso(tick)}. ${advice}`);
}

async function hasSucceeded(settings: AdminSettings, job: Located, tick: number): Promise<boolean> {
  for await (const { status } of readTicks(settings, job, { since: () => tick, until: tick })) {
    if (status === "succeeded") return true;
  }
  return false;
}

async function firstFailedIds(settings: AdminSettings, job: Located, tick: number): Promise<FailedIds> {
  const { row } = await readJobRow(settings, await findRow(settings, job));
  const all = fanOutsOf(anyJobFormat.decode(row?.state, job.rowKey));
  const found = all.find((each) => each.tick === tick);
  if (!found && !(await hasSucceeded(settings, job, tick))) throw noFanOut(job, tick, all);
  const lists = found ? failedOf(found.checkpoint) : [];
  return { ids: lists.flatMap(({ ids }) => ids.map(String)), pages: lists.flatMap(({ page }) => page ?? []) };
}

/**
 * Some of a tick's failed ids: the first, or those in the `pages` that an earlier call left. Pages never
 * change, so together they are the ids of one moment, though a run may go on meanwhile.
 */
export async function someFailedIds(
  settings: AdminSettings,
  job: Located,
  tick: number,
  from?: string[],
): Promise<FailedIds> {
  const { store, namespace = DEFAULT_NAMESPACE } = settings;
  const read = pageReader({ store, namespace, limit: () => limitFor(settings) }, job.name);
  if (!from) return firstFailedIds(settings, job, tick);
  const ids: string[] = [];
  const pages = [...from];
  for (let reads = 0; reads < PAGES_AT_ONCE; reads++) {
    const name = pages.shift();
    if (name === undefined) break;
    const following = await read(name);
    ids.push(...following.ids.map(String));
    if (following.page !== undefined) pages.unshift(following.page);
  }
  return { ids, pages };
}

export async function* readFailedIds(settings: AdminSettings, job: Located, tick: number): AsyncGenerator<string> {
  let pages: string[] | undefined;
  do {
    const some = await someFailedIds(settings, job, tick, pages);
    yield* some.ids;
    pages = some.pages;
  } while (pages.length > 0);
}

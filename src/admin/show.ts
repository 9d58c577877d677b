// Makes a status of a row, with what that takes from elsewhere: a dynamic job's index, or a key's job.

import { anyJobFormat } from "../engine/formats/any.ts";
import type { JobState } from "../engine/state.ts";
import { DEFAULT_GRACE_MS } from "../health/index.ts";
import { type KeysSummary, showsFault } from "../health/keys.ts";
import { readKeysSummary } from "../keys/summary.ts";
import { ConfigError, foreignRow, StoreError } from "../options/errors.ts";
import type { StoreTime } from "../store/store.ts";
import { isKnown } from "./changes/change.ts";
import { dynamicJobOf, type Found, findRow, readJobRow } from "./job-row.ts";
import { showDynamicJob, showKey } from "./key-status.ts";
import type { Located, Settings } from "./options.ts";
import { type JobStatus, showJob, showUnreadable } from "./status.ts";

type Show = (state: JobState, time: StoreTime) => JobStatus;

/** Gives the reason if it cannot be read, which must neither hide other jobs nor fail a change that was made. */
async function summaryOf(settings: Settings, name: string, state: JobState): Promise<KeysSummary | Error> {
  try {
    return await readKeysSummary(dynamicJobOf(settings, name), (keys) => showsFault(state, keys));
  } catch (error) {
    if (error instanceof StoreError || error instanceof ConfigError) return error;
    throw error;
  }
}

/** Gives the function that shows any state of this job. */
export async function showing(settings: Settings, job: Found, stored: JobState): Promise<Show> {
  const { grace = DEFAULT_GRACE_MS } = settings;
  if (job.parent) return (state, time) => showKey(job, state, time, grace);
  if (!stored.planning?.isDynamic) return (state, time) => showJob(job, state, time, grace);
  const keys = await summaryOf(settings, job.name, stored);
  return (state, time) => showDynamicJob(job, state, time, grace, keys);
}

/** Gives nothing for a job that has never run and is not paused. Never rejects, so that one bad row hides no other. */
export async function describeJob(
  settings: Settings,
  { state: text, ...job }: Found & { state: string | undefined },
  time: StoreTime,
): Promise<JobStatus | undefined> {
  try {
    const state = anyJobFormat.decode(text, job.rowKey);
    if (!isKnown(state)) return undefined;
    const status = (await showing(settings, job, state))(state, time);
    return status.fence === 0 && status.state === "idle" && !status.missedTicks ? undefined : status;
  } catch (error) {
    return showUnreadable(job, error instanceof StoreError ? error : foreignRow(job.rowKey), time);
  }
}

export async function readFound(settings: Settings, job: Found): Promise<JobStatus | undefined> {
  const { row, time } = await readJobRow(settings, job);
  return describeJob(settings, { ...job, state: row?.state }, time);
}

export async function readStatus(settings: Settings, job: Located): Promise<JobStatus | undefined> {
  const found = await findRow(settings, job);
  const status = await readFound(settings, found);
  // A guard's tenants may be left from before the name became a dynamic job's, until they are removed.
  return !status && found.parent ? readFound(settings, job) : status;
}

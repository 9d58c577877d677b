// Finds a job's row. A tenant's is an ordinary row, and that of a dynamic job's key is in `store.keys`.

import { anyJobFormat } from "../engine/formats/any.ts";
import type { JobState } from "../engine/state.ts";
import { type DynamicJob, keyStoreOf, limitFor, openKeyRow } from "../keys/rows.ts";
import { StoreError } from "../options/errors.ts";
import { skipSpells, spellsUntil } from "../scheduler/planner/off.ts";
import { rowKey } from "../store/keys.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import { readInTurn } from "../store/queue.ts";
import { openRow, type RowHandle } from "../store/row.ts";
import type { Snapshot, StoreTime } from "../store/store.ts";
import { type AdminSettings, readRow } from "./listing.ts";
import type { Located } from "./options.ts";

export interface Found extends Located {
  /** For a key of a dynamic job, the state of that job. */
  parent?: JobState | undefined;
}

export function dynamicJobOf(settings: AdminSettings, name: string): DynamicJob {
  const { store, namespace = DEFAULT_NAMESPACE, storeTimeout } = settings;
  return { store, namespace, name, storeTimeout };
}

/** The state of the job that has this name and no key. */
export async function readOwnState(settings: AdminSettings, name: string): Promise<JobState> {
  const key = rowKey(settings.namespace ?? DEFAULT_NAMESPACE, "job", name);
  return anyJobFormat.decode((await readRow(settings, key)).row?.state, key);
}

export async function findRow(settings: AdminSettings, job: Located): Promise<Found> {
  if (job.key === undefined || !settings.store.keys) return job;
  try {
    const parent = await readOwnState(settings, job.name);
    return parent.planning?.isDynamic ? { ...job, parent } : job;
  } catch (error) {
    // One bad row must not lock an operator out of the tenants that share its name.
    if (error instanceof StoreError && error.kind === "unreadable") return job;
    throw error;
  }
}

export function readJobRow(settings: AdminSettings, job: Found): Promise<Snapshot> {
  const rows = job.parent ? keyStoreOf(dynamicJobOf(settings, job.name)) : settings.store;
  return readInTurn(rows, job.rowKey, limitFor(settings));
}

export function openJobRow(settings: AdminSettings, { name, key, rowKey, parent }: Found): RowHandle<JobState> {
  if (parent && key !== undefined) return openKeyRow(dynamicJobOf(settings, name), key);
  return openRow(settings, rowKey, anyJobFormat);
}

/** A key skips the ticks of its job's pause or time off only when it is woken. Until then they would pass for missed. */
export function withSpellsSkipped(state: JobState, { parent }: Pick<Found, "parent">, time: StoreTime): JobState {
  return parent ? skipSpells(state, spellsUntil(parent, time.earliest)) : state;
}

/** That the whole job is paused or off is not in its keys' rows, but it keeps them waiting all the same. */
export function underParent(state: JobState, { parent }: Pick<Found, "parent">, time: StoreTime): JobState {
  if (!parent) return state;
  const resumedAt = Math.max(state.resumedAt ?? 0, parent.resumedAt ?? 0) || undefined;
  const planning = state.planning && { ...state.planning, isOff: parent.planning?.isOff };
  const skipped = withSpellsSkipped(state, { parent }, time);
  return { ...skipped, planning, pausedAt: state.pausedAt ?? parent.pausedAt, resumedAt };
}

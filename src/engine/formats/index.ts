// A job's row. Only format 3 is written, and each older format is read by one migration.

import { foreignRow, StoreError } from "../../options/errors.ts";
import type { ReadSchedule } from "../../options/schedule.ts";
import type { Format, Versioned } from "../../store/format.ts";
import { decodeVersioned } from "../../store/format.ts";
import { heldUntil } from "../facts.ts";
import type { JobState } from "../state.ts";
import { NEW_JOB } from "../state.ts";
import type { Format1 } from "./format-1.ts";
import { isFormat1, migrateFormat1 } from "./format-1.ts";
import type { Format3 } from "./format-3.ts";
import { decodeFormat3, encodeFormat3, isFormat3 } from "./format-3.ts";

/** Gives nothing for a row that is not ours. */
export type Migration = (stored: Versioned) => JobState | undefined;

export const onlyForScheduler = (key: string): StoreError =>
  new StoreError(`A scheduler has taken over the job "${key}", so only a scheduler can run it.`, {
    kind: "unreadable",
  });

function neededUntil(state: JobState): number {
  const { pausedAt, active, lease, planning } = state;
  // What is due is counted from a scheduler's row, so that stays until an operator removes it.
  const isKept = planning?.wokenBy === "scheduler" || pausedAt !== undefined;
  if (isKept || active.some(({ checkpoint }) => checkpoint)) return Infinity;
  return Math.max(lease?.expiresAt ?? -Infinity, heldUntil(state) ?? -Infinity);
}

/** `sendAlerts` keeps what it tells of an old row in another one, which the next sender has to take in. */
function withOldTally(state: JobState): JobState {
  const [oldTally = 0] = state.tallies?.["gave-up"] ?? [];
  return { ...state, told: { listener: { ...state.told?.listener, oldTally } } };
}

/** For the engine's own calls. Its rules change no state in place, and a job gets copies. */
export const reusingStates = (format: Format<JobState>): Format<JobState> => ({
  ...format,
  asWritten: (state) => (state.needsMigration ? { ...state, needsMigration: undefined } : state),
});

/** Format 2 was only ever a scheduler's, so a guard goes without that migration, and refuses such a row. */
export function jobFormat(read: ReadSchedule, migrateFormat2?: Migration): Format<JobState> {
  function decodeAny(stored: Versioned): JobState | undefined {
    if (stored.tickguard === 3) return isFormat3(stored) ? decodeFormat3(stored as Format3) : undefined;
    if (stored.tickguard === 2) return migrateFormat2?.(stored);
    return isFormat1(stored) ? migrateFormat1(stored as Format1, read) : undefined;
  }

  return {
    decode(text, key) {
      if (text === undefined) return NEW_JOB;
      const stored = decodeVersioned(text, key, () => true, { newest: 3 });
      if (stored.tickguard === 2 && !migrateFormat2) throw onlyForScheduler(key);
      try {
        const state = decodeAny(stored);
        if (state) return state.needsMigration ? withOldTally(state) : state;
      } catch {
        // A list in it has another shape.
      }
      throw foreignRow(key);
    },
    encode: (state) => JSON.stringify(encodeFormat3(state)),
    neededUntil,
  };
}

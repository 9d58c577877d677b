// Whether a dynamic job is well. Its own row has no ticks, so this goes by the index of its keys.

import type { ErrorText, JobState } from "../engine/state.ts";
import { numberText, spanText } from "../options/words.ts";
import { isOff } from "../scheduler/planner/off.ts";
import type { StoreTime } from "../store/store.ts";
import type { Finding } from "./finding.ts";

export interface KeysSummary {
  /** When the index was asked. It may have been behind. */
  readAt: number;
  /** When the key that has waited longest was, or will be, due for a look. */
  firstWakeAt: number | undefined;
  /** No key is still to run, is paused or needs attention. */
  isEmpty: boolean;
  /** Since when a key has waited in the queue, of those whose message had to be sent again. */
  queuedSince?: number | undefined;
  /** How many need attention. Past `MAX_COUNTED_KEYS`, there may be more. */
  failing: number;
  examples: string[];
  /** One that has lost a tick. */
  withLostTick: string | undefined;
  /** Whether some that need attention were not looked at, and may be failing. */
  hasUnseen: boolean;
  /** Whether one is known to be past the single failure that a retry usually mends. */
  isAlarming: boolean;
  /** What one of them last threw. */
  error: ErrorText | undefined;
}

export const MAX_COUNTED_KEYS = 1000;
const MAX_NAMED = 3;

function failingFinding({ failing, examples }: KeysSummary): Finding {
  if (failing === 0) return undefined;
  const named = examples.slice(0, MAX_NAMED).map((key) => JSON.stringify(key));
  if (failing === 1) return ["failing", `1 key is failing: ${named[0]}.`];
  const count = failing > MAX_COUNTED_KEYS ? `${numberText(MAX_COUNTED_KEYS)}+` : numberText(failing);
  return ["failing", `${count} keys are failing, such as ${named.join(", ")}.`];
}

function lostKeyFinding({ withLostTick }: KeysSummary): Finding {
  if (withLostTick === undefined) return undefined;
  return ["failing", `The key ${JSON.stringify(withLostTick)} has lost a tick, so rerun or resolve it.`];
}

/** While the job is off no run can mend a key, so only a lost tick counts. */
const faultFinding = (state: JobState, keys: KeysSummary): Finding =>
  isOff(state) ? lostKeyFinding(keys) : failingFinding(keys);

/** Whether the keys that were read make the job `failing`, whatever the others hold. */
export const showsFault = (state: JobState, keys: KeysSummary): boolean => faultFinding(state, keys) !== undefined;

export const LIST_THE_KEYS = "List the keys that need attention.";

/** Where the keys that were read show nothing wrong, one of the others still may. */
function unseenKeysFinding(state: JobState, { hasUnseen }: KeysSummary): Finding {
  if (!hasUnseen) return undefined;
  if (!isOff(state)) return ["unknown", `Some keys were not read, and may be failing or overdue. ${LIST_THE_KEYS}`];
  const remedy = "Resolve their ticks or unschedule them, or turn the job on again.";
  return ["unknown", `Some keys were not read, and may have lost a tick. ${LIST_THE_KEYS} ${remedy}`];
}

export const attentionFinding = (state: JobState, keys: KeysSummary): Finding =>
  faultFinding(state, keys) ?? unseenKeysFinding(state, keys);

function waitingFinding(state: JobState, keys: KeysSummary, time: StoreTime, graceMs: number): Finding {
  const { pausedAt, resumedAt = 0 } = state;
  const { firstWakeAt = Infinity, queuedSince = Infinity } = keys;
  if (pausedAt !== undefined) return undefined;
  const queuedMs = time.earliest - Math.max(queuedSince, resumedAt);
  if (queuedMs > graceMs)
    return ["overdue", `A key has waited ${spanText(queuedMs)} in the queue, so check its consumers.`];
  if (keys.isEmpty) return ["ok", "No key has a tick to come."];
  const waitedMs = time.earliest - Math.max(firstWakeAt, resumedAt);
  if (waitedMs <= graceMs) return keys.hasUnseen ? undefined : ["ok", "No key is overdue."];
  return ["overdue", `A key has waited ${spanText(waitedMs)}, so check the scheduler, or raise its concurrency.`];
}

export const keysFindings = (state: JobState, keys: KeysSummary, time: StoreTime, graceMs: number): Finding[] => [
  attentionFinding(state, keys),
  waitingFinding(state, keys, time, graceMs),
];

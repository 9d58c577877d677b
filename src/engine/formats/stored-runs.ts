// Past runs are stored as short lists, and their errors only as far as the row has room.

import { byteLength } from "../../options/names.ts";
import { isCount, isTime } from "../../store/format.ts";
import type { JobState, PastRun, RunResult } from "../state.ts";
import { RUNS_PER_COPY } from "../trim.ts";
import { isText, listOf, tupleOf, unlessEmpty, withoutDefaults } from "./shape.ts";

/** The newest run has its start, and each other one how much earlier it started than the one before. */
export type StoredRun = [
  token: string,
  start: number,
  durationMs: number,
  lateMs?: number | null,
  attempt?: number,
  result?: RunResult,
  wasOutOfOrder?: 1,
];

/** An error, and the runs that threw it. */
export type StoredError = [name: string, message: string, ...tokens: string[]];

// A healthy job's row stays under 1 KB with its key, and a failing one's errors add no more than this.
const HEALTHY_ROW_BYTES = 880;
const MAX_ERRORS_BYTES = 600;

export const areErrors = listOf(tupleOf(isText, isText));

const RUN_DEFAULTS = [NaN, NaN, NaN, 0, 1, "succeeded"];

export function encodeRuns(runs: PastRun[]): StoredRun[] {
  let newer: number | undefined;
  return runs.map(({ token, result, startedAt, durationMs, attempt, tick, wasOutOfOrder }) => {
    const start = newer === undefined ? startedAt : newer - startedAt;
    newer = startedAt;
    const stored: StoredRun = [token, start, durationMs, tick === undefined ? null : startedAt - tick, attempt, result];
    if (wasOutOfOrder) stored.push(1);
    return withoutDefaults(stored, RUN_DEFAULTS);
  });
}

/** Throws for a run that is not ours. */
export function checkedRun(run: PastRun, errors: StoredError[]): PastRun {
  const { token, result, startedAt, durationMs, attempt, tick = 0 } = run;
  const hasTimes = isTime(startedAt) && isTime(durationMs) && isTime(tick);
  if (!isText(token) || !isText(result) || !hasTimes || !isCount(attempt)) throw new RangeError();
  const error = errors.find((each) => each.includes(token, 2));
  return error ? { ...run, error: { name: error[0], message: error[1] ?? "" } } : run;
}

export function decodeRuns(stored: StoredRun[], errors: StoredError[]): PastRun[] {
  let startedAt: number | undefined;
  return stored.map(([token, start, durationMs, lateMs = 0, attempt = 1, result = "succeeded", outOfOrder]) => {
    startedAt = startedAt === undefined ? start : startedAt - start;
    const tick = lateMs === null ? undefined : startedAt - lateMs;
    const wasOutOfOrder = outOfOrder && true;
    return checkedRun({ token, result, startedAt, durationMs, attempt, tick, error: undefined, wasOutOfOrder }, errors);
  });
}

/** Newest first. */
function errorsOf(runs: PastRun[]): StoredError[] {
  const errors: StoredError[] = [];
  for (const { token, error } of runs) {
    if (!error) continue;
    const same = errors.find(([name, message]) => name === error.name && message === error.message);
    if (same) same.push(token);
    else errors.push([error.name, error.message, token]);
  }
  return errors;
}

const bytesOf = (value: unknown): number => byteLength(JSON.stringify(value));

/** As many of the newest errors as there is room for beside `rest`, which is the rest of the row. */
export function encodeErrors({ runs, trouble, history }: JobState, rest: object): StoredError[] | undefined {
  const errors = errorsOf(runs);
  if (errors.length === 0) return undefined;
  // Errors that the history has not copied yet stay, since a longer row for a few runs costs less than an extra copy.
  const uncopied = history && !history.isOff ? errorsOf(runs.slice(0, (history.starts % RUNS_PER_COPY) + 1)) : [];
  const spare = Math.max(HEALTHY_ROW_BYTES - bytesOf(rest), bytesOf(errors.slice(0, uncopied.length)));
  const room = trouble ? MAX_ERRORS_BYTES : Math.min(spare, MAX_ERRORS_BYTES);
  while (errors.length > 0 && bytesOf(errors) > room) errors.pop();
  return unlessEmpty(errors);
}

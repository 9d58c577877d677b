// A past run is stored as a list, so that a job's row fits in the 1 KB that DynamoDB bills as one write.

import { isCount, isTime } from "../../lease/format.ts";
import type { PastRun, RunResult } from "../ledger.ts";
import { type Check, isText, tupleOf } from "./shape.ts";

export type StoredRun = [
  token: string,
  result: Exclude<RunResult, "succeeded"> | 1,
  startedAt: number,
  durationMs: number,
  attempt: number,
  lateMs: number | null,
  ...rest: unknown[],
];

const isResult: Check = (result) => result === 1 || isText(result);
const hasRunShape = tupleOf(isText, isResult, isTime, isTime, isCount);

export function isRun(run: unknown): boolean {
  if (!hasRunShape(run)) return false;
  const [, , startedAt, , , lateMs] = run as StoredRun;
  return lateMs === null || (typeof lateMs === "number" && isTime(startedAt - lateMs));
}

export const decodeRun = ([token, result, startedAt, durationMs, attempt, lateMs, ...rest]: StoredRun): PastRun => ({
  token,
  result: result === 1 ? "succeeded" : result,
  startedAt,
  durationMs,
  attempt,
  tick: lateMs === null ? undefined : startedAt - lateMs,
  rest,
});

export const encodeRun = ({ token, result, startedAt, durationMs, attempt, tick, rest }: PastRun): StoredRun => [
  token,
  result === "succeeded" ? 1 : result,
  startedAt,
  durationMs,
  attempt,
  tick === undefined ? null : startedAt - tick,
  ...rest,
];

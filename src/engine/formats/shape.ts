// Checks for the fields of a stored row, which a person may have edited.

import { isCount, isTime } from "../../store/format.ts";

export type Check = (value: unknown) => boolean;

export const isText: Check = (value) => typeof value === "string";

export const isFence: Check = (value) => typeof value === "number" && value >= 0;

export const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);

export const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);

export const among =
  (...values: unknown[]): Check =>
  (value) =>
    values.includes(value);

/** Further values may follow, as a newer version may add them. */
export const tupleOf =
  (...checks: Check[]): Check =>
  (value) =>
    Array.isArray(value) && checks.every((check, at) => check(value[at]));

/** Further fields are allowed too. */
export function fields(checks: Record<string, Check>): Check {
  const entries = Object.entries(checks).map(([name, check]) => ({ name, check }));
  return (value) =>
    typeof value === "object" &&
    value !== null &&
    entries.every(({ name, check }) => check((value as Record<string, unknown>)[name]));
}

export const maybeTime = optional(isTime);

/** The fields that every format has. */
export const COMMON_FIELDS = {
  fence: isFence,
  holdUntil: maybeTime,
  idleUntil: maybeTime,
  pausedAt: maybeTime,
  resumedAt: maybeTime,
  scheduledSince: maybeTime,
};

export const isLease = fields({
  token: isText,
  holder: isText,
  tick: maybeTime,
  attempt: isCount,
  startedAt: isTime,
  expiresAt: isTime,
});

export const isErrorText = fields({ name: isText, message: isText });

export const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

/** Takes from the end of a new list the values that a reader would assume. */
export function withoutDefaults<T extends unknown[]>(values: T, defaults: readonly unknown[]): T {
  while (values.length > 0 && values[values.length - 1] === defaults[values.length - 1]) values.pop();
  return values;
}

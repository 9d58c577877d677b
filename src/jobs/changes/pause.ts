import { type ChangeRule, isKnown, UNCHANGED, UNKNOWN, write } from "./change.ts";

export const pause: ChangeRule = (ledger, time) =>
  ledger.pausedAt === undefined ? write({ ...ledger, pausedAt: time.latest }) : UNCHANGED;

export const resume: ChangeRule = (ledger, time, sent) => {
  if (ledger.pausedAt !== undefined) return write({ ...ledger, pausedAt: undefined, resumedAt: time.latest });
  return isKnown(ledger) || sent ? UNCHANGED : UNKNOWN;
};

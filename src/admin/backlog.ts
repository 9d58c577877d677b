// What a scheduler's job has to do, and when it may next start.

import { type Ledger, liveLease } from "../jobs/ledger.ts";
import { firstOwed } from "../jobs/owed.ts";
import type { Timetables } from "../jobs/policy.ts";
import { unsettledParts } from "../jobs/scheduler/missed.ts";
import { nextStart } from "../jobs/scheduler/next-start.ts";
import type { StoreTime } from "../lease/store.ts";
import { toDate } from "../options/tick.ts";
import { countTicks } from "../schedules/count.ts";
import { timetablesOf } from "./cadence.ts";

function countOwed(ledger: Ledger, timetables: Timetables, time: StoreTime): number {
  const { timetable } = timetables;
  const count = (spans: { from: number; to: number }[]): number =>
    spans.reduce((sum, { from, to }) => sum + countTicks(timetable, from, to), 0);
  const asked = ledger.open.length + count(ledger.settled.filter(({ fate }) => fate === "requested"));

  const from = firstOwed(ledger, timetables, time.earliest);
  if (from === undefined) return asked;
  if (ledger.scheduler?.missedTicks !== "every") return asked + (ledger.pausedAt === undefined ? 1 : 0);
  return asked + count(unsettledParts(ledger, { from, to: time.earliest, fate: "requested" }, timetable));
}

export function backlogOf(ledger: Ledger, time: StoreTime): { owed?: number; nextStart?: Date | undefined } {
  const timetables = ledger.scheduler && timetablesOf(ledger);
  if (!timetables) return {};
  const isIdle = ledger.pausedAt === undefined && !liveLease(ledger, time);
  const next = isIdle ? nextStart(ledger, timetables) : undefined;
  return { owed: countOwed(ledger, timetables, time), nextStart: next && toDate(Math.max(next.at, time.earliest)) };
}

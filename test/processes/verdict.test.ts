import { expect, test } from "vitest";
import { judge, type RunRecord, type Verdict } from "../../harness/processes/verdict.ts";

const LEASE_MS = 100;
const CLEAN = { overlaps: 0, repeats: 0, lapsedOverlaps: 0, lapsedRepeats: 0, unnoticed: 0 };

const killed = (tick: number, at: number): RunRecord => ({ tick, calledAt: at, startedAt: at + 1 });
const unconfirmed = (tick: number, at: number, ms = 10): RunRecord => ({ ...killed(tick, at), endedAt: at + ms });
const confirmed = (tick: number, at: number, ms = 10): RunRecord => ({
  ...unconfirmed(tick, at, ms),
  confirmedAt: at + ms + 1,
});

test.each<[string, RunRecord[], Partial<Verdict>]>([
  ["two ticks in turn are clean", [confirmed(1, 0), confirmed(2, 20)], { ticksDone: 2 }],
  ["two ticks at once overlap", [confirmed(1, 0), confirmed(2, 5)], { overlaps: 1, unnoticed: 1 }],
  ["a tick that runs again is a repeat", [confirmed(1, 0), confirmed(1, 500)], { repeats: 1, unnoticed: 1 }],
  ["a start within a dead holder's lease overlaps", [killed(1, 0), confirmed(1, 50)], { overlaps: 1 }],
  [
    "a dead holder is overtaken once, however many follow",
    [killed(1, 0), confirmed(1, 150), confirmed(2, 200)],
    { lapsedOverlaps: 1 },
  ],
  [
    "a frozen holder that outlives its lease is counted apart",
    [unconfirmed(1, 0, 300), confirmed(1, 150)],
    { lapsedOverlaps: 1, lapsedRepeats: 1 },
  ],
  [
    "a frozen holder that is told of a success goes unnoticed",
    [confirmed(1, 0, 300), confirmed(1, 150)],
    { lapsedOverlaps: 1, lapsedRepeats: 1, unnoticed: 1 },
  ],
  [
    "a holder that starts after its lease has run out is counted apart",
    [confirmed(1, 150), { tick: 1, calledAt: 0, startedAt: 155, endedAt: 170 }],
    { lapsedOverlaps: 1, lapsedRepeats: 1 },
  ],
])("%s", (_name, runs, expected) => {
  expect(judge(runs, LEASE_MS)).toMatchObject({ ...CLEAN, ...expected });
});

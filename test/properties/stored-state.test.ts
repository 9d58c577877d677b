import fc from "fast-check";
import { StoreError } from "tickguard";
import { expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { acquire, release, renew, save } from "../../src/jobs/rules.ts";
import { jobFormat, KEPT_RUNS } from "../../src/jobs/state.ts";
import { exactly } from "../../src/lease/store.ts";
import { check } from "./check.ts";

const decode = (text?: string) => jobFormat.decode(text, "default/job/job");
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
// JSON has no -0.
const checkpoint = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));

const runs = fc.array(
  fc.record({
    gapMs: fc.nat(120_000),
    minutesLate: optional(fc.nat(2)),
    holder: fc.string({ unit: "grapheme" }),
    holdMs: optional(fc.nat(30_000)),
    checkpoint: optional(checkpoint),
    result: fc.constantFrom("succeeded", "failed", "continued", "dies"),
  }),
  { minLength: 1, maxLength: 30, size: "max" },
);

/** Every state that the rules write for these runs. */
function statesOf(steps, first = decode()) {
  const states = [first];
  const apply = (rule, ...rest) => states.push(rule(states.at(-1), ...rest).next ?? states.at(-1));
  let now = NOON;
  for (const [at, { gapMs, minutesLate, holder, holdMs, checkpoint, result }] of steps.entries()) {
    now += gapMs;
    const tick = minutesLate === undefined ? undefined : now - (now % 60_000) - minutesLate * 60_000;
    const limits = { leaseMs: 30_000, capMs: 90_000, maxAttempts: 3, maxLegs: 4 };
    const claim = { token: `token-${at}`, holder, tick, lockAtLeastFor: holdMs, idleAtLeastFor: holdMs, ...limits };
    apply(acquire, claim, exactly(now));
    apply(renew, claim, exactly(++now));
    if (checkpoint !== undefined) apply(save, claim, { checkpoint, legs: 0 });
    if (result !== "dies") apply(release, claim, { result, endedAt: ++now, inTime: true });
  }
  return states;
}

const checkStates = (holds) => check(fc.property(runs, (steps) => statesOf(steps).forEach(holds)));

test("each state that the rules write reads back the same", () =>
  checkStates((state) => {
    const runs = state.runs.map((run) => ({ rest: [], ...run }));
    expect(decode(jobFormat.encode(state))).toEqual({ ...state, runs });
  }));

test("the history stays bounded, and a row is needed until its lease and holds have ended", () =>
  checkStates((state) => {
    const ends = [state.lease?.expiresAt ?? 0, state.holdUntil ?? 0, state.idleUntil ?? 0];
    expect(state.runs.length).toBeLessThanOrEqual(KEPT_RUNS);
    expect(jobFormat.neededUntil(state)).toBeGreaterThanOrEqual(state.progress ? Infinity : Math.max(...ends));
  }));

test("fields that a newer version wrote survive every rule", () =>
  check(
    fc.property(runs, checkpoint, fc.integer(), (steps, field, extra) => {
      const oldRun = ["old", "failed", NOON - 1, 1, 1, null, extra];
      const first = decode(JSON.stringify({ tickguard: 1, fence: 1, runs: [oldRun], newer: field }));
      const stored = JSON.parse(jobFormat.encode(statesOf(steps, first).at(-1)));
      expect(stored.newer).toEqual(field);
      if (stored.runs.length < KEPT_RUNS) expect(stored.runs.at(-1)).toEqual(oldRun);
    }),
  ));

test("a row that is cut short, not ours or of a newer format is unreadable, and never taken for an empty one", () => {
  const ours = runs.map((steps) => statesOf(steps).at(-1));
  const cut = fc.tuple(ours.map(jobFormat.encode), fc.nat()).map(([text, at]) => text.slice(0, at % text.length));
  const newer = fc
    .tuple(ours, fc.integer({ min: 2 }))
    .map(([state, tickguard]) => jobFormat.encode({ ...state, tickguard }));
  check(
    fc.property(fc.oneof(cut, newer, fc.json(), fc.string()), (text) => {
      expect(() => decode(text)).toThrow(expect.objectContaining({ name: StoreError.name, kind: "unreadable" }));
    }),
  );
});

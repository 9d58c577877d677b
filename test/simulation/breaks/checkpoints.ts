import * as commits from "../../../src/engine/commit.ts";
import * as finishing from "../../../src/engine/finish.ts";
import * as leasedRuns from "../../../src/engine/leased-run.ts";
import * as batches from "../../../src/fan-out/batch.ts";
import { type Break, replace } from "./break.ts";
import { withLimits } from "./faults.ts";

export const CHECKPOINT_BREAKS: Break[] = [
  {
    name: "a save does not check the token",
    caughtBy: "no-fork",
    workload: "checkpoints",
    apply: replace(
      finishing,
      "save",
      (save) => (state, token, checkpoint) => save(state, state.lease?.token ?? token, checkpoint),
    ),
  },
  {
    name: "a save is acknowledged but not written",
    caughtBy: "checkpoint-kept",
    apply: replace(finishing, "save", (save) => (...given) => ({ result: save(...given).result })),
  },
  {
    name: "saves do not take turns",
    caughtBy: "checkpoint-kept",
    apply: replace(leasedRuns, "runUnderLease", (runUnderLease) => (turn, grant, abort) => {
      const { row, claimant, timing } = turn;
      async function save(value: unknown): Promise<void> {
        const checkpoint = { value, legs: grant.before.checkpoint?.legs ?? 0 };
        const isSaved = await row.update((state) => finishing.save(state, claimant.token, checkpoint), timing.limit());
        if (!isSaved) throw new Error("The lease is gone.");
      }
      return { ...runUnderLease(turn, grant, abort), save };
    }),
  },
  {
    name: "a leg is recorded as a success",
    caughtBy: "last-leg-succeeds",
    apply: replace(finishing, "endRun", (endRun) => (state, lease, ending, policy) => {
      const result = ending.result === "continued" ? "succeeded" : ending.result;
      return endRun(state, lease, { ...ending, result }, policy);
    }),
  },
  {
    name: "legs are not counted",
    caughtBy: "leg-limit",
    apply: replace(finishing, "finish", (finish) => (state, token, ending, policy) => {
      const checkpoint = ending.checkpoint && { ...ending.checkpoint, legs: 0 };
      return finish(state, token, { ...ending, checkpoint }, policy);
    }),
  },
  {
    name: "a tick that is out of legs keeps its attempts",
    caughtBy: "leg-limit",
    apply: withLimits(() => ({ maxLegs: Infinity })),
  },
  {
    name: "a commit does not check the token",
    caughtBy: "committed-once",
    apply: replace(
      commits,
      "commit",
      (commit) =>
        (state, token, ...rest) =>
          commit(state, state.lease?.token ?? token, ...rest),
    ),
  },
  {
    name: "a commit leaves the success to the run's end",
    caughtBy: "committed-once",
    apply: replace(commits, "commit", (commit) => (state, ...rest) => ({
      ...commit(state, ...rest),
      next: { ...state },
    })),
  },
  {
    name: "a fan-out takes an id that failed for done",
    caughtBy: "each-id-once",
    apply: replace(batches, "startBatch", (startBatch) => (ids, settings, ...rest) => {
      const work: typeof settings.work = (...given) => Promise.resolve(settings.work(...given)).catch(() => {});
      return startBatch(ids, { ...settings, work }, ...rest);
    }),
  },
];

import * as asking from "../../../src/engine/asking.ts";
import * as facts from "../../../src/engine/facts.ts";
import * as finishing from "../../../src/engine/finish.ts";
import * as signals from "../../../src/engine/job-signal.ts";
import * as leasedRuns from "../../../src/engine/leased-run.ts";
import * as leftovers from "../../../src/engine/leftovers.ts";
import * as start from "../../../src/engine/start.ts";
import { NEW_JOB } from "../../../src/engine/state.ts";
import type { Refusal } from "../../../src/guard/delivery.ts";
import * as failures from "../../../src/guard/hides-failure.ts";
import * as planner from "../../../src/guard/planner.ts";
import { UnfinishedTickError } from "../../../src/guard/unfinished.ts";
import * as timing from "../../../src/lease/timing.ts";
import * as lambda from "../../../src/platforms/lambda/invocation.ts";
import { answerNo, type Break, replace } from "./break.ts";
import { runDespite, withLimits } from "./faults.ts";

export const JOB_BREAKS: Break[] = [
  { name: "a live lease is ignored", caughtBy: "no-overlap", apply: runDespite("running") },
  {
    name: "expiry is judged by the latest that the clock can be",
    caughtBy: "no-overlap",
    apply: replace(
      facts,
      "liveLease",
      (liveLease) => (state, time) => liveLease(state, { ...time, earliest: time.latest }),
    ),
  },
  {
    name: "a lease is stamped from the earliest that the clock can be",
    caughtBy: "no-overlap",
    apply: replace(
      start,
      "stamp",
      (stamp) => (state, lease, leaseMs, policy, time) =>
        stamp(state, lease, leaseMs, policy, { ...time, latest: time.earliest }),
    ),
  },
  { name: "a success is forgotten", caughtBy: "no-repeat", apply: runDespite("duplicate") },
  { name: "a key's success is forgotten", caughtBy: "each-key-once", apply: runDespite("duplicate") },
  { name: "a tick runs after a later one has", caughtBy: "no-repeat", apply: runDespite("superseded") },
  {
    name: "a tick gets one attempt too many",
    caughtBy: "no-repeat",
    apply: withLimits(({ maxAttempts }) => ({ maxAttempts: maxAttempts + 1 })),
  },
  {
    name: "a tick gets one attempt too few",
    caughtBy: "skips-are-true",
    apply: withLimits(({ maxAttempts }) => ({ maxAttempts: Math.max(1, maxAttempts - 1) })),
  },
  { name: "a hold is ignored", caughtBy: "holds-last", apply: runDespite("too-soon") },
  {
    name: "a failure ends the hold",
    caughtBy: "holds-last",
    apply: replace(finishing, "endRun", (endRun) => (state, lease, ending, policy) => {
      const holdUntil = ending.result === "failed" ? undefined : state.holdUntil;
      return endRun({ ...state, holdUntil }, lease, ending, policy);
    }),
  },
  {
    name: "the idle hold counts from the start",
    caughtBy: "holds-last",
    apply: replace(finishing, "finish", (finish) => (state, token, ending, policy) => {
      const endedAt = state.lease?.startedAt ?? ending.endedAt;
      return finish(state, token, { ...ending, endedAt }, policy);
    }),
  },
  {
    name: "a release does not check the token",
    caughtBy: "replaced-holder",
    apply: replace(
      finishing,
      "finish",
      (finish) =>
        (state, token, ...rest) =>
          finish(state, state.lease?.token ?? token, ...rest),
    ),
  },
  {
    name: "an expired holder cannot record its result",
    caughtBy: "replaced-holder",
    apply: replace(finishing, "finish", (finish) => (state, token, ending, policy) => {
      const hasExpired = state.lease !== undefined && state.lease.expiresAt <= ending.endedAt;
      return hasExpired ? { result: "lost" } : finish(state, token, ending, policy);
    }),
  },
  {
    name: "an outage is reported as a skip",
    caughtBy: "outage-is-no-skip",
    workload: "jobs",
    apply: replace(asking, "askForLease", (askForLease) => (turn, ask) => {
      const seen = { state: NEW_JOB, time: { earliest: 0, latest: 0 } };
      const refusal: Refusal = { reason: "running", tick: undefined, startsFrom: 0, stored: NEW_JOB };
      return askForLease(turn, ask).catch(() => ({ reason: refusal as never, seen, warnings: [] }));
    }),
  },
  {
    name: "a failed release replaces the result",
    caughtBy: "own-result",
    apply: replace(leasedRuns, "runUnderLease", (runUnderLease) => (turn, grant, abort) => {
      const held = runUnderLease(turn, grant, abort);
      const end: typeof held.end = async (how) => {
        const ended = await held.end(how);
        if (ended.lease === "unconfirmed") throw new Error("The release failed.");
        return ended;
      };
      return { ...held, end };
    }),
  },
  {
    name: "a process forgets the writes that went unanswered",
    caughtBy: "no-stray-lease",
    apply: replace(leftovers, "findLeftover", () => () => undefined),
  },
  {
    name: "Lambda returns the skip of a failed tick",
    caughtBy: "failure-is-reported",
    apply: replace(
      lambda,
      "invokeLambda",
      (invokeLambda) => (config, call, job) =>
        invokeLambda(config, call, job).catch((error: unknown) => {
          if (error instanceof UnfinishedTickError) return undefined as never;
          throw error;
        }),
    ),
  },
  {
    name: "a retry does not know its own dead lease",
    caughtBy: "failure-is-reported",
    apply: answerNo(failures, "isRetry"),
  },
  {
    name: "a lease never expires",
    caughtBy: "liveness",
    apply: replace(facts, "liveLease", () => (state) => state.lease),
  },
  {
    name: "a test event moves the cursor",
    caughtBy: "liveness",
    apply: replace(planner, "planDelivery", (planDelivery) => (...given) => {
      const plan = planDelivery(...given);
      const isTest = "start" in plan && plan.start.role === "test";
      return isTest ? { ...plan, state: { ...plan.state, cursor: plan.start.tick } } : plan;
    }),
  },
  {
    name: "a job that saw its signal abort has succeeded",
    caughtBy: "own-result",
    apply: replace(signals, "jobSignal", (jobSignal) => (...given) => ({
      ...jobSignal(...given),
      heeded: () => undefined,
    })),
  },
  {
    name: "a lease with no lockAtMostFor ends under a job that is at work",
    caughtBy: "keeps-its-lease",
    workload: "jobs",
    apply: replace(timing, "planTiming", (planTiming) => (...given) => ({
      ...planTiming(...given),
      outlastsLimit: false,
    })),
  },
];

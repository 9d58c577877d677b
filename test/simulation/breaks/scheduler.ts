import * as resolve from "../../../src/admin/changes/resolve.ts";
import * as finishing from "../../../src/engine/finish.ts";
import * as past from "../../../src/engine/past.ts";
import type { JobState } from "../../../src/engine/state.ts";
import { MINUTE } from "../../../src/options/duration.ts";
import * as due from "../../../src/scheduler/planner/due.ts";
import * as missed from "../../../src/scheduler/planner/missed.ts";
import * as order from "../../../src/scheduler/planner/order.ts";
import * as planner from "../../../src/scheduler/planner/plan.ts";
import * as requests from "../../../src/scheduler/planner/requests.ts";
import * as reschedule from "../../../src/scheduler/planner/reschedule.ts";
import { answerNo, type Break, leaveOut, replace } from "./break.ts";
import { requestDespite, withLimits } from "./faults.ts";

/** Overwrites a part of a guard's row as a scheduler takes it over. */
const atHandover = (spoilt: Partial<JobState>): Break["apply"] =>
  replace(
    reschedule,
    "adopt",
    (adopt) =>
      (state, ...rest) =>
        adopt(state.planning ? state : { ...state, ...spoilt }, ...rest),
  );

const SCHEDULING: Break[] = [
  {
    name: 'under "every" the newest tick replaces those before it',
    caughtBy: "none-missing",
    apply: answerNo(missed, "runsEvery"),
  },
  {
    name: "a later tick replaces one that has a checkpoint",
    caughtBy: "none-missing",
    apply: replace(
      order,
      "givesWay",
      (givesWay) => (active, state) => givesWay({ ...active, checkpoint: undefined }, state),
    ),
  },
  {
    name: "a tick is given up at its first failure",
    caughtBy: "none-missing",
    apply: withLimits(() => ({ maxAttempts: 1 })),
  },
  {
    name: "a tick that is out of attempts keeps the line",
    caughtBy: "retries-are-bounded",
    apply: leaveOut(missed, "giveUpExhausted"),
  },
  {
    name: "a wake-up leaves its tick to the next",
    caughtBy: "wake-up-starts-it",
    apply: replace(due, "collectDue", (collectDue) => (state, until) => collectDue(state, until - 2 * MINUTE)),
  },
  {
    name: "a scheduler ignores maxAge",
    caughtBy: "only-due",
    apply: leaveOut(missed, "dropTooOld"),
  },
  {
    name: 'under "skip" a tick that came during a run is run',
    caughtBy: "only-due",
    apply: leaveOut(missed, "dropDuringRun"),
  },
  {
    name: "a retry waits for no backoff",
    caughtBy: "retries-are-bounded",
    apply: replace(
      finishing,
      "endRun",
      (endRun) => (state, lease, ending, policy) =>
        endRun(state, lease, ending, { ...policy, retryAt: () => undefined }),
    ),
  },
  {
    name: "a NonRetryableError is retried",
    caughtBy: "retries-are-bounded",
    apply: replace(
      finishing,
      "endRun",
      (endRun) => (state, lease, ending, policy) =>
        endRun(state, lease, { ...ending, failure: ending.failure === "final" ? undefined : ending.failure }, policy),
    ),
  },
  {
    name: "a scheduler forgets what the guard before it had done",
    caughtBy: "succeeds-once",
    workload: "handover",
    apply: atHandover({ cursor: undefined, past: [] }),
  },
  {
    name: "a scheduler drops the tick that the guard before it left unfinished",
    caughtBy: "none-missing",
    workload: "handover",
    apply: atHandover({ active: [] }),
  },
];

const OPERATING: Break[] = [
  {
    name: "a trigger needs no force for a tick that has succeeded",
    caughtBy: "succeeds-once",
    workload: "scheduler-operators",
    apply: requestDespite(({ outcome }) => outcome === "succeeded"),
  },
  {
    name: "a resolved tick runs",
    caughtBy: "succeeds-once",
    workload: "scheduler-operators",
    apply: leaveOut(resolve, "markResolved"),
  },
  {
    name: "a forced rerun that fails erases the success",
    caughtBy: "health-is-honest",
    workload: "scheduler-operators",
    apply: replace(
      past,
      "giveUp",
      (giveUp) =>
        (state, active, ...rest) =>
          giveUp(state, active.role === "repeat" ? { ...active, role: "requested" } : active, ...rest),
    ),
  },
  {
    name: "a later tick replaces one that an operator asked for",
    caughtBy: "request-is-kept",
    apply: replace(
      order,
      "givesWay",
      (givesWay) => (active, state) => givesWay({ ...active, role: "in-order" }, state),
    ),
  },
  {
    name: "a backfill's ticks never get a turn",
    caughtBy: "request-is-kept",
    apply: replace(order, "nextOutOfOrder", (nextOutOfOrder) => (state) => nextOutOfOrder({ ...state, backlog: [] })),
  },
  {
    name: "a request whose reply was lost is made again",
    caughtBy: "request-is-kept",
    apply: replace(requests, "madeAt", () => () => undefined),
  },
  {
    name: "a scheduler ignores a pause",
    caughtBy: "pause-is-kept",
    apply: replace(planner, "planWakeUp", (planWakeUp) => (stored, ...rest) => {
      const plan = planWakeUp({ ...stored, pausedAt: undefined }, ...rest);
      return { ...plan, state: { ...plan.state, pausedAt: stored.pausedAt } };
    }),
  },
];

export const SCHEDULER_BREAKS: Break[] = [...SCHEDULING, ...OPERATING];

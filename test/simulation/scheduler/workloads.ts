import { checkpointKept } from "../checkers/checkpoint-kept.ts";
import { holdsLast } from "../checkers/holds-last.ts";
import { noFork } from "../checkers/no-fork.ts";
import { noOverlap } from "../checkers/no-overlap.ts";
import { pauseIsKept, requestIsKept } from "../checkers/scheduler/actions.ts";
import { incidentIsTold, toldOnce } from "../checkers/scheduler/alerts.ts";
import { historyIsTrue } from "../checkers/scheduler/history-is-true.ts";
import { noneMissing } from "../checkers/scheduler/none-missing.ts";
import { onlyDue, retriesAreBounded } from "../checkers/scheduler/policy-holds.ts";
import { succeedsOnce } from "../checkers/scheduler/succeeds-once.ts";
import { signalFirst } from "../checkers/signal-first.ts";
import { type Checker, defineWorkload, each } from "../workload.ts";
import { NETWORK_FAULTS } from "../world/network.ts";
import { PROCESS_FAULTS } from "../world/process.ts";
import { type SchedulerHistory, wasForced } from "./history.ts";
import { POLICIES } from "./plan.ts";
import { playHandover, playOperatedScheduler, playScheduler, WAKE_UP_FAULTS } from "./play.ts";

/** A tick that is run again by force starts afresh, so it has no one line of checkpoints. */
const unlessForced =
  (check: Checker<SchedulerHistory>): Checker<SchedulerHistory> =>
  (history) =>
    check({ ...history, runs: history.runs.filter(({ tick = 0 }) => !wasForced(history, tick)) });

const CHECKERS = {
  "no-overlap": noOverlap,
  "signal-first": signalFirst,
  "no-fork": unlessForced(noFork),
  "checkpoint-kept": unlessForced(checkpointKept),
  "succeeds-once": succeedsOnce,
  "none-missing": noneMissing,
  "only-due": onlyDue,
  "retries-are-bounded": retriesAreBounded,
  "history-is-true": historyIsTrue,
  "incident-is-told": incidentIsTold,
  "told-once": toldOnce,
};

export const SCHEDULER = defineWorkload({
  name: "scheduler",
  play: playScheduler,
  checkers: { ...CHECKERS, "holds-last": holdsLast },
  mustReach: [
    ...NETWORK_FAULTS,
    ...PROCESS_FAULTS,
    ...WAKE_UP_FAULTS,
    ...each("policy", POLICIES),
    ...each("woken by", ["runDue", "workers", "lambda", "replica"]),
    ...each("result", ["succeeded", "failed", "continued"]),
    ...each("alert", ["failing", "gave-up", "recovered"]),
    ...each("shown", ["skipped, replaced", "skipped, too-old", "failed, exhausted", "failed, replaced"]),
    "changed schedule",
    "later attempt",
    "resumed tick",
    "error that no retry mends",
    "receiver that is down",
    "wake-up rejects: GaveUpError",
  ],
});

export const SCHEDULER_OPERATORS = defineWorkload({
  name: "scheduler-operators",
  play: playOperatedScheduler,
  checkers: { ...CHECKERS, "request-is-kept": requestIsKept, "pause-is-kept": pauseIsKept },
  mustReach: [
    ...["trigger", "backfill", "resolve", "remove", "pause", "resume", "release", "sendAlerts"].map(
      (verb) => `${verb} resolves`,
    ),
    ...each("trigger is refused", ["succeeded", "running"]),
    ...each("shown", ["resolved", "running", "waiting, requested", "waiting, retry", "skipped, paused"]),
  ],
});

export const HANDOVER = defineWorkload({
  name: "handover",
  play: playHandover,
  checkers: {
    "no-overlap": noOverlap,
    "signal-first": signalFirst,
    "succeeds-once": succeedsOnce,
    "none-missing": noneMissing,
  },
  mustReach: [...each("policy", POLICIES), ...each("woken by", ["guard", "runDue"]), "resumed tick"],
});

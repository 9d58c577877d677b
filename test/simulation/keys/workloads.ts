import {
  delayIsANewTick,
  incidentFollowsKeys,
  keysComeToRest,
  noBusyLoop,
  noTickVanishes,
  timerIsPrompt,
} from "../checkers/keys/liveness.ts";
import { queueIsNotFlooded } from "../checkers/keys/queue.ts";
import {
  concurrencyHolds,
  dataIsLatest,
  editLandsOnce,
  keyRunsAlone,
  keySucceedsOnce,
  onlyWhatWasSet,
  unscheduleHolds,
} from "../checkers/keys/runs.ts";
import { defineWorkload, each } from "../workload.ts";
import { NETWORK_FAULTS } from "../world/network.ts";
import { PROCESS_FAULTS } from "../world/process.ts";
import { playKeys, playOperatedKeys } from "./play.ts";
import { QUEUE_FAULTS } from "./queue.ts";

export const KEY_CHECKERS = {
  "key-succeeds-once": keySucceedsOnce,
  "key-runs-alone": keyRunsAlone,
  "unschedule-holds": unscheduleHolds,
  "edit-lands-once": editLandsOnce,
  "only-what-was-set": onlyWhatWasSet,
  "data-is-latest": dataIsLatest,
  "concurrency-holds": concurrencyHolds,
  "no-tick-vanishes": noTickVanishes,
  "delay-is-a-new-tick": delayIsANewTick,
  "timer-is-prompt": timerIsPrompt,
  "keys-come-to-rest": keysComeToRest,
  "no-busy-loop": noBusyLoop,
  "incident-follows-keys": incidentFollowsKeys,
};

export const KEYS = defineWorkload({
  name: "keys",
  play: playKeys,
  checkers: KEY_CHECKERS,
  mustReach: [
    ...NETWORK_FAULTS,
    ...PROCESS_FAULTS,
    ...each("woken by", ["runDue", "replica"]),
    ...each("alert", ["failing", "gave-up", "missed", "recovered"]),
    "index that lags",
    "batch",
    "doubled wake-up",
    "retry",
    "run that sets its own timer",
    "unschedule during a run",
    "edit that rejects",
    "replica that outlives the faults",
  ],
});

export const QUEUES = defineWorkload({
  name: "queues",
  play: (world) => playKeys(world, true),
  checkers: { ...KEY_CHECKERS, "queue-is-not-flooded": queueIsNotFlooded },
  mustReach: [
    ...NETWORK_FAULTS,
    ...PROCESS_FAULTS,
    ...QUEUE_FAULTS,
    ...each("alert", ["failing", "gave-up", "missed", "overdue", "recovered"]),
    "batch of messages",
    "message given back",
    "retry",
    "unschedule during a run",
  ],
});

export const OPERATED_KEYS = defineWorkload({
  name: "operated-keys",
  play: playOperatedKeys,
  checkers: KEY_CHECKERS,
  mustReach: [
    ...each("woken by", ["runDue", "replica"]),
    "pause of the job",
    "pause of a key",
    "commit",
    "run that continues later",
    "unschedule during a run",
  ],
});

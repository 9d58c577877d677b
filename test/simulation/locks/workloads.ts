import { busyIsTrue, contentionIsNoOutage } from "../checkers/locks/busy-or-outage.ts";
import { lockNothingLeft, lockOwnResult } from "../checkers/locks/clean-end.ts";
import { exclusion } from "../checkers/locks/exclusion.ts";
import { fencesRise } from "../checkers/locks/fences-rise.ts";
import { lockLiveness, noDeadlock } from "../checkers/locks/liveness.ts";
import { lossIsTold } from "../checkers/locks/loss-is-told.ts";
import { fairOrder, noStarvedWriter } from "../checkers/locks/queue-order.ts";
import { reEntry } from "../checkers/locks/re-entry.ts";
import { lockSignalFirst } from "../checkers/locks/signal-first.ts";
import { defineWorkload, each } from "../workload.ts";
import { NETWORK_FAULTS } from "../world/network.ts";
import { PROCESS_FAULTS } from "../world/process.ts";
import { playLocks } from "./play.ts";

const CHECKERS = {
  exclusion,
  "lock-signal-first": lockSignalFirst,
  "fences-rise": fencesRise,
  "re-entry": reEntry,
  "contention-is-no-outage": contentionIsNoOutage,
  "busy-is-true": busyIsTrue,
  "lock-own-result": lockOwnResult,
  "lock-nothing-left": lockNothingLeft,
  "lock-liveness": lockLiveness,
  "no-deadlock": noDeadlock,
};

const REACH = [
  ...NETWORK_FAULTS,
  ...PROCESS_FAULTS,
  ...each("lease", ["released", "lost", "unconfirmed"]),
  ...each("busy", ["held", "aborted"]),
  ...each("rejection", ["Error", "StoreError"]),
  "lock-renewed",
  "aborted signal",
  "assertHeld rejects",
  "re-entry",
  "call from a task that outlived its lock",
  "handle",
  "several names",
  "takeover from a holder at work",
  "row cleaned up",
];

export const LOCKS = defineWorkload({
  name: "locks",
  play: (world) => playLocks(world, 1),
  checkers: { ...CHECKERS, "fair-order": fairOrder, "no-starved-writer": noStarvedWriter, "loss-is-told": lossIsTold },
  mustReach: [
    ...REACH,
    "permits held together",
    "reader beside another holder",
    "caller behind a fair waiter",
    "caller behind a writer",
    "nested rejection: ConfigError",
    "forced release",
    "rows evicted",
    ...each("before a warm call", ["nothing", "eviction", "a rival", "a clean-up"]),
    ...each("one swap", ["two grants", "a release and a grant"]),
    "releaseLock: RefusedError",
  ],
});

export const MAJORITY = defineWorkload({
  name: "majority",
  play: (world) => playLocks(world, 3),
  checkers: CHECKERS,
  mustReach: [...REACH, "vote undone", "store down for good", "store with a wrong clock"],
});

import * as alerts from "../../../src/alerts/due.ts";
import * as edits from "../../../src/keys/edits.ts";
import * as format from "../../../src/keys/format.ts";
import { ConfigError } from "../../../src/options/errors.ts";
import * as alarm from "../../../src/scheduler/keys/alarm.ts";
import * as forward from "../../../src/scheduler/keys/forward.ts";
import * as plan from "../../../src/scheduler/keys/plan.ts";
import * as requests from "../../../src/scheduler/planner/requests.ts";
import * as rooms from "../../../src/scheduler/room.ts";
import { answerNo, type Break, leaveOut, replace } from "./break.ts";

export const KEY_BREAKS: Break[] = [
  {
    name: "a timer that is set again forgets that it has run",
    caughtBy: "key-succeeds-once",
    apply: replace(
      edits,
      "setSchedule",
      (setSchedule) =>
        (state, ...rest) =>
          setSchedule({ ...state, past: [] }, ...rest),
    ),
  },
  {
    name: "a key's lease is taken for one that has ended",
    caughtBy: "key-runs-alone",
    apply: replace(plan, "planKey", (planKey) => ({ lease, ...state }, ...rest) => {
      return planKey({ ...state, lease: lease && { ...lease, expiresAt: lease.startedAt - 60_000 } }, ...rest);
    }),
  },
  {
    name: "unschedule leaves a tick its retries",
    caughtBy: "unschedule-holds",
    apply: leaveOut(edits, "cancelActive"),
  },
  {
    name: "a timer that is moved keeps its old time too",
    caughtBy: "only-what-was-set",
    apply: leaveOut(edits, "cancelTimer"),
  },
  {
    name: "an edit keeps the data of the one before",
    caughtBy: "data-is-latest",
    apply: replace(edits, "setSchedule", (setSchedule) => (stored, ...rest) => {
      const state = setSchedule(stored, ...rest);
      return state instanceof ConfigError ? state : { ...state, data: stored.data ?? state.data };
    }),
  },
  {
    name: "a room lets in one run too many",
    caughtBy: "concurrency-holds",
    apply: replace(
      rooms,
      "createRoom",
      (createRoom) => (fits, stopping) => createRoom((open) => fits(open - 1), stopping),
    ),
  },
  {
    name: "a room loses one of its places",
    caughtBy: "timer-is-prompt",
    apply: replace(rooms, "createRoom", (createRoom) => (...given) => {
      const room = createRoom(...given);
      let freed = 0;
      return { ...room, free: () => ++freed === 3 || room.free() };
    }),
  },
  {
    name: "a key's count never reaches its job",
    caughtBy: "no-tick-vanishes",
    apply: leaveOut(forward, "added"),
  },
  {
    name: "a key leaves the index while it runs",
    caughtBy: "no-tick-vanishes",
    apply: replace(format, "wakeAtOf", (wakeAtOf) => (state) => (state.lease ? undefined : wakeAtOf(state))),
  },
  {
    name: "a delay may end on a tick that has started",
    caughtBy: "delay-is-a-new-tick",
    apply: replace(edits, "unusedInstant", () => (_, from) => from),
  },
  {
    name: "an edit whose reply was lost is made again",
    caughtBy: "edit-lands-once",
    apply: replace(requests, "madeAt", () => () => undefined),
  },
  {
    name: "a key is written only when a run starts",
    caughtBy: "keys-come-to-rest",
    apply: replace(plan, "planKey", (planKey) => (...given) => ({ ...planKey(...given), isNews: false })),
  },
  {
    name: "a replica hardly sleeps between its looks at the index",
    caughtBy: "no-busy-loop",
    apply: replace(alarm, "createAlarm", (createAlarm) => (...given) => {
      const made = createAlarm(...given);
      return { ...made, sleep: () => made.sleep(2000) };
    }),
  },
  {
    name: "a job recovers on the word of an index that is behind",
    caughtBy: "incident-follows-keys",
    apply: answerNo(alerts, "isIndexBehind"),
  },
];

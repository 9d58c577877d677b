import * as events from "../../../src/lease/events.ts";
import * as keeper from "../../../src/lease/keeper.ts";
import * as rules from "../../../src/lease/rules.ts";
import { hostOf } from "../../../src/store/host.ts";
import * as queue from "../../../src/store/queue.ts";
import * as rows from "../../../src/store/row.ts";
import * as slots from "../../../src/store/slots.ts";
import type { RowStore } from "../../../src/store/store.ts";
import * as calls from "../../../src/store/store-call.ts";
import * as limits from "../../../src/store/time-limit.ts";
import * as traffic from "../../../src/store/traffic.ts";
import { type Break, replace } from "./break.ts";

const blindToConflicts = (store: RowStore): RowStore => ({
  ...store,
  async swap(key, rev, next, options) {
    const reply = await store.swap(key, rev, next, options);
    return reply.row ? { ...reply, row: next } : reply;
  },
});

function onOwnClock<State>(row: rows.RowHandle<State>): rows.RowHandle<State> {
  const ownTime = () => ({ earliest: row.host.wallNow(), latest: row.host.wallNow() });
  return {
    ...row,
    update: (rule, ...rest) => row.update((state) => rule(state, ownTime(), false), ...rest),
    guess: (rule, limit) => row.guess((state, _time, isGuess) => rule(state, ownTime(), isGuess), limit),
  };
}

function carelessEmitter<Event>(listeners: events.ListenerOf<Event>[]): events.Emitter<Event> {
  return {
    emit(event) {
      for (const listener of listeners) void (async () => listener(event))();
    },
    async flush() {},
  };
}

/** Faults in what jobs and locks share, as the workloads of jobs see them. */
export const LEASE_BREAKS: Break[] = [
  {
    name: "a swap that met a conflict counts as written",
    caughtBy: "no-overlap",
    apply: replace(
      rows,
      "openRow",
      (openRow) => (options, key, format) =>
        openRow({ ...options, store: blindToConflicts(options.store) }, key, format),
    ),
  },
  {
    name: "the caller's clock is used",
    caughtBy: "store-clock",
    apply: replace(rows, "openRow", (openRow) => (options, key, format) => onOwnClock(openRow(options, key, format))),
  },
  {
    name: "a fast replica runs ticks by its own clock",
    caughtBy: "no-repeat",
    workload: "clocks",
    apply: replace(rows, "openRow", (openRow) => (options, key, format) => onOwnClock(openRow(options, key, format))),
  },
  {
    name: "the fence does not rise",
    caughtBy: "replaced-holder",
    apply: replace(rules, "nextFence", () => (previous) => previous || 1),
  },
  {
    name: "the fence follows the store's clock back",
    caughtBy: "fence-outlasts-steps",
    apply: replace(rules, "nextFence", (nextFence) => (_previous, time) => nextFence(0, time)),
  },
  {
    name: "assertHeld does not look at the holder",
    caughtBy: "replaced-holder",
    apply: replace(
      keeper,
      "keepLease",
      (keepLease) => (context, lease, given) =>
        keepLease(context, lease, { ...given, hasLease: (limit) => given.hasLease(limit).then(() => true) }),
    ),
  },
  {
    name: "the deadline is counted from the reply",
    caughtBy: "signal-first",
    apply: replace(keeper, "keepLease", (keepLease) => (context, lease, given) => {
      const offsetMs = lease.startedAt - context.host.now();
      return keepLease({ ...context, latestAt: () => context.host.now() + offsetMs }, lease, given);
    }),
  },
  {
    name: "a failed renewal puts off the abort",
    caughtBy: "signal-first",
    apply: replace(keeper, "keepLease", (keepLease) => (context, lease, given) => {
      const hopedFor = (): number => context.latestAt() + context.timing.leaseMs;
      return keepLease(context, lease, { ...given, renew: (limit) => given.renew(limit).catch(hopedFor) });
    }),
  },
  {
    name: "the abort timer is left running",
    caughtBy: "nothing-left",
    apply: replace(keeper, "keepLease", (keepLease) => (...given) => ({ ...keepLease(...given), stop() {} })),
  },
  {
    name: "a listener's error gets out",
    caughtBy: "no-stray-rejection",
    apply: replace(events, "createEmitter", () => carelessEmitter),
  },
  {
    name: "a silent request is not resent",
    caughtBy: "outage-is-no-skip",
    apply: replace(
      limits,
      "watchSilence",
      (watchSilence) => (host, limit, wait) => watchSilence(host, limit, { ...wait, onSilence() {} }),
    ),
  },
  {
    name: "each round trip gets a whole storeTimeout",
    caughtBy: "outage-is-no-skip",
    apply: replace(
      calls,
      "callStore",
      (callStore) => (host, limit, request, context) => callStore(host, { ...limit, silentMs: 0 }, request, context),
    ),
  },
  {
    name: "a call never gives up",
    caughtBy: "history-ends",
    apply: replace(limits, "isUp", () => () => false),
  },
  {
    name: "a burst goes straight to the store's client",
    caughtBy: "no-stray-lease",
    apply: replace(
      queue,
      "inTurn",
      () => (store, _key, limit, operation) => operation((request) => calls.callStore(hostOf(store), limit, request)),
    ),
  },
  {
    name: "time in the client's pool counts as silence",
    caughtBy: "load-is-no-outage",
    apply: replace(traffic, "lastReplyAhead", () => () => -Infinity),
  },
  {
    name: "time in the queue counts as silence",
    caughtBy: "load-is-no-outage",
    apply: replace(
      slots,
      "waitForSlot",
      (waitForSlot) => (host, taken, limit) =>
        waitForSlot(host, taken, Object.assign(limit, { endsAt: host.now() + limit.timeoutMs })),
    ),
  },
  {
    name: "a blocked event loop counts as silence",
    caughtBy: "load-is-no-outage",
    apply: replace(limits, "watchSilence", (watchSilence) => (host, limit, wait) => {
      const after: typeof host.after = (delayMs, callback) => {
        const tooLateAt = host.now() + delayMs + limit.timeoutMs;
        return host.after(delayMs, () => (host.now() > tooLateAt ? wait.onTimeUp() : callback()));
      };
      return watchSilence({ ...host, after }, limit, wait);
    }),
  },
  {
    name: "a queued call waits ten times storeTimeout",
    caughtBy: "outage-is-quick",
    apply: replace(
      slots,
      "waitForSlot",
      (waitForSlot) => (host, taken, limit) => waitForSlot(host, taken, { ...limit, timeoutMs: 10 * limit.timeoutMs }),
    ),
  },
];

import { countRequests, maxCallsOnWorkers } from "../store/counted.ts";
import { invocationsAreIsolated } from "../store/host.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import type { Store } from "../store/store.ts";
import type { SchedulerConfig } from "./options.ts";
import { createRoom, type Room } from "./room.ts";

/** Where the jobs' rows are, for one `Env`. */
export interface Place {
  env: unknown;
  store: Store;
  namespace: string;
}

/** What the jobs of one wake-up share, or those of a process that lives on. */
export interface Site extends Place {
  room: Room;
  /** Stands for the site in its copies too, so that all of its alerts can go in one post. */
  round: object;
}

export interface SiteOfWakeUp extends Site {
  /** About how many jobs can count on a run. */
  surePlaces: number;
  /** Whether this many keys can be sent to a queue, with what the open runs keep back. */
  hasCallsFor(keys: number): boolean;
}

const DEFAULT_CONCURRENCY = 100;

// What an open run keeps back: its claim and its result, and where calls travel alone, its history or its alerts.
const CALLS_PER_RUN = 5;
const CALLS_PER_JOINED_RUN = 2;
// A wake-up that leaves keys waiting reads the index and a few of its rows, and then sends what is due.
const CALLS_FOR_ALERTS_OF_KEYS = 10;
// A key that is sent to a queue is read and stamped. Where calls are joined, it shares both with a great many.
const CALLS_PER_SEND = 2;
const CALLS_PER_JOINED_SEND = 0.1;

export const placeOf = (config: SchedulerConfig, env: unknown): Place => ({
  env,
  store: config.store(env),
  namespace: config.namespace?.(env) ?? DEFAULT_NAMESPACE,
});

export function siteOfProcess(config: SchedulerConfig, place: Place, stopping: AbortSignal): Site {
  const { concurrency = DEFAULT_CONCURRENCY } = config;
  return { ...place, round: {}, room: createRoom((open) => open < concurrency, stopping) };
}

export function siteOfWakeUp(config: SchedulerConfig, place: Place, hasKeys = false): SiteOfWakeUp {
  const { concurrency = DEFAULT_CONCURRENCY } = config;
  const { maxStoreCalls = invocationsAreIsolated() ? maxCallsOnWorkers(place.store) : undefined } = config;
  if (maxStoreCalls === undefined)
    return {
      env: place.env,
      store: place.store,
      namespace: place.namespace,
      round: {},
      room: createRoom((open) => open < concurrency),
      surePlaces: concurrency,
      hasCallsFor: () => true,
    };

  const { store, sent } = countRequests(place.store);
  const perRun = store.swapMany ? CALLS_PER_JOINED_RUN : CALLS_PER_RUN;
  const forAlerts = hasKeys ? CALLS_FOR_ALERTS_OF_KEYS : 0;
  const perSend = store.swapMany ? CALLS_PER_JOINED_SEND : CALLS_PER_SEND;
  const isWithinBound = (open: number, keysToSend = 0): boolean =>
    sent() + (open + 1) * perRun + keysToSend * perSend + forAlerts <= maxStoreCalls;
  let hasStarted = false;
  const room = createRoom((open) => {
    // Even a bound that the reads alone use up lets one run start, or nothing would ever be done.
    const isWithin = !hasStarted || isWithinBound(open);
    hasStarted = true;
    return isWithin && open < concurrency;
  });
  const surePlaces = Math.min(concurrency, maxStoreCalls / (perRun + 1));
  return { ...place, store, round: {}, room, surePlaces, hasCallsFor: (keys) => isWithinBound(room.open(), keys) };
}

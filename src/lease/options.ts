import { type Duration, parsePositiveDuration } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { parseNamespace } from "../options/names.ts";
import { orFalse, type Parser, parseFunction } from "../options/parse-options.ts";
import type { ListenerOf } from "./events.ts";
import type { Store } from "./store.ts";

export interface StoreOptions {
  store: Store;
  /** Keeps environments apart on one store. @default "default" */
  namespace?: string | undefined;
  /** How long the store may stay silent in one operation, retries included. @default "5s" */
  storeTimeout?: Duration | undefined;
  /** How long an unused row is kept. @default "400d" */
  retainFor?: Duration | undefined;
}

export const DEFAULT_NAMESPACE = "default";

export const parseStore: Parser<Store> = (value, option) => {
  const store = value as Partial<Store> | undefined;
  if (typeof store?.read === "function" && typeof store.swap === "function") return store as Store;
  // The value may be a URL with a password, so it is not shown.
  throw new ConfigError(`${option} must be a store, such as dynamoDbStore(client, { table }) or memoryStore().`);
};

export const STORE_OPTIONS = {
  store: parseStore,
  namespace: parseNamespace,
  storeTimeout: parsePositiveDuration,
  retainFor: parsePositiveDuration,
};

/** Takes one listener or a list of them. */
export function parseListeners<Event>(value: unknown, option: string): ListenerOf<Event>[] {
  return [value].flat().map((listener) => parseFunction<ListenerOf<Event>>(listener, option));
}

/** Clean options, in milliseconds. Jobs and locks have different defaults, so each documents its own. */
export interface LeaseSettings {
  lockAtMostFor?: number | undefined;
  /** `false` is kept, since it overrides a default. */
  heartbeat?: number | false | undefined;
  abortBefore?: number | undefined;
}

export const LEASE_OPTIONS = {
  lockAtMostFor: parsePositiveDuration,
  heartbeat: orFalse(parsePositiveDuration),
  abortBefore: parsePositiveDuration,
};

/** Refuses options that are each right, but together would abort the signal before the work starts. */
export function checkLeaseSettings({ lockAtMostFor, abortBefore }: LeaseSettings): void {
  if (abortBefore === undefined || lockAtMostFor === undefined || abortBefore < lockAtMostFor) return;
  throw invalid("abortBefore", abortBefore, `below lockAtMostFor (${lockAtMostFor} ms)`);
}

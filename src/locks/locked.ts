import { ConfigError, invalid } from "../options/errors.ts";
import { orFunction, type Parser } from "../options/parse-options.ts";
import type { LockNames, Locks } from "./locks.ts";
import { type LockOptions, parseLockOptions, parseNames } from "./options.ts";

export interface LockedOptions<This> extends LockOptions {
  /** From `createLocks`, or a function that finds them on the instance at each call. */
  locks: Locks | ((self: This) => Locks);
}

// Arguments are inferred from the first form. The second admits a method with more than its name needs.
type Lockable<Args extends unknown[]> =
  ((...args: Args) => Promise<unknown>) | ((...args: [...Args, ...never[]]) => Promise<unknown>);

/**
 * Fits a method that returns a promise, as a standard decorator or under `experimentalDecorators`.
 * With overloads, TypeScript could not infer the class and the arguments from the method.
 */
export type LockedDecorator<This, Args extends unknown[]> = (
  target: This | Lockable<Args>,
  context: { kind: "method"; access: { get(self: This): Lockable<Args> } } | string | symbol,
  descriptor?: { value?: Lockable<Args> },
) => void;

type Method = (this: unknown, ...args: unknown[]) => unknown;

const parseLocks: Parser<Locks> = (value, option) => {
  if (typeof (value as Partial<Locks> | undefined)?.withLock === "function") return value as Locks;
  throw invalid(option, value, "what createLocks gave, or a function that finds it, such as (self) => self.locks");
};

/** What the reflect-metadata package adds to `Reflect`, in an application that has loaded it. */
interface Metadata {
  getOwnMetadataKeys?(target: object): unknown[];
  getOwnMetadata(key: unknown, target: object): unknown;
  defineMetadata(key: unknown, value: unknown, target: object): void;
}

/** Decorators that ran earlier, such as Nest's `@Cron`, have marked the method, and will look for it on the wrapper. */
function disguise(method: Method, wrapper: Method): Method {
  Object.defineProperties(wrapper, Object.getOwnPropertyDescriptors(method));
  const reflect = Reflect as unknown as Metadata;
  for (const key of reflect.getOwnMetadataKeys?.(method) ?? []) {
    reflect.defineMetadata(key, reflect.getOwnMetadata(key, method), wrapper);
  }
  return wrapper;
}

/**
 * Runs a method under `withLock`. The name is fixed, or is worked out from the method's arguments.
 *
 * @example
 * import { memoryStore } from "tickguard";
 * import { createLocks, locked } from "tickguard/locks";
 *
 * const locks = createLocks({ store: memoryStore() });
 *
 * class Orders { @locked((id) => `order:${id}`, { locks, waitFor: "5s" }) async ship(id: string) {} }
 */
export function locked<This, Args extends unknown[] = []>(
  name: LockNames | ((this: This, ...args: Args) => LockNames),
  options: LockedOptions<This>,
): LockedDecorator<This, Args> {
  const { locks, ...lockOptions } = options ?? {};
  const locksOf = orFunction(parseLocks)(locks, "locks");
  // A mistake shows when the class is defined, not at the first call.
  parseLockOptions(lockOptions);
  if (typeof name !== "function") parseNames(name);

  const wrap = (method: Method): Method =>
    disguise(method, async function (...args) {
      const names = typeof name === "function" ? name.apply(this as This, args as Args) : name;
      return locksOf(this).withLock(names, lockOptions, () => method.apply(this, args));
    });

  return ((target: unknown, context: { kind?: string }, descriptor?: PropertyDescriptor) => {
    if (context.kind === "method") return wrap(target as Method);
    if (typeof descriptor?.value === "function") return { ...descriptor, value: wrap(descriptor.value) };
    throw new ConfigError("@locked goes on a method. For anything else, call withLock.");
  }) as LockedDecorator<This, Args>;
}

import { ConfigError } from "../options/errors.ts";
import { parseFunction, parseOptions } from "../options/parse-options.ts";
import { DEFAULT_NAMESPACE, parseStore } from "../store/options.ts";
import { type Busy, LockTimeoutError } from "./busy.ts";
import type { LockEnd } from "./events.ts";
import type { Hold } from "./hold.ts";
import {
  checkLockSettings,
  DEFAULT_HEARTBEAT_MS,
  type GivenName,
  LOCKS_OPTIONS,
  type LockName,
  type LockOptions,
  type LockSettings,
  type LocksOptions,
  parseLockOptions,
  parseNames,
} from "./options.ts";
import { runHolding } from "./reentry.ts";
import { type Taken, takeAll } from "./take-all.ts";

interface Held {
  /** Aborts, with a `LeaseLostError`, before anybody else can take the lock. */
  signal: AbortSignal;
  /** When the signal aborts at the latest, on this machine's clock. */
  deadline: Date;
  /** Asks the store. Throws `LeaseLostError` if the lock is gone, and `StoreError` if it cannot tell. */
  assertHeld(): Promise<void>;
}

export interface Lock extends Held {
  /** Rises with each new holder of this name, for downstream writes to check. */
  fence: number;
}

/** The lock on an array of names. */
export interface MultiLock<Name extends LockName = LockName> extends Held {
  /** The fence of each name. Fences of different names do not compare. */
  fences: Record<Name extends bigint ? `${Name}` : Name, number>;
}

export type LockNames = LockName | readonly LockName[];

type LockOn<Names> = Names extends readonly (infer Name extends LockName)[] ? MultiLock<Name> : Lock;

type Work<Names, T> = (lock: LockOn<Names>) => T | PromiseLike<T>;

// Not `AsyncDisposable`, which a project without the `esnext.disposable` library could not compile.
type DisposeKey = SymbolConstructor extends { asyncDispose: infer Key extends symbol } ? Key : never;

export type LockHandle<Names extends LockNames = string> = LockOn<Names> &
  Record<DisposeKey, () => Promise<void>> & {
    /** Frees the lock, and says how that went. It never throws, and a second call gives the same answer. */
    release(): Promise<LockEnd>;
  };

export type LockOutcome<T> = { status: "ran"; value: T; lease: LockEnd } | Busy;

export interface Locks {
  /** Runs the function under the lock and gives its value. A busy lock is a `LockTimeoutError`. */
  withLock<const Names extends LockNames, T>(name: Names, options: LockOptions, work: Work<Names, T>): Promise<T>;
  withLock<const Names extends LockNames, T>(name: Names, work: Work<Names, T>): Promise<T>;
  /** As `withLock`, but a busy lock is a value, and so is how the lease ended. */
  tryWithLock<const Names extends LockNames, T>(
    name: Names,
    options: LockOptions,
    work: Work<Names, T>,
  ): Promise<LockOutcome<T>>;
  tryWithLock<const Names extends LockNames, T>(name: Names, work: Work<Names, T>): Promise<LockOutcome<T>>;
  /** Gives a handle for `await using`. Later calls do not re-enter it: they wait for it like any other caller. */
  acquire<const Names extends LockNames>(name: Names, options?: LockOptions): Promise<LockHandle<Names>>;
}

/** The locks of one call, with what its caller sees of them. */
interface Granted extends Taken {
  lock: Lock | MultiLock;
}

type Use<T> = (taken: Granted | Busy) => T | Promise<T>;

const cleanName = ([, clean]: GivenName): string => clean;

function present(isArray: boolean, names: GivenName[], byName: Taken["holds"]): Lock | MultiLock {
  const entries = names.map(([given, clean]): [string, Hold] => [given, byName.get(clean) as Hold]);
  const holds = [...new Set(entries.map(([, hold]) => hold))];
  const [{ fence, signal, deadline, assertHeld }] = holds as [Hold];
  if (!isArray) return { fence, signal, deadline: new Date(deadline), assertHeld };
  return {
    fences: Object.fromEntries(entries.map(([given, hold]) => [given, hold.fence])),
    signal: AbortSignal.any(holds.map((hold) => hold.signal)),
    deadline: new Date(Math.min(...holds.map((hold) => hold.deadline.getTime()))),
    assertHeld: async () => void (await Promise.all(holds.map((hold) => hold.assertHeld()))),
  };
}

async function runUnder(
  { lock, holds, release }: Granted,
  work: (lock: Held) => unknown,
): Promise<LockOutcome<unknown>> {
  let value: unknown;
  try {
    value = await runHolding([...holds.values()], () => work(lock));
  } catch (error) {
    await release();
    throw error;
  }
  return { status: "ran", value, lease: await release() };
}

function toValue(outcome: LockOutcome<unknown>): unknown {
  if (outcome.status === "busy") throw new LockTimeoutError(outcome);
  return outcome.value;
}

function toHandle(taken: Granted | Busy): unknown {
  if ("status" in taken) throw new LockTimeoutError(taken);
  let end: Promise<LockEnd> | undefined;
  const release = (): Promise<LockEnd> => (end ??= taken.release());
  return { ...taken.lock, release, [Symbol.asyncDispose]: async () => void (await release()) };
}

/**
 * Makes locks that exclude every process on the same store.
 *
 * @example
 * import { memoryStore } from "tickguard";
 * import { createLocks } from "tickguard/locks";
 *
 * const locks = createLocks({ store: memoryStore() });
 * const fence = await locks.withLock("order:42", { waitFor: "5s" }, (lock) => lock.fence);
 */
export function createLocks(options: LocksOptions): Locks {
  const { store, stores, ...parsed } = parseOptions(LOCKS_OPTIONS, options);
  if (store && stores) throw new ConfigError("Give either store or stores, not both.");
  const defaults: LockSettings = {
    namespace: DEFAULT_NAMESPACE,
    heartbeat: DEFAULT_HEARTBEAT_MS,
    mode: "write",
    permits: 1,
    ...parsed,
    stores: (stores as LockSettings["stores"] | undefined) ?? [parseStore(store, "store")],
  };
  checkLockSettings(defaults);

  /** It awaits nothing, since a suspended function would take half a kilobyte for each call that waits. */
  function take<T>(name: unknown, lockOptions: unknown, outlastsLimit: boolean, use: Use<T>): Promise<T> {
    const names = parseNames(name);
    const settings = { ...defaults, ...parseLockOptions(lockOptions), outlastsLimit };
    checkLockSettings(settings);
    const isArray = Array.isArray(name);
    return takeAll(settings, names.map(cleanName)).then((taken) =>
      use("status" in taken ? taken : { ...taken, lock: present(isArray, names, taken.holds) }),
    );
  }

  async function tryWithLock(name: unknown, ...rest: unknown[]): Promise<LockOutcome<unknown>> {
    const [lockOptions, given] = rest.length > 1 ? rest : [undefined, ...rest];
    const work = parseFunction<(lock: Held) => unknown>(given, "The last argument");
    return take(name, lockOptions, true, (taken) => ("status" in taken ? taken : runUnder(taken, work)));
  }

  const withLock = (name: unknown, ...rest: unknown[]): Promise<unknown> => tryWithLock(name, ...rest).then(toValue);

  // A handle may never be released, so its lease does not outlast the limit.
  const acquire = async (name: unknown, lockOptions?: unknown): Promise<unknown> =>
    take(name, lockOptions, false, toHandle);

  return { withLock, tryWithLock, acquire } as Locks;
}

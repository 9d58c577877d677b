export { type Busy, LockTimeoutError } from "./busy.ts";
export type { BusyReason, LockEnd, LockEvent, LockEventDetails, LockEventSource } from "./events.ts";
export { type LockedDecorator, type LockedOptions, locked } from "./locked.ts";
export {
  createLocks,
  type Lock,
  type LockHandle,
  type LockNames,
  type LockOutcome,
  type Locks,
  type MultiLock,
} from "./locks.ts";
export type { LockHolder, LockWaiter } from "./operate.ts";
export type { LockDefaults, LockName, LockOptions, LocksOptions } from "./options.ts";
export type { LockMode } from "./state.ts";

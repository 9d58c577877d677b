// A program written against the release, which is only type-checked. Never change it to make it pass.

import type {
  CallOptions,
  ConfigError,
  Guard,
  GuardEvent,
  LeaseEnd,
  LeaseLostError,
  Leg,
  NextRow,
  Outcome,
  Run,
  Skipped,
  SkipReason,
  Store,
  StoreErrorKind,
} from "tickguard";
import { StoreError, UnfinishedTickError } from "tickguard";
import { type Health, type JobStatus, type LockStatus, type RefusalReason, RefusedError } from "tickguard/admin";
import type { LambdaContext } from "tickguard/lambda";
import type {
  Busy,
  BusyReason,
  Lock,
  LockEvent,
  LockHandle,
  LockOutcome,
  LockTimeoutError,
  MultiLock,
} from "tickguard/locks";
import type { GuardedContext } from "tickguard/middy";
import type { ConformanceCase } from "tickguard/testing";

// What users build by hand: a store, and the values of their own tests. A new field in these must be optional.

const time = { earliest: 0, latest: 0 };
export const store: Store = {
  read: async (_key: string, _options?: CallOptions) => ({ row: undefined, time }),
  swap: async (_key: string, _rev: string | undefined, { rev, state }: NextRow) => ({ row: { rev, state }, time }),
  list: async (key: string, cursor?: string) => ({ rows: [{ key, rev: "a", state: "" }], cursor, time }),
};

const skipped: Skipped = { status: "skipped", reason: "running", message: "Skipped.", unfinished: false };
export const outcomes: Outcome<number>[] = [
  { status: "ran", value: 1, lease: "released" },
  { status: "continued" },
  skipped,
];
export const guard: Guard = { run: async () => skipped };
export const leg: Leg = { name: "billing", key: undefined, tick: new Date() };
export const context: LambdaContext = { awsRequestId: "request-1", getRemainingTimeInMillis: () => 1000 };

export const status: JobStatus = {
  name: "billing",
  state: "running",
  health: "ok",
  explanation: "It runs.",
  fence: 1,
  lease: { holder: "worker-1", fence: 1, attempt: 1, startedAt: new Date(), expiresAt: new Date(), expired: false },
  reopened: [],
  runs: [{ result: "succeeded", attempt: 1, startedAt: new Date(), durationMs: 5 }],
  asOf: new Date(),
};

// Only tickguard makes a whole run, so it may gain members. A job's test gives the part that the job uses.
export const run = { tick: new Date(), attempt: 1, signal: new AbortController().signal } as Run;

export const errors = [
  new StoreError("Down."),
  new StoreError("Denied.", { kind: "refused", cause: new Error("403") }),
  new UnfinishedTickError(skipped),
  new RefusedError("unknown", "No such job."),
];

// What users read. Each keeps its type, and a union of names may grow.

type Keeps<Actual extends Released, Released> = Actual;
type Case<Union, Tag> = Extract<Union, Tag>;
type Optional<T> = T | undefined;
type Held = { signal: AbortSignal; deadline: Date; assertHeld(): Promise<void> };
type Started = { tick?: Optional<Date>; attempt: number; startedAt: Date };
type Holder = { holder: string; mode: string; startedAt: Date };

export type Fields = [
  Keeps<Run, Held & { name: string; key: Optional<string>; attempt: number; fence: number; idempotencyKey: string }>,
  Keeps<Run, { tick: Optional<Date>; lastSucceededTick: Optional<Date>; checkpoint: unknown }>,
  Keeps<Run, { save(value: unknown): Promise<void>; continueLater(value: unknown): { status: "continued" } }>,
  Keeps<GuardedContext, { tickguard: Run }>,
  Keeps<Outcome<number>["status"], "ran" | "skipped" | "continued">,
  Keeps<Case<Outcome<number>, { status: "ran" }>, { value: number; lease: LeaseEnd }>,
  Keeps<Skipped, { reason: SkipReason; message: string; unfinished: boolean }>,
  Keeps<Pick<Skipped, "holder" | "until">, { holder?: Optional<string>; until?: Optional<Date> }>,
  Keeps<NextRow["deleteAt"], Optional<number>>,
  Keeps<CallOptions["signal"], Optional<AbortSignal>>,
  Keeps<JobStatus, { name: string; health: Health; explanation: string; fence: number; reopened: Date[]; asOf: Date }>,
  Keeps<JobStatus["key"], Optional<string>>,
  Keeps<JobStatus["nextDue" | "pausedAt" | "heldUntil"], Optional<Date>>,
  Keeps<JobStatus["schedule"], Optional<object>>,
  Keeps<JobStatus["progress"], Optional<{ tick?: Optional<Date>; legs: number }>>,
  Keeps<JobStatus["lease"], Optional<Started & { holder: string; fence: number; expiresAt: Date; expired: boolean }>>,
  Keeps<JobStatus["runs"], (Started & { result: string; durationMs: number })[]>,
  Keeps<LockStatus, { name: string; state: string; mode: Optional<string>; permits: number; fence: number }>,
  Keeps<LockStatus, { holders: (Holder & { fence: number; expiresAt: Date })[]; waiters: Holder[] }>,
  Keeps<LockStatus["explanation"], Optional<string>>,
  Keeps<Lock, Held & { fence: number }>,
  Keeps<MultiLock<"a" | "b">, Held & { fences: { a: number; b: number } }>,
  Keeps<LockHandle, Lock & AsyncDisposable & { release(): Promise<LeaseEnd> }>,
  Keeps<LockOutcome<number>, { status: "ran"; value: number; lease: LeaseEnd } | Busy>,
  Keeps<
    Busy,
    { status: "busy"; name: string; reason: BusyReason; holders: Holder[]; waitedMs: number; message: string }
  >,
  Keeps<ConfigError, Error & { code: "TICKGUARD_CONFIG" }>,
  Keeps<StoreError, Error & { code: "TICKGUARD_STORE"; kind: StoreErrorKind }>,
  Keeps<LeaseLostError, Error & { code: "TICKGUARD_LEASE_LOST" }>,
  Keeps<UnfinishedTickError, Error & { code: "TICKGUARD_UNFINISHED_TICK"; outcome: Skipped }>,
  Keeps<RefusedError, Error & { code: "TICKGUARD_REFUSED"; reason: RefusalReason }>,
  Keeps<LockTimeoutError, Error & { code: "TICKGUARD_LOCK_TIMEOUT"; busy: Busy }>,
  Keeps<ConformanceCase, { name: string; run(connect: () => Store): Promise<void> }>,
];

type Event<Type> = Case<GuardEvent | LockEvent, { type: Type }>;

export type Events = [
  Keeps<GuardEvent, { namespace: string; name: string; key: Optional<string>; tick: Optional<Date>; runId: string }>,
  Keeps<Event<"started">, { attempt: number; fence: number; holder: string }>,
  Keeps<Event<"finished">, { result: string; attempt: number; fence: number; durationMs: number; lease: LeaseEnd }>,
  Keeps<Event<"finished">["error"], unknown>,
  Keeps<Event<"skipped">, { reason: SkipReason; message: string; unfinished: boolean }>,
  Keeps<Event<"warning">, { code: string; message: string }>,
  Keeps<Event<"renewed" | "lock-renewed">, { expiresAt: Date }>,
  Keeps<Event<"lease-lost" | "lock-lost">, { error: LeaseLostError }>,
  Keeps<Event<"store-error" | "lock-store-error">, { operation: string; error: StoreError }>,
  Keeps<LockEvent, { namespace: string; name: string; family: Optional<string>; mode: string; lockId: string }>,
  Keeps<Event<"lock-acquired">, { waitedMs: number; fence: number; holder: string }>,
  Keeps<Event<"lock-busy">, { waitedMs: number; reason: string }>,
  Keeps<Event<"lock-released">, { waitedMs: number; heldMs: number; fence: number; lease: LeaseEnd }>,
];

export const names = [
  ["paused", "duplicate", "running", "superseded", "exhausted", "too-soon"] satisfies SkipReason[],
  ["released", "lost", "unconfirmed", "none"] satisfies LeaseEnd[],
  ["unavailable", "refused", "unreadable"] satisfies StoreErrorKind[],
  ["ok", "failing", "overdue", "stuck", "unknown"] satisfies Health[],
  ["idle", "running", "paused", "unknown"] satisfies JobStatus["state"][],
  ["succeeded", "failed", "abandoned", "continued"] satisfies JobStatus["runs"][number]["result"][],
  ["free", "held", "unknown"] satisfies LockStatus["state"][],
  ["held", "queue-full", "contended"] satisfies BusyReason[],
  ["unknown", "replaced", "succeeded", "running", "abandoned", "forgotten", "not-blocked"] satisfies RefusalReason[],
  ["started", "finished", "skipped", "warning", "renewed", "lease-lost", "store-error"] satisfies GuardEvent["type"][],
  [
    "lock-acquired",
    "lock-busy",
    "lock-renewed",
    "lock-lost",
    "lock-released",
    "lock-store-error",
  ] satisfies LockEvent["type"][],
  [
    "tick-ahead",
    "hold-too-tight",
    "crons-collide",
    "catch-up-cut",
    "catch-up-dropped",
  ] satisfies Event<"warning">["code"][],
];

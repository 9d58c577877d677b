export type { AlertType, ErrorText, RunResult } from "../jobs/ledger.ts";
export type { Secret } from "../triggers/http/secret.ts";
export {
  type Admin,
  type AdminOptions,
  type BackfillOptions,
  type Changed,
  createAdmin,
  type ReleaseOptions,
  type ResolveOptions,
  type RetryOptions,
  type Tenant,
  type TicksOptions,
  type TriggerOptions,
} from "./admin.ts";
export type { Alert } from "./alerts/raise.ts";
export type { FanOutStatus } from "./fan-out.ts";
export { type AdminHandler, type AdminHandlerOptions, adminHandler } from "./handler/admin-handler.ts";
export type { Access } from "./handler/context.ts";
export type { Health } from "./health/index.ts";
export type { LockStatus } from "./locks.ts";
export { type RefusalReason, RefusedError } from "./refused.ts";
export type { JobStatus, LeaseStatus, RunStatus } from "./status.ts";
export type { TickStatus } from "./tick-status.ts";

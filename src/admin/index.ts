export type { RunResult } from "../jobs/ledger.ts";
export type { Secret } from "../triggers/http/secret.ts";
export {
  type Admin,
  type AdminOptions,
  createAdmin,
  type ReleaseOptions,
  type ResolveOptions,
  type RetryOptions,
  type Tenant,
} from "./admin.ts";
export type { FanOutStatus } from "./fan-out.ts";
export { type AdminHandler, type AdminHandlerOptions, adminHandler } from "./handler/admin-handler.ts";
export type { Access } from "./handler/context.ts";
export type { Health } from "./health/index.ts";
export type { LockStatus } from "./locks.ts";
export { type RefusalReason, RefusedError } from "./refused.ts";
export type { JobStatus, LeaseStatus, RunStatus } from "./status.ts";

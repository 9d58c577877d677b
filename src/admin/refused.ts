/**
 * - `unknown`: the store has no such job or lock.
 * - `replaced`: the fence is not that of the latest holder.
 * - `succeeded`, `running`, `abandoned`, `forgotten`: the tick has done its work, or may have.
 * - `not-blocked`: nothing keeps the tick from running.
 */
export type RefusalReason =
  "unknown" | "replaced" | "succeeded" | "running" | "abandoned" | "forgotten" | "not-blocked";

/** An operator's change does not fit the state that it met, and nothing was written. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";
  readonly code = "TICKGUARD_REFUSED";
  readonly reason: RefusalReason;

  constructor(reason: RefusalReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

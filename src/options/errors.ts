/** An option or an input is wrong, or past a limit. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly code = "TICKGUARD_CONFIG";
}

/**
 * - `unavailable`: no answer, or a fault that may pass. The only kind that is retried.
 * - `refused`: the store said no, as for a missing table or wrong credentials.
 * - `unreadable`: the row is not ours, or needs a newer tickguard. `onStoreError` never covers it.
 */
export type StoreErrorKind = "unavailable" | "refused" | "unreadable";

/** The store could not say whether the job may run. */
export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly code = "TICKGUARD_STORE";
  readonly kind: StoreErrorKind;

  constructor(message: string, { kind = "unavailable", cause }: { kind?: StoreErrorKind; cause?: unknown } = {}) {
    super(message, cause ? { cause: scrub(cause) } : {});
    this.kind = kind;
  }
}

/** The lease has ended or is about to. It is the reason on an aborted `run.signal`. */
export class LeaseLostError extends Error {
  override readonly name = "LeaseLostError";
  readonly code = "TICKGUARD_LEASE_LOST";
}

/**
 * Clients quote commands, signed requests, headers and URLs in their errors, in the message or in
 * fields beside it. Gives a copy without them, or the error itself if it has nothing to drop.
 */
export function scrub(thrown: unknown, depth = 3): Error {
  const error: Error & { code?: unknown } = thrown instanceof Error ? thrown : new Error(String(thrown));
  const { name, code, cause } = error;
  const message = error.message
    .replace(/(\n|, command was).*/s, "")
    .replace(/(Bearer ).*|(\/\/)\S*@|(\?\w+=)\S*/g, "$1$2$3…")
    .slice(0, 300);
  if (
    message === error.message &&
    Object.getOwnPropertyNames(error).every((field) => /^(name|code|kind|message|stack)$/.test(field))
  )
    return error;
  return Object.assign(new Error(message, cause && depth ? { cause: scrub(cause, depth - 1) } : {}), { name, code });
}

export const foreignRow = (key: string): StoreError =>
  new StoreError(
    `The row "${key}" is not tickguard's, so it was left alone. Use another namespace or name, or remove the row.`,
    { kind: "unreadable" },
  );

/** Objects are shown by type alone, since a misplaced one may hold credentials. */
const show = (value: unknown): string => {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 60));
  return Object(value) === value && !(value instanceof Date) ? `a value of type ${typeof value}` : String(value);
};

export const invalid = (option: string, value: unknown, expected: string): ConfigError =>
  new ConfigError(`${option} must be ${expected}, but got ${show(value)}.`);

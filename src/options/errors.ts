import { matchAcrossBuilds } from "./across-builds.ts";
import { withoutSecrets } from "./secrets.ts";

/** An option or an input is wrong, or past a limit. */
export class ConfigError extends Error {
  static {
    matchAcrossBuilds(ConfigError, "ConfigError");
  }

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
  static {
    matchAcrossBuilds(StoreError, "StoreError");
  }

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
  static {
    matchAcrossBuilds(LeaseLostError, "LeaseLostError");
  }

  override readonly name = "LeaseLostError";
  readonly code = "TICKGUARD_LEASE_LOST";
}

const MAX_MESSAGE_LENGTH = 300;
const MAX_CAUSES = 3;
const HARMLESS_FIELDS = ["name", "code", "kind", "message", "stack"];

/**
 * Clients quote commands, signed requests, headers and URLs in their errors, in the message or in
 * fields beside it. Gives a copy without them, or the error itself if it has nothing to drop.
 */
export function scrub(thrown: unknown, causesLeft = MAX_CAUSES): Error {
  const error: Error & { code?: unknown } = thrown instanceof Error ? thrown : new Error(String(thrown));
  const message = withoutSecrets(error.message).slice(0, MAX_MESSAGE_LENGTH);
  const hasOnlyHarmlessFields = Object.getOwnPropertyNames(error).every((field) => HARMLESS_FIELDS.includes(field));
  if (message === error.message && hasOnlyHarmlessFields) return error;

  const options = error.cause && causesLeft > 0 ? { cause: scrub(error.cause, causesLeft - 1) } : {};
  return Object.assign(new Error(message, options), { name: error.name, code: error.code });
}

export const foreignRow = (key: string): StoreError =>
  new StoreError(
    `The row "${key}" is not tickguard's, so it was left alone. Use another namespace or name, or remove the row.`,
    { kind: "unreadable" },
  );

const MAX_SHOWN_LENGTH = 60;

/** Objects are shown by type alone, since a misplaced one may hold credentials. */
function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, MAX_SHOWN_LENGTH));
  if (value === null || value instanceof Date) return String(value);
  if (typeof value === "object" || typeof value === "function") return `a value of type ${typeof value}`;
  return String(value);
}

export const invalid = (option: string, value: unknown, expected: string): ConfigError =>
  new ConfigError(`${option} must be ${expected}, but got ${show(value)}.`);

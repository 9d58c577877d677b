import { RefusedError } from "../admin/refused.ts";
import { ConfigError, StoreError, scrub } from "../options/errors.ts";
import { systemHost } from "../store/host.ts";
import { inTime } from "../store/sleep.ts";

/** A failure that is neither the store's nor the command line's. */
export class CommandError extends Error {
  static readonly code = "TICKGUARD_COMMAND";
  readonly code: string;

  constructor(message: string, code = CommandError.code) {
    super(message);
    this.code = code;
  }
}

/** The admin API's words name its options. */
export const inFlags = (text: string): string =>
  text
    .replace(/(?<=\b(?:[Uu]se|with) )force\b/g, "--force")
    .replace(/\bincludeUnknown\b/g, "--include-unknown")
    .replace("Name a key", "Name one with --key")
    .replace("with keys, and unschedule each", 'with "tickguard keys", and give each to "tickguard unschedule"')
    .replace("include the unknown ones", "add --include-unknown");

export function messageOf(error: unknown): string {
  // The stores' own advice is for those who write code.
  const missing = error instanceof StoreError && /^The (DynamoDB )?table .* does not exist[^.]*\./.exec(error.message);
  if (missing) return `${missing[0]} Check the address, or make it with: tickguard init`;
  if (error instanceof StoreError) return error.message.replace("raise storeTimeout", "raise --timeout");
  if (error instanceof RefusedError) return inFlags(error.message);
  if (error instanceof CommandError || error instanceof ConfigError) return error.message;
  const { message, name } = scrub(error);
  return message || String(Object(error).code ?? name);
}

/** For the calls that the core's time limit does not cover. */
export function within<T>(timeoutMs: number, work: PromiseLike<T>): Promise<T> {
  const message = `The store did not answer within ${timeoutMs} ms. Check its address, or raise --timeout.`;
  return inTime(
    systemHost,
    timeoutMs,
    () => work,
    () => new StoreError(message),
  );
}

import { scrub } from "../options/errors.ts";
import type { ErrorText } from "./ledger.ts";

/** The `describeError` option. */
export type Describe = ((error: unknown) => unknown) | false;

const MAX_NAME_BYTES = 40;
const MAX_MESSAGE_BYTES = 200;
// A pattern need not search all of a message that holds a whole response.
const MAX_SEARCHED_LENGTH = 2000;

const NAMED_SECRET =
  /((?:password|passwd|pwd|secret|token|api[_ -]?key|authorization)["']?\s*[=:]\s*)(?:"[^"]*"?|'[^']*'?|(?:basic |bearer )?[^\s;,&]+)/gi;

function cleanLine(text: string, maxBytes: number): string {
  const { message } = scrub(text.trim().slice(0, MAX_SEARCHED_LENGTH).replace(NAMED_SECRET, "$1…"));
  const line = message.replace(/\p{Cc}/gu, " ").trim();
  // It stops before a character that does not fit whole.
  return line.slice(0, new TextEncoder().encodeInto(line, new Uint8Array(maxBytes)).read);
}

/** Never throws, since that would keep the run's result from being recorded. */
export function errorTextOf(error: unknown, describe: Describe | undefined): ErrorText | undefined {
  if (describe === false) return undefined;
  try {
    const own = typeof error === "string" ? { message: error } : Object(error);
    const given = describe ? describe(error) : own;
    if (given === undefined) return undefined;
    const { name = own.name, message } = typeof given === "string" ? { message: given, name: own.name } : Object(given);
    return {
      name: typeof name === "string" ? cleanLine(name, MAX_NAME_BYTES) : "Error",
      message: typeof message === "string" ? cleanLine(message, MAX_MESSAGE_BYTES) : "",
    };
  } catch {
    return undefined;
  }
}

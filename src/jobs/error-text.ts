import { scrub } from "../options/errors.ts";
import type { ErrorText } from "./ledger.ts";

/** The `describeError` option. */
export type Describe = ((error: unknown) => unknown) | false;

const MAX_NAME_BYTES = 40;
const MAX_MESSAGE_BYTES = 200;
// A pattern need not search all of a message that holds a whole response.
const MAX_SEARCHED_LENGTH = 2000;

const SECRET_NAME =
  /passw(?:or)?d|passphrase|\bpass(?==)|pwd|secret|token|(?:api|access|account|private|secret)[_ -]?key|authorization|cookie/;
const VALUE = /\\?"[^"]*"?|'[^']*'?|(?:basic |bearer |token )?[^\s;,&]+/;

// In each, the group is what stays.
const SECRETS = [
  new RegExp(String.raw`((?:${SECRET_NAME.source})\\?["']?\s*(?:=>|[=:])\s*|--password +)(?:${VALUE.source})`, "gi"),
  // The keys of Stripe, OpenAI, GitHub and Slack, a JSON Web Token, and a Slack webhook.
  /\b([rs]k_live_|[rs]k_test_|sk-|gh[opsu]_|xox[abp]-|eyJ|hooks\.slack\.com\/)[\w./-]{12,}/g,
  /\b(Basic )(?=\S*[A-Z\d])[\w+/=]{12,}/g,
  // An address with no scheme, or with a space in its password. Digits alone are a port.
  /(\w:)[^\s/@]+(?=@)/g,
  /(\/\/[\w.-]*:)(?!\d+\b)[^/@]+(?=@)/g,
];

function cleanLine(text: string, maxBytes: number): string {
  const searched = text.trim().slice(0, MAX_SEARCHED_LENGTH);
  const { message } = scrub(SECRETS.reduce((rest, secret) => rest.replace(secret, "$1…"), searched));
  const line = message.replace(/\p{Cc}/gu, " ").trim();
  // It stops before a character that does not fit whole.
  return line.slice(0, new TextEncoder().encodeInto(line, new Uint8Array(maxBytes)).read);
}

/** Node's error for a connection that failed at every address has a code, and no message. */
function ownText(error: unknown): { name?: unknown; message: unknown } {
  if (Object(error) !== error) return { message: String(error) };
  const { name, message, code } = Object(error);
  return { name, message: message || code };
}

/** Never throws, since that would keep the run's result from being recorded. */
export function errorTextOf(error: unknown, describe: Describe | undefined): ErrorText | undefined {
  if (describe === false) return undefined;
  try {
    const own = ownText(error);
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

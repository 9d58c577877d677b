// No error here quotes the address, which may hold a password.

import { unescape as decode } from "node:querystring";
import { ConfigError } from "../../options/errors.ts";
import { didYouMean } from "../text.ts";

export interface Address {
  /** In lower case, with no colon. */
  scheme: string;
  user: string;
  password: string;
  /** As typed. It may be several hosts, or a table's ARN, so `URL` cannot parse every address. */
  host: string;
  path: string;
  query: URLSearchParams;
}

const PARTS = /^([a-z][\w+-]*):(?:\/\/(?:([^:/?#]*)(?::([^/?#]*))?@)?([^/?#]*))?([^?]*)(?:\?(.*))?$/is;

export function parseAddress(text: string, passwordFromEnv = ""): Address | undefined {
  const [, scheme, user = "", password, host = "", path = "", query = ""] = PARTS.exec(text) ?? [];
  if (!scheme) return undefined;
  // The start of such a password would pass for the host.
  if (host && (path + query).includes("@")) {
    throw new ConfigError(
      "The store's address has an @ after its host. Percent-encode / ? # and @ in a password, or set TICKGUARD_STORE_PASSWORD.",
    );
  }
  return {
    scheme: scheme.toLowerCase(),
    user: decode(user),
    password: password ? decode(password) : passwordFromEnv,
    host: host.trim(),
    path,
    query: new URLSearchParams(query),
  };
}

export function joinAddress({ scheme, user, password, host, path, query }: Address): string {
  const login = user || password ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : "";
  return `${scheme}://${login}${host}${path}${String(query) && `?${query}`}`;
}

/** For a client that takes a URL. */
export function toUrl(address: Address): string {
  const { scheme, host } = address;
  const url = joinAddress(address);
  if (host && URL.canParse(url)) return url;
  throw new ConfigError(`The store's address needs a host, as in ${scheme}://HOST:PORT.`);
}

/** Takes our own options out of the query, in any letter case. `othersPass` leaves the rest to the client. */
export function takeOptions<Name extends string>(
  { scheme, query }: Address,
  names: Name[],
  othersPass = false,
): Partial<Record<Name, string>> {
  const options: Partial<Record<Name, string>> = {};
  for (const [typed, value] of [...query]) {
    const name = names.find((each) => each.toLowerCase() === typed.replace(/[\s_-]/g, "").toLowerCase());
    if (name) {
      options[name] = value.trim();
      query.delete(typed);
    } else if (!othersPass) {
      const known = names.length ? `It takes ${names.join(", ")}.` : "It takes none.";
      throw new ConfigError(`A ${scheme} address has no option "${typed}".${didYouMean(typed, names)} ${known}`);
    }
  }
  return options;
}

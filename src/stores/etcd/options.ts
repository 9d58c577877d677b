import { ConfigError } from "../../options/errors.ts";
import { label } from "../../options/names.ts";
import { type Parser, parseFunction, parseOptions } from "../../options/parse-options.ts";

type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface EtcdStoreOptions {
  /** A member's client URL, such as `http://localhost:2379`. For several, give a list or use commas. */
  url: string | readonly string[];
  /**
   * What every key starts with. A slash is added if it does not end in one.
   * @default "/tickguard/"
   */
  prefix?: string | undefined;
  /** For a cluster with authentication on. */
  user?: string | undefined;
  password?: string | undefined;
  /** Sends the requests, for a client certificate or a private CA. By default the global `fetch`. */
  fetch?: Fetch | undefined;
}

export interface Settings {
  urls: string[];
  prefix: string;
  login: { name: string; password: string } | undefined;
  fetch: Fetch;
}

// No error here quotes a URL or a password.

function parseUrl(value: unknown): string {
  const text = String(value).trim();
  if (!/^https?:\/\/[^?#]+$/i.test(text) || !URL.canParse(text)) {
    throw new ConfigError('url must be the client URL of an etcd member, such as "http://localhost:2379".');
  }
  if (text.includes("@")) throw new ConfigError("url must hold no login. Give the options user and password.");
  return new URL(text).href.replace(/\/+$/, "");
}

const parseUrls: Parser<string[]> = (value) => String(value).split(",").map(parseUrl);

const parsePrefix: Parser<string> = (value = "/tickguard/", option) =>
  label("/shop/tickguard/")(value, option).replace(/\/?$/, "/");

const parsePassword: Parser<string> = (value) => {
  if (typeof value === "string" && value !== "") return value;
  throw new ConfigError("password must be text, and not empty.");
};

const OPTIONS = {
  url: parseUrls,
  prefix: parsePrefix,
  user: label("tickguard"),
  password: parsePassword,
  fetch: parseFunction<Fetch>,
};

export function parseSettings(options: EtcdStoreOptions): Settings {
  if (typeof options !== "object") {
    throw new ConfigError('etcdStore needs options, such as { url: "http://localhost:2379" }.');
  }
  const { url, prefix, user, password, fetch } = parseOptions(OPTIONS, options, ["url", "prefix"]);
  if (Boolean(user) !== Boolean(password)) throw new ConfigError("etcd needs both user and password, or neither.");
  return {
    urls: url,
    prefix,
    login: user && password ? { name: user, password } : undefined,
    fetch: fetch ?? ((...request) => globalThis.fetch(...request)),
  };
}

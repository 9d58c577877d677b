import { unescape as decode } from "node:querystring";
import { ConfigError } from "../../options/errors.ts";
import { openGateway } from "../../stores/etcd/gateway.ts";
import { layoutUnder, removalOf } from "../../stores/etcd/layout.ts";
import { parseSettings } from "../../stores/etcd/options.ts";
import { etcdStore } from "../../stores/etcd/store.ts";
import { type Address, takeOptions } from "./address.ts";
import type { Connection } from "./connection.ts";

const DEFAULT_PORT = 2379;

function urlsOf({ scheme, host }: Address): string[] {
  return host.split(",").map((typed) => {
    const member = typed.trim();
    const url = `${scheme === "etcds" ? "https" : "http"}://${member}${/:\d+$/.test(member) ? "" : `:${DEFAULT_PORT}`}`;
    if (URL.canParse(url)) return url;
    throw new ConfigError(`The store's address must be like ${scheme}://HOST:2379, with commas between hosts.`);
  });
}

export async function connect(address: Address): Promise<Connection> {
  // A prefix that starts with no slash cannot be written as a path.
  const { prefix = decode(address.path).replace(/^\/$/, "") } = takeOptions(address, ["prefix"]);
  const options = {
    url: urlsOf(address),
    prefix: prefix || undefined,
    user: address.user || undefined,
    password: address.password || undefined,
  };
  const settings = parseSettings(options);
  const layout = layoutUnder(settings.prefix);
  return {
    store: etcdStore(options),
    grant: `Put a user in the address whose role has readwrite on the prefix "${settings.prefix}".`,
    remove: (key) => openGateway(settings)("kv/txn", { success: removalOf(layout, key) }),
    close() {},
  };
}

import type { Store } from "../../src/index.ts";
import { LOOPBACK } from "../loopback.ts";
import { type Seen, startFaultProxy } from "../proxies/fault-proxy.ts";
import { startTcpProxy, type TcpProxy } from "../proxies/tcp-proxy.ts";

/** All that another process needs to reach a server. */
export interface Address {
  port: number;
  /** A token, a URL with a user or a file's path, where the port is not enough. */
  detail?: string | undefined;
}

export interface Server extends Address {
  /** Of the Redis behind a REST bridge. */
  redisPort?: number;
  /** Kills the server and starts it again, with its data. A file has no server to restart. */
  restart?(whileDown: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

/** One row, kept in the plainest way that the client offers. Its versions count up from 0. */
export interface BareRow {
  create(state: string): Promise<unknown>;
  /** Writes the version after `version`, if the row is still at that one, and says whether it did. */
  write(version: number, state: string): Promise<boolean>;
}

export interface Connection {
  store: Store;
  bareRow?: BareRow;
  close(): unknown;
}

/** One store, for the fault test and the benchmark. */
export interface Backend {
  name: string;
  protocol: "http" | "tcp" | "file";
  /** Installs the server if need be, and gives `undefined` where it cannot. */
  find?(): Promise<unknown>;
  start(): Promise<Server>;
  connect(address: Address): Promise<Connection>;
}

export const httpUrl = ({ port }: Address): string => `http://${LOOPBACK}:${port}`;

export const isAvailable = async ({ find }: Backend): Promise<boolean> => !find || Boolean(await find());

/** Puts the proxy that suits the protocol in front of a server. Over HTTP, `onTrip` sees the request. */
export async function startProxy(
  { protocol }: Backend,
  server: Server,
  onTrip: (request?: Seen) => "drop-reply" | undefined,
): Promise<TcpProxy> {
  if (protocol === "file") return { port: server.port, stop: async () => {} };
  if (protocol === "tcp") return startTcpProxy(server.port, onTrip);
  const proxy = await startFaultProxy(httpUrl(server), { addOldItem: true });
  proxy.inject(onTrip);
  return proxy;
}

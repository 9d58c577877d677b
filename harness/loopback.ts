import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { promisify } from "node:util";

export const LOOPBACK = "127.0.0.1";

export interface Listening {
  url: string;
  port: number;
  stop(): Promise<void>;
}

/** Serves on loopback, by default on a free port. Stopping cuts the open connections. */
export async function listen(server: Server, wantedPort = 0): Promise<Listening> {
  await once(server.listen(wantedPort, LOOPBACK), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://${LOOPBACK}:${port}`,
    port,
    async stop() {
      if (!server.listening) return;
      const closed = promisify(server.close).call(server);
      server.closeAllConnections();
      await closed;
    },
  };
}

/** For a program that cannot pick its own port. */
export async function freePort(): Promise<number> {
  const { port, stop } = await listen(createServer());
  await stop();
  return port;
}

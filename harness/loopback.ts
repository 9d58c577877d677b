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
  // A server that closes an idle connection may do so just as its client sends the next request on it.
  server.keepAliveTimeout = 0;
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

// Below the range from which systems give ports to outgoing connections and to servers that ask for any.
const FIRST_PORT = 20_000;
const PAIRS = 6000;
// Processes start far apart, so that a port which one has left is not soon used again.
let nextPair = (process.pid * 97) % PAIRS;

async function tryListening(port: number): Promise<Listening | undefined> {
  try {
    return await listen(createServer().unref(), port);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return undefined;
    throw error;
  }
}

/**
 * For a server that cannot pick its own port, or that is down for a while. The port stays free however long nothing
 * listens on it: until this process ends it holds the port below, which keeps other callers away from the pair.
 */
export async function freePort(): Promise<number> {
  for (let tries = 0; tries < PAIRS; tries++) {
    const claim = await tryListening(FIRST_PORT + 2 * (nextPair++ % PAIRS));
    const probe = claim && (await tryListening(claim.port + 1));
    if (!probe) continue;
    await probe.stop();
    return probe.port;
  }
  throw new Error(`No port from ${FIRST_PORT} on is free.`);
}

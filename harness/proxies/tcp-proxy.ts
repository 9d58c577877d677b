import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { LOOPBACK } from "../loopback.ts";

export interface TcpProxy {
  port: number;
  stop(): Promise<void>;
}

/**
 * Stands between a client and a server of any protocol. `onTrip` is asked whenever a client speaks
 * first or after the server. "drop-reply" cuts the connection once the server has answered.
 */
export async function startTcpProxy(
  targetPort: number,
  onTrip: () => "drop-reply" | undefined,
  port = 0,
): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: LOOPBACK, port: targetPort, noDelay: true });
    let awaitsReply = false;
    let dropsReply = false;
    client.on("data", (chunk) => {
      if (!awaitsReply) dropsReply = onTrip() === "drop-reply";
      awaitsReply = true;
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      awaitsReply = false;
      if (dropsReply) client.destroy();
      else client.write(chunk);
    });
    client.on("close", () => upstream.destroySoon());
    upstream.on("close", () => client.destroySoon());
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      // An error is followed by "close", which the other side hears of.
      socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    }
  });
  await once(server.listen(port, LOOPBACK), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    async stop() {
      const closed = once(server.close(), "close");
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

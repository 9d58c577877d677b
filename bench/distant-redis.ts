import type { Redis } from "ioredis";
import type { Server } from "../harness/processes/backend.ts";
import { ioredisAt } from "../harness/processes/backends.ts";

export interface Distance {
  addedMs: number;
  /** Counts the requests of every client that is given this object. */
  trips: number;
}

/** Counts and delays each request. A proxy could not tell apart those that share a connection. */
export async function distantRedis(stack: AsyncDisposableStack, server: Server, distance: Distance): Promise<Redis> {
  const client = stack.adopt(await ioredisAt(server), (each) => each.disconnect());
  await client.ping();
  const send = client.sendCommand.bind(client);
  client.sendCommand = (command, stream) => {
    distance.trips++;
    setTimeout(send, distance.addedMs, command, stream);
    return command.promise;
  };
  return client;
}

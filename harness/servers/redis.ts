import { LOOPBACK } from "../loopback.ts";
import { findProgram, startProgram } from "./programs.ts";
import { type Server, startServer } from "./server.ts";

export type RedisServer = Server;

/** For `describe.skipIf(!(await findRedis()))`. */
export const findRedis = (): Promise<string | undefined> =>
  findProgram({ command: "redis-server", conda: "redis-server", apt: "redis-server" });

export async function startRedis(extraArgs: string[] = []): Promise<RedisServer> {
  const path = await findRedis();
  if (!path) throw new Error("redis-server is not installed.");
  return startServer("redis", async (folder, port) => {
    // The log is written before each reply, so it survives a kill without waiting for the disk.
    const settings = { bind: LOOPBACK, port, dir: folder, save: "", appendonly: "yes", appendfsync: "no" };
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    return {
      url: `redis://${LOOPBACK}:${port}`,
      start: () => startProgram(path, [...args, ...extraArgs], { ready: /Ready to accept connections/ }),
    };
  });
}

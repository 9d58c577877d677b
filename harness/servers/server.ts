import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, LOOPBACK } from "../loopback.ts";
import type { Running } from "./programs.ts";

export interface Server {
  host: string;
  port: number;
  /** What its client takes to connect. */
  url: string;
  /** Kills the server and starts it again on the same port, with its data. */
  restart(whileDown?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

interface Recipe {
  url: string;
  start(): Promise<Running>;
  /** Ends it as a crash would. */
  signal?: NodeJS.Signals;
}

/** Runs a server on a free port, in a temporary folder that `prepare` may fill. */
export async function startServer(
  name: string,
  prepare: (folder: string, port: number) => Promise<Recipe>,
): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), `tickguard-${name}-`));
  const removeFolder = (): Promise<void> => rm(folder, { recursive: true, force: true });
  try {
    const port = await freePort();
    const { url, start, signal = "SIGKILL" } = await prepare(folder, port);
    let running = await start();
    return {
      host: LOOPBACK,
      port,
      url,
      async restart(whileDown) {
        await running.stop(signal);
        await whileDown?.();
        running = await start();
      },
      async stop() {
        await running.stop(signal);
        await removeFolder();
      },
    };
  } catch (error) {
    await removeFolder();
    throw error;
  }
}

import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { startChild } from "../processes/child.ts";
import type { Notice, Setup } from "./replica.ts";

/** Replicas, each started again whenever it is killed. */
export interface Fleet {
  replicas(): ChildProcess[];
  /** Rejects if a replica ends by itself. */
  ended: Promise<never>;
  stop(): Promise<void>;
}

const SCRIPT = join(import.meta.dirname, "replica.ts");

export function startFleet(setups: Setup[], hear: (replica: ChildProcess, notice: Notice) => void): Fleet {
  const live = new Set<ChildProcess>();
  let isStopped = false;

  async function keepReplica(setup: Setup): Promise<void> {
    while (!isStopped) {
      const replica = startChild(SCRIPT, setup);
      live.add(replica.on("message", (notice: Notice) => hear(replica, notice)));
      const [code, signal] = await once(replica, "close");
      live.delete(replica);
      if (signal !== "SIGKILL") throw new Error(`A replica on ${setup.backend} ended with ${signal ?? code}.`);
    }
  }

  const kept = setups.map(keepReplica);
  return {
    replicas: () => [...live],
    ended: new Promise((_, reject) => Promise.all(kept).catch(reject)),
    async stop() {
      isStopped = true;
      for (const replica of live) replica.kill("SIGKILL");
      await Promise.allSettled(kept);
    },
  };
}

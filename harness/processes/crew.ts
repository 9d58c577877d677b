import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { startChild } from "./child.ts";
import type { Notice, Order, Setup } from "./contender-process.ts";
import type { Rig } from "./trial.ts";

/** One process of contenders, started again whenever it dies. */
export interface Crew {
  ready(): Promise<void>;
  deliver: Rig["deliver"];
  /** Each says whether it was seen to take effect. */
  kill(): Promise<boolean>;
  freezeDuring(wait: () => Promise<void>): Promise<boolean>;
  stop(): Promise<void>;
}

const SCRIPT = join(import.meta.dirname, "contender-process.ts");
// Some libraries set no time limit on a call.
const HUNG_MS = 60_000;

export function startCrew(setup: Setup): Crew {
  // `undefined` tells a listener that the process has died.
  const listeners = new Map<number, (notice?: Notice) => void>();
  let lastId = 0;
  let isStopped = false;
  let child: ChildProcess;
  let ready: Promise<void>;

  // A process that has just died cannot be written to, and its exit is dealt with below.
  const send = (order: Order): unknown => child.send(order, () => {});
  const killNow = (): void => void child.kill("SIGKILL");

  function spawn(): void {
    child = startChild(SCRIPT, setup);
    let wasReady = false;
    ready = new Promise((resolve, reject) => {
      listeners.set(0, (notice) => {
        wasReady ||= Boolean(notice);
        if (wasReady || isStopped) resolve();
        else reject(new Error(`A process for ${setup.title} ended before it was ready.`));
      });
    });
    child.on("message", (notice: Notice) => listeners.get(notice.id)?.(notice));
    child.on("close", () => {
      for (const listener of listeners.values()) listener();
      listeners.clear();
      if (wasReady && !isStopped) spawn();
    });
  }

  async function kill(): Promise<boolean> {
    if (child.exitCode !== null || child.signalCode) return false;
    const closed = once(child, "close");
    killNow();
    return (await closed)[1] === "SIGKILL";
  }

  spawn();
  return {
    ready: () => ready,
    deliver: (seat, tick, job) =>
      new Promise((resolve) => {
        const id = ++lastId;
        const hung = setTimeout(killNow, HUNG_MS);
        listeners.set(id, (notice) => {
          // If the job fails, the trial hears of it when it waits for the job.
          if (notice?.type === "started") return void job().then(() => send({ id, type: "finish" }), killNow);
          clearTimeout(hung);
          listeners.delete(id);
          resolve(notice?.type === "report" ? notice.report : "died");
        });
        send({ id, type: "deliver", seat, tick });
      }),
    kill,
    async freezeDuring(wait) {
      const id = ++lastId;
      let hasAnswered = false;
      listeners.set(id, () => {
        hasAnswered = true;
      });
      child.kill("SIGSTOP");
      send({ id, type: "ping" });
      await wait().finally(() => child.kill("SIGCONT"));
      return !hasAnswered;
    },
    async stop() {
      isStopped = true;
      await kill();
    },
  };
}

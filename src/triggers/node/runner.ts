import type { Invocation } from "../../jobs/execute.ts";
import type { Skipped } from "../../jobs/outcome.ts";
import type { Job } from "../../jobs/run.ts";
import { hostOf } from "../../lease/host.ts";
import { LeaseLostError } from "../../options/errors.ts";
import { invoke } from "../invoke.ts";
import { type ErrorOptions, reportError } from "../on-error.ts";

/** How a turn ended. `waitMs` is the time to the skip's `until`, whatever this machine's clock says. */
export type Turn = { status: "started" | "unreachable" } | (Skipped & { waitMs: number });

/** Owns the timers and the runs of one schedule, so that `stop` can end them all. */
export interface Runner {
  /** Gives false, at once, when the schedule is stopped. */
  sleep(ms: number): Promise<boolean>;
  /** Runs every leg of the job. Never rejects, and does not wait for a run whose signal has aborted. */
  takeTurn(tick?: number): Promise<Turn>;
  stop(): Promise<void>;
}

export function createRunner(config: Invocation & ErrorOptions & { log?: boolean }, job: Job<unknown>): Runner {
  const host = hostOf(config.store);
  const turns = new Map<Promise<Turn>, () => void>();
  const sleepers = new Set<() => void>();
  const stopping = new AbortController();
  let stopped: LeaseLostError | undefined;

  async function runLegs(tick: number | undefined, job: Job<unknown>): Promise<Turn> {
    for (;;) {
      let started: { tick: number | undefined } | undefined;
      let storeNow = (): number => host.wallNow();
      const inspect: Invocation["inspect"] = (_state, { latestAt }) => {
        storeNow = latestAt;
      };
      try {
        const outcome = await invoke(
          config,
          () => ({ ...config, tick, inspect, stopping: stopping.signal }),
          (run) => {
            started = { tick: run.tick?.getTime() };
            return job(run);
          },
        );
        if (outcome.status === "skipped") return { ...outcome, waitMs: Number(outcome.until ?? 0) - storeNow() };
        // A call that was spent on the last leg of an earlier tick still has its own to run.
        const isDone = outcome.status === "ran" && (!tick || started?.tick === tick);
        if (isDone || stopped) return { status: "started" };
      } catch (error) {
        await reportError(config, host, error);
        return { status: started ? "started" : "unreachable" };
      }
    }
  }

  return {
    sleep: (ms) =>
      new Promise<void>((resolve) => {
        if (stopped) return resolve();
        const wake = (): void => {
          sleepers.delete(wake);
          resolve(clear());
        };
        const clear = host.after(ms, wake);
        sleepers.add(wake);
      }).then(() => !stopped),

    takeTurn: (tick) =>
      new Promise((resolve) => {
        if (stopped) return resolve({ status: "unreachable" });
        let leg: AbortController | undefined;
        const turn = runLegs(tick, (run) => {
          const controller = new AbortController();
          const timeUp = (): void => {
            controller.abort(run.signal.reason);
            resolve({ status: "started" });
          };
          leg = controller;
          if (stopped) controller.abort(stopped);
          if (run.signal.aborted) timeUp();
          else run.signal.addEventListener("abort", timeUp);
          return job({ ...run, signal: controller.signal });
        });
        turns.set(turn, () => leg?.abort(stopped));
        void turn.then(resolve).then(() => turns.delete(turn));
      }),

    async stop() {
      stopped ??= new LeaseLostError(`Stop "${config.name}": its schedule was stopped.`);
      stopping.abort();
      for (const wake of sleepers) wake();
      for (const abort of turns.values()) abort();
      await Promise.all(turns.keys());
    },
  };
}

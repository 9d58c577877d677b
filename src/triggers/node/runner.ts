import { drive } from "../../jobs/drive.ts";
import type { Invocation } from "../../jobs/invocation.ts";
import type { Skipped } from "../../jobs/outcome.ts";
import type { Delivery } from "../../jobs/policy.ts";
import type { Job } from "../../jobs/run.ts";
import { hostOf } from "../../lease/host.ts";
import { sleep } from "../../lease/sleep.ts";
import type { StoreTime } from "../../lease/store.ts";
import { LeaseLostError, StoreError } from "../../options/errors.ts";
import { logRuns } from "../log.ts";
import { type ErrorOptions, reportError } from "../on-error.ts";
import { onAbort, trackRuns } from "./runs.ts";

/** What came of a delivery. `waitMs` is the time to the skip's `until`, whatever this machine's clock says. */
export type Receipt = { status: "started" | "idle" | "unreachable" } | (Skipped & { waitMs: number });

/** Owns the timers and the runs of one schedule, so that `stop` can end them all. */
export interface Runner {
  /** The wall clock, less any lead over the store's that a reply has proved. */
  now(): number;
  /** Gives false, at once, when there is nothing more to wait for. */
  sleep(ms: number): Promise<boolean>;
  endSleep(): void;
  /** Never rejects, and does not wait for a run whose signal has aborted. */
  send(delivery: Delivery): Promise<Receipt>;
  stop(): Promise<void>;
}

export function createRunner(config: Invocation & ErrorOptions & { log?: boolean }, job: Job<unknown>): Runner {
  const host = hostOf(config.store);
  const calls = new Set<Promise<unknown>>();
  const stopping = new AbortController();
  const sleeping = new AbortController();
  const runs = trackRuns();
  let leadMs = 0;

  /** The store read its clock after `sentAt`, so a clock that showed more by then is fast. */
  function learnLead(sentAt: number, { latest }: StoreTime): void {
    leadMs = Math.max(0, sentAt - latest);
  }

  async function call(delivery: Delivery, giveUpWaiting: () => void): Promise<Receipt> {
    const log = logRuns(config);
    const invocation = { ...config, stopping: stopping.signal, onEvent: [log.hear, ...(config.onEvent ?? [])] };
    const sentAt = host.wallNow();
    let hasStarted = false;
    try {
      const { outcome, seen } = await drive(invocation, delivery, (run) => {
        hasStarted = true;
        onAbort(run.signal, giveUpWaiting);
        return runs.start(job, run);
      });
      log.end(outcome);
      if (seen) learnLead(sentAt, seen.time);
      if (outcome?.status !== "skipped") return { status: hasStarted ? "started" : "idle" };
      return { ...outcome, waitMs: outcome.until && seen ? outcome.until.getTime() - seen.time.latest : 0 };
    } catch (error) {
      // An outage is reported by the ticks that it keeps from running, and not once a minute.
      if (delivery.kind === "resume" && !hasStarted && error instanceof StoreError) return { status: "unreachable" };
      log.fail(error);
      await reportError(config, host, error);
      return { status: hasStarted ? "started" : "unreachable" };
    }
  }

  return {
    now: () => host.wallNow() - leadMs,
    async sleep(ms) {
      await sleep(host, ms, sleeping.signal);
      return !sleeping.signal.aborted;
    },
    endSleep: () => sleeping.abort(),
    send: (delivery) =>
      new Promise((resolve) => {
        if (stopping.signal.aborted) return resolve({ status: "unreachable" });
        const done: Promise<unknown> = call(delivery, () => resolve({ status: "started" }))
          .then(resolve)
          .then(() => calls.delete(done));
        calls.add(done);
      }),
    async stop() {
      sleeping.abort();
      stopping.abort();
      runs.abort(new LeaseLostError(`Stop "${config.name}": its schedule was stopped.`));
      await Promise.all(calls);
    },
  };
}

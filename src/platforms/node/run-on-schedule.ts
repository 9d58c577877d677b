import type { OnAlert } from "../../alerts/alert.ts";
import { writeLog } from "../../engine/log.ts";
import { ERROR_OPTIONS, type ErrorOptions } from "../../engine/on-error.ts";
import type { Job } from "../../engine/run.ts";
import { checkHandler } from "../../guard/options.ts";
import { type Duration, parseDuration } from "../../options/duration.ts";
import { parseFunction, parseOptions } from "../../options/parse-options.ts";
import { type BoundedSchedule, meansOff, parseBounded } from "../../schedules/given.ts";
import { ticksOf } from "../../schedules/ticks.ts";
import { hostOf } from "../../store/host.ts";
import { DEFAULT_NAMESPACE } from "../../store/options.ts";
import { TRIGGER_OPTIONS, type TriggerOptions } from "../invoke.ts";
import { createLifetime, type StopOptions, type Stopped } from "./lifetime.ts";
import { timerJob } from "./timer-job.ts";
import { keepWaking } from "./waking.ts";

export interface NodeOptions extends Omit<TriggerOptions, "schedule">, ErrorOptions {
  /** When the job runs: a cron, `{ cron, dialect, timeZone }`, `{ fixedRate }` or `{ fixedDelay }`. `false` turns it off. */
  schedule: BoundedSchedule | false;
  /** This process starts no run for this long. It does not shift the ticks. @default 0 */
  initialDelay?: Duration | undefined;
  /** As a scheduler's. Without it, alerts go to standard error. */
  onAlert?: OnAlert | undefined;
}

export interface RunningSchedule {
  /** Starts no more runs, and lets the current one go on for `drainFor`. It resolves at most 10 s after that. */
  stop(options: Required<StopOptions>): Promise<Stopped>;
  /** Starts no more runs, aborts the signal of the current one, and waits until its result is recorded. */
  stop(): Promise<void>;
}

const NODE_OPTIONS = {
  ...TRIGGER_OPTIONS,
  ...ERROR_OPTIONS,
  schedule: (value: unknown, option: string) => !meansOff(value) && parseBounded(value, option),
  initialDelay: parseDuration,
  onAlert: parseFunction<OnAlert>,
};

/**
 * Runs a job on a schedule in a long-lived process. Start it in every replica, and one of them runs each tick.
 *
 * @example
 * import { memoryStore } from "tickguard";
 * import { runOnSchedule } from "tickguard/node";
 *
 * const { stop } = runOnSchedule(
 *   { name: "sync-stock", store: memoryStore(), schedule: { fixedRate: "5m" }, onError: console.error },
 *   async (run) => console.log(`Syncing for ${run.tick}`),
 * );
 * process.once("SIGTERM", stop);
 */
export function runOnSchedule(options: NodeOptions, job: Job<unknown>): RunningSchedule {
  const config = parseOptions(NODE_OPTIONS, options, ["name", "store", "schedule"]);
  const { name, store, namespace = DEFAULT_NAMESPACE, schedule, log } = config;
  parseFunction(job, "The job");
  // A delay has no ticks to miss.
  const missedTicks = schedule && "fixedDelay" in schedule ? undefined : config.missedTicks;
  checkHandler({ ...config, schedule: schedule || undefined, missedTicks });
  const host = hostOf(store);
  const lifetime = createLifetime(host, `Stop "${name}": its schedule was stopped.`);
  const timer = timerJob({ ...config, missedTicks }, job, { env: undefined, store, namespace }, lifetime);

  async function follow(): Promise<void> {
    // The caller gets `stop` before anything starts.
    if (!(await lifetime.sleep(0))) return;
    // One that is off, or past its endAt, still tells its row so.
    const ticks = schedule && ticksOf(schedule);
    if (!ticks || ticks.kind === "fixedDelay" || ticks.next(host.wallNow(), 0) !== undefined)
      return keepWaking(timer, lifetime, host);
    writeLog("warn", { status: "ended", name, note: "The schedule has no more ticks." }, log);
  }

  // As a listener, `stop` is given a signal's name or an event.
  const stop = (given?: unknown) => ("drainFor" in Object(given) ? lifetime.drain(given) : lifetime.stopAndWait());
  void follow();
  return { stop: stop as RunningSchedule["stop"] };
}

import { hostname } from "node:os";
import { checkSettings } from "../../jobs/options.ts";
import type { Job } from "../../jobs/run.ts";
import { type Host, hostOf } from "../../lease/host.ts";
import { type Duration, MINUTE, parseDuration, SECOND } from "../../options/duration.ts";
import { parseFunction, parseOptions } from "../../options/parse-options.ts";
import type { Schedule } from "../../options/schedule.ts";
import { type Ticks, ticksOf } from "../../schedules/ticks.ts";
import { TRIGGER_OPTIONS, type TriggerOptions, writeLog } from "../invoke.ts";
import { ERROR_OPTIONS, type ErrorOptions } from "../on-error.ts";
import { createRunner, type Runner, type Turn } from "./runner.ts";

export interface NodeOptions extends TriggerOptions, ErrorOptions {
  /** When the job runs: a cron, `{ cron, dialect, timeZone }`, `{ fixedRate }` or `{ fixedDelay }`. */
  schedule: Schedule;
  /** This process starts no run for this long. It does not shift the ticks. @default 0 */
  initialDelay?: Duration | undefined;
}

export interface RunningSchedule {
  /** Starts no more runs, aborts the signal of the current one, and waits until its result is recorded. */
  stop(): Promise<void>;
}

const NODE_OPTIONS = { ...TRIGGER_OPTIONS, ...ERROR_OPTIONS, initialDelay: parseDuration };

// Timers do not follow the wall clock when it is set or the machine sleeps.
const MAX_SLEEP_MS = MINUTE;
// A store that tells its time to the second may still refuse once the delay is over.
const RECHECK_MS = 500;
const RETRY_STORE_MS = 30 * SECOND;
const MAX_LATE_MS = 60 * MINUTE;
// Here no scheduler started a rate(…), so replicas count it from the epoch too.
const EPOCH = 0;

/** No platform sends this tick again, so a store that is down is asked until the run could crowd the next tick. */
async function deliver({ sleep, takeTurn }: Runner, { next }: Ticks, host: Host, tick: number): Promise<void> {
  const lastAt = tick + Math.min(MAX_LATE_MS, ((next(tick, EPOCH) ?? Infinity) - tick) / 2);
  while ((await takeTurn(tick)).status === "unreachable" && host.wallNow() + RETRY_STORE_MS < lastAt) {
    if (!(await sleep(RETRY_STORE_MS)) || host.wallNow() > lastAt) return;
  }
}

/** Resolves with true if the ticks ran out. A run is not awaited, so one that hangs cannot stop the schedule. */
async function followTicks(runner: Runner, ticks: Ticks, host: Host): Promise<boolean> {
  for (let now = host.wallNow(); ; ) {
    const due = ticks.next(now, EPOCH);
    if (due === undefined) return true;
    if (!(await runner.sleep(Math.min(due - host.wallNow(), MAX_SLEEP_MS)))) return false;
    now = host.wallNow();
    if (now >= due) void deliver(runner, ticks, host, ticks.latest(now, EPOCH) ?? due);
  }
}

/** The store enforces the delay, as `idleAtLeastFor`. This only picks a good time to ask again. */
function pauseAfter(turn: Turn, delayMs: number): number {
  if (turn.status === "unreachable") return Math.min(delayMs, RETRY_STORE_MS);
  if (turn.status !== "skipped" || turn.reason !== "too-soon") return delayMs;
  return Math.min(delayMs, Math.max(turn.waitMs, RECHECK_MS));
}

async function keepDelay({ sleep, takeTurn }: Runner, delayMs: number): Promise<boolean> {
  while (await sleep(pauseAfter(await takeTurn(), delayMs)));
  return false;
}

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
  const { initialDelay = 0, ...config } = parseOptions(NODE_OPTIONS, options, ["name", "store", "schedule"]);
  const { name, schedule, idleAtLeastFor = 0, holder = `${hostname()} pid ${process.pid}` } = config;
  parseFunction(job, "The job");
  checkSettings(config);
  const ticks = ticksOf(schedule);
  const delayMs = "fixedDelay" in schedule ? schedule.fixedDelay : 0;
  const runner = createRunner({ ...config, holder, idleAtLeastFor: Math.max(idleAtLeastFor, delayMs) }, job);

  void runner.sleep(initialDelay).then(async (goesOn) => {
    if (!goesOn) return;
    const ranOut = await (delayMs ? keepDelay(runner, delayMs) : followTicks(runner, ticks, hostOf(config.store)));
    if (ranOut && config.log !== false)
      writeLog("warn", { status: "ended", name, note: "The schedule has no more ticks." });
  });
  return { stop: runner.stop };
}

// One wake-up of one job, or of one of its keys.

import { openCall } from "../engine/call.ts";
import type { Seen } from "../engine/claim.ts";
import type { Listener } from "../engine/events.ts";
import { anyJobFormat } from "../engine/formats/any.ts";
import { reusingStates } from "../engine/formats/index.ts";
import type { Invocation } from "../engine/invocation.ts";
import { logRuns } from "../engine/log.ts";
import { reportError } from "../engine/on-error.ts";
import type { Plan } from "../engine/policy.ts";
import type { JobState } from "../engine/state.ts";
import { keyFormat } from "../keys/format.ts";
import { readKeysSummary } from "../keys/summary.ts";
import { DAY, SECOND } from "../options/duration.ts";
import { toDate } from "../options/tick.ts";
import { hostOf } from "../store/host.ts";
import type { RowSettings } from "../store/row.ts";
import type { StoreTime } from "../store/store.ts";
import { sendAlerts } from "./alerts.ts";
import type { Occasion } from "./contract.ts";
import type { Driving } from "./drive.ts";
import { drive } from "./drive.ts";
import { dynamicJobAt, type PlannedJob } from "./job.ts";
import type { JobConfig } from "./options.ts";
import type { Idle, PlannedWakeUp } from "./planner/plan.ts";
import { planWakeUp } from "./planner/plan.ts";
import type { Sender } from "./queue/contract.ts";
import { record, type Woken } from "./report.ts";
import type { Site } from "./site.ts";

/** A job, with what it shares in this wake-up, and where to report. */
export interface Waking {
  job: PlannedJob;
  site: Site;
  occasion: Occasion;
  woken: Woken;
  /** Where the job has a queue, and this is not its consumer. */
  sender?: Sender | undefined;
}

/** The key to wake in place of its job. It has a place in the room already. */
export interface WakingKey {
  key: string;
  row: RowSettings;
  plan(stored: JobState, wakeUp: PlannedWakeUp, time: StoreTime): Plan<Idle>;
}

const JOB_FORMAT = reusingStates(anyJobFormat);
const KEY_FORMAT = reusingStates(keyFormat);

// With a lease of three beats and the first backoff, a dead replica's run is retried within two minutes.
const HEARTBEAT_MS = 15 * SECOND;
const NO_CAP_MS = 3650 * DAY;
// The rest is for the runs that are open by then.
const SHARE_FOR_STARTS = 0.75;

/**
 * In a process that lives on, a heartbeat tells a dead run from a long one, so no cap has to. But nobody looks at
 * a key while its lease is renewed, so a key keeps the default cap, past which it needs attention.
 */
function longLivedLease(
  { heartbeat = HEARTBEAT_MS, lockAtMostFor }: JobConfig,
  isKey: boolean,
): Pick<Invocation, "heartbeat" | "lockAtMostFor"> {
  const hasDefaultCap = isKey || heartbeat === false;
  return { heartbeat, lockAtMostFor: lockAtMostFor ?? (hasDefaultCap ? undefined : NO_CAP_MS) };
}

export const lastStartOf = ({ beganAt, remainingMs = Infinity }: Occasion): number =>
  beganAt + remainingMs * SHARE_FOR_STARTS;

/** Field by field, so that it has one shape whichever options the job was given. */
function invocationOf({ job, site, occasion }: Waking, key: WakingKey | undefined, onEvent: Listener[]): Invocation {
  const { config, planning } = job;
  const { env, store, namespace } = site;
  const { longLived, request, beganAt, remainingMs, kills } = occasion;
  const isKeptAlive = longLived && planning.wokenBy === "scheduler";
  const { heartbeat, lockAtMostFor } = isKeptAlive ? longLivedLease(config, key !== undefined) : config;
  return {
    name: config.name,
    // No platform retries a tick here, so the request only names the holder.
    holder: config.holder ?? longLived?.holder ?? (request && `request ${request}`),
    heartbeat,
    lockAtMostFor,
    abortBefore: config.abortBefore,
    storeTimeout: config.storeTimeout,
    retainFor: config.retainFor,
    history: config.history,
    describeError: config.describeError,
    onEvent,
    key: key?.key ?? config.key,
    remainingMs: remainingMs && beganAt + remainingMs - hostOf(store).now(),
    kills,
    store,
    namespace,
    env,
    stopper: longLived,
  };
}

/** Makes the runs that are due, and gives the row as it then was. Never rejects. */
export async function runDueTicks(waking: Waking, ofKey?: WakingKey): Promise<Seen | undefined> {
  const { job, site, occasion, woken, sender } = waking;
  const { config, schedule, planning, position, isFrequent } = job;
  const { name, run: work, onEvent = [] } = config;
  const { env, room } = site;
  const { at, beganAt, longLived, passOver } = occasion;
  const host = hostOf(site.store);
  const log = logRuns(config, { isWakeUp: true });
  const reports: Promise<void>[] = [];
  const report = (error: unknown): void => void reports.push(reportError(config, host, error));

  // A process that lives on reads no report.
  const invocation = invocationOf(waking, ofKey, [log.hear, (event) => longLived || record(woken, event), ...onEvent]);
  const policy = job.policyFor((error) => {
    log.warn("Its backoff function failed, so the default backoff stands in.");
    report(error);
  });
  const plan = ofKey?.plan ?? planWakeUp;
  const driving: Driving = {
    invocation,
    room: sender?.room ?? room,
    line: ofKey ? "key" : "job",
    lastStartAt: lastStartOf(occasion),
    plan(state, time, hasRoom) {
      const elapsedMs = host.now() - beganAt;
      return plan(state, { schedule, planning, policy, position, isFrequent, at, elapsedMs, passOver, hasRoom }, time);
    },
    onFailure(error) {
      log.fail(error, env);
      report(error);
    },
    // The next wake-up takes the leg all the same.
    onContinue: (tick) =>
      (async () => config.onContinue?.({ name, key: invocation.key, tick: toDate(tick) }, env))().catch(report),
  };

  const call = openCall(invocation, policy, ofKey ? KEY_FORMAT : JOB_FORMAT, ofKey?.row);
  let seen: Seen | undefined;
  try {
    seen = await (sender ? sender.handOut(call, driving) : drive(call, driving, (run) => work(run, env)));
    log.end(undefined);
  } catch (error) {
    woken.fault = error;
    driving.onFailure(error);
  }
  await call.close();
  if (reports.length > 0) await Promise.all(reports);
  return seen;
}

/** For a job whose schedule is in the code. Never rejects. */
export async function wakeFixed(waking: Waking): Promise<void> {
  const { job, site, woken } = waking;
  woken.seen = await runDueTicks(waking);
  if (!woken.seen) return;
  // Only its row tells that a job that is off has keys.
  const readKeys = woken.seen.state.planning?.isDynamic && (() => readKeysSummary(dynamicJobAt(job, site)));
  const { alerts, isAllTold } = await sendAlerts(job.config, site, woken.seen, readKeys);
  woken.alerts.push(...alerts);
  woken.isAllTold = isAllTold;
}

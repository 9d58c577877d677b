import type { Alert } from "../alerts/alert.ts";
import type { Raised } from "../alerts/raise.ts";
import { hasAlertsToSend, isClaimed, raiseAlerts } from "../alerts/raise.ts";
import type { Sender } from "../alerts/told.ts";
import { toldOf } from "../alerts/told.ts";
import type { Seen } from "../engine/claim.ts";
import { type Log, writeLog } from "../engine/log.ts";
import { reportError } from "../engine/on-error.ts";
import type { KeysSummary } from "../health/keys.ts";
import { hostOf } from "../store/host.ts";
import type { JobConfig } from "./options.ts";
import type { Site } from "./site.ts";

export interface Alerted {
  /** Those that were raised. With no `onAlert`, it is up to the caller to make them known. */
  alerts: Alert[];
  /** The store answered, and none is left unsent, by this sender or by another. */
  isAllTold: boolean;
}

const senderOf = ({ onAlert, storeTimeout, retainFor }: JobConfig, { store }: Site): Sender => ({
  store,
  storeTimeout,
  retainFor,
  audience: onAlert ? "listener" : "fallback",
});

/** Gives nothing if the row has an alert to send. */
export function checkQuiet(config: JobConfig, site: Site, { state, time }: Seen): Alerted | undefined {
  const sender = senderOf(config, site);
  if (hasAlertsToSend(state, time, sender)) return undefined;
  return { alerts: [], isAllTold: !isClaimed(toldOf(state, sender), time) };
}

/**
 * With `seen`, a job that has no alert costs no call. Never rejects: what is not sent stays due. With no `onAlert`
 * they go to the log, before they are recorded as told, so that a crash loses none.
 */
export async function sendAlerts(
  config: JobConfig,
  site: Site,
  seen?: Seen,
  readKeys?: () => Promise<KeysSummary>,
): Promise<Alerted> {
  const { env, store, namespace, round } = site;
  const { name, key, onAlert, log = true } = config;
  const quiet = seen && checkQuiet(config, site, seen);
  if (quiet) return quiet;

  const send = (alert: Alert): unknown => (onAlert ? onAlert(alert, env) : logAlert(alert, log));
  async function raise(): Promise<Raised> {
    const sender = { ...senderOf(config, site), keys: await readKeys?.() };
    return raiseAlerts(sender, { namespace, name, key }, send, { round, onQueued() {} });
  }
  const { sent, errors, isClaimedByOther } = await raise().catch(
    (error: unknown): Raised => ({ sent: [], errors: [error] }),
  );
  for (const error of errors) {
    writeLog("error", { status: "alert-failed", name, key, note: "The next wake-up tries again." }, log);
    await reportError(config, hostOf(store), error);
  }
  return { alerts: sent, isAllTold: errors.length === 0 && !isClaimedByOther };
}

function logAlert({ error, ...alert }: Alert, log: Log): void {
  writeLog(alert.type === "recovered" ? "warn" : "error", { status: "alert", ...alert }, log);
}

/** For alerts that neither a report nor a failed invocation will carry. They go to standard error even with the log off. */
export function writeAlerts({ onAlert, log }: Pick<JobConfig, "onAlert" | "log">, alerts: Alert[]): void {
  if (!onAlert && log === false) for (const alert of alerts) logAlert(alert, true);
}

// Sends a job's alerts once across all senders, who share one expiring claim.

import { unlessEmpty } from "../engine/formats/shape.ts";
import type { AlertType, JobState, Told } from "../engine/state.ts";
import { MINUTE, SECOND } from "../options/duration.ts";
import { toDate } from "../options/tick.ts";
import { subjectOf } from "../options/words.ts";
import type { Host } from "../store/host.ts";
import { hostOf } from "../store/host.ts";
import { inTime } from "../store/sleep.ts";
import type { StoreTime } from "../store/store.ts";
import type { Alert, OnAlert } from "./alert.ts";
import type { DueAlert } from "./due.ts";
import { dueAlerts, isTallied, opensIncident } from "./due.ts";
import type { Envelope } from "./envelope.ts";
import { untilQueued, withEnvelope } from "./envelope.ts";
import type { AlertedJob, Sender, ToldRule } from "./told.ts";
import { openTold, toldOf } from "./told.ts";

export interface Raised {
  sent: Alert[];
  /** What `onAlert` threw. The alerts after that one wait too, so that they keep their order. */
  errors: unknown[];
  /** Another sender has claimed alerts, and has not recorded that they were sent. */
  isClaimedByOther?: boolean;
}

export const SEND_TIMEOUT_MS = 10 * SECOND;
// Longer than all of a job's alerts can take.
const CLAIM_MS = 2 * MINUTE;

export function isClaimed({ claim }: Told, time: StoreTime): boolean {
  const until = claim?.until ?? -Infinity;
  // One that lies too far ahead was stamped by a wrong clock.
  return time.earliest < until && until <= time.latest + 2 * CLAIM_MS;
}

export function hasAlertsToSend(state: JobState, time: StoreTime, sender: Sender): boolean {
  // What was told of an old row is in another one.
  if (state.needsMigration) return sender.audience === "listener";
  const told = toldOf(state, sender);
  if (told.oldTally !== undefined) return true;
  return !isClaimed(told, time) && dueAlerts(state, told, time, sender).length > 0;
}

function afterSending(told: Told, sent: DueAlert[], time: StoreTime): Told {
  let { incident = [], tallies } = told;
  for (const { type, total = 0 } of sent) {
    if (isTallied(type)) tallies = { ...tallies, [type]: [total, time.earliest] };
    if (type === "recovered") incident = [];
    else if (opensIncident(type) && !incident.includes(type)) incident = [...incident, type];
  }
  return { incident: unlessEmpty(incident), tallies };
}

const tooSlow = (): Error => new Error("onAlert did not end within 10 s.");

function toAlert(job: AlertedJob, { type, tick, text, count, error }: DueAlert): Alert {
  const alert: Alert = { type, name: job.name, key: job.key, tick: toDate(tick), message: `${subjectOf(job)} ${text}` };
  return Object.assign(alert, count && { count }, error && { error });
}

/** Each waits until the one before is sent or queued. Those from the first failure on count as not sent. */
async function sendInOrder(host: Host, onAlert: OnAlert, alerts: Alert[], envelope: Envelope): Promise<Raised> {
  const errors: unknown[] = [];
  const outcomes: Promise<boolean>[] = [];
  for (const alert of alerts) {
    const { outcome } = await untilQueued(async (onQueued) => {
      try {
        await inTime(host, SEND_TIMEOUT_MS, () => onAlert(withEnvelope(alert, { ...envelope, onQueued })), tooSlow);
        return true;
      } catch (error) {
        errors.push(error);
        return false;
      }
    });
    outcomes.push(outcome);
    if (errors.length > 0) break;
  }
  if (errors.length === 0) envelope.onQueued();
  const firstFailure = (await Promise.all(outcomes)).indexOf(false);
  return { sent: firstFailure < 0 ? alerts : alerts.slice(0, firstFailure), errors: errors.slice(0, 1) };
}

/**
 * Rejects only if the store failed before anything was sent. `envelope.onQueued` is called once all of the job's
 * alerts have been handed over.
 */
export async function raiseAlerts(
  sender: Sender,
  job: AlertedJob,
  onAlert: OnAlert,
  envelope: Envelope,
): Promise<Raised> {
  const host = hostOf(sender.store);
  const update = openTold(sender, job);
  const token = host.randomId();

  const due = await update<DueAlert[] | "claimed">((state, told, time) => {
    if (isClaimed(told, time) && told.claim?.token !== token) return { result: "claimed" };
    const result = dueAlerts(state, told, time, sender);
    if (result.length === 0) return { result };
    // The incident ends here, and not with the record of the sending, so that the next is told even if that is lost.
    const incident: AlertType[] | undefined = result.at(-1)?.type === "recovered" ? ["recovered"] : told.incident;
    return { next: { ...told, incident, claim: { token, until: time.latest + CLAIM_MS } }, result };
  });

  if (due === "claimed" || due.length === 0) return { sent: [], errors: [], isClaimedByOther: due === "claimed" };
  const alerts = due.map((each) => toAlert(job, each));
  const raised = await sendInOrder(host, onAlert, alerts, envelope);

  const record: ToldRule<void> = (_state, told, time) => {
    if (told.claim?.token !== token) return { result: undefined };
    return { next: afterSending(told, due.slice(0, raised.sent.length), time), result: undefined };
  };
  // The write may have landed, and then nobody raises these again. So the caller must get them all the same.
  await update(record).catch((error: unknown) => raised.errors.push(error));
  return raised;
}

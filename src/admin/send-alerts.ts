import type { Alert, OnAlert } from "../alerts/alert.ts";
import { untilQueued } from "../alerts/envelope.ts";
import { hasAlertsToSend, raiseAlerts } from "../alerts/raise.ts";
import type { Sender } from "../alerts/told.ts";
import { anyJobFormat } from "../engine/formats/any.ts";
import type { JobState } from "../engine/state.ts";
import { showsFault } from "../health/keys.ts";
import { readKeysSummary } from "../keys/summary.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import type { StoreTime } from "../store/store.ts";
import { type AdminSettings, type NamedRow, readAll } from "./listing.ts";

/** A job that may have alerts to send. Only its keys tell whether a dynamic one has. */
type Suspect = Omit<NamedRow, "state"> & { dynamic: JobState | undefined };

// Past this, the receiver is taken to be down, and the rest wait for the next call.
const MAX_ERRORS = 10;

/** One job's trouble stops no other's alerts. The first error is thrown at the end. */
export async function sendAllAlerts(
  settings: AdminSettings & { grace?: number | undefined },
  onAlert: OnAlert,
): Promise<Alert[]> {
  const { namespace = DEFAULT_NAMESPACE } = settings;
  const sender: Sender = { ...settings, audience: "listener" };
  const sent: Alert[] = [];
  const errors: unknown[] = [];
  // Nobody can vouch for such a job, and its row cannot take a claim.
  let unreadable: unknown;

  function describe({ state, ...job }: NamedRow, time: StoreTime): Suspect | undefined {
    try {
      const decoded = anyJobFormat.decode(state, job.rowKey);
      const dynamic = decoded.planning?.isDynamic && decoded;
      return dynamic || hasAlertsToSend(decoded, time, sender) ? { ...job, dynamic } : undefined;
    } catch (error) {
      unreadable ??= error;
      return undefined;
    }
  }

  async function raise({ dynamic, ...job }: Suspect, onQueued: () => void): Promise<void> {
    try {
      const place = { ...settings, namespace, name: job.name };
      const keys = dynamic && (await readKeysSummary(place, (read) => showsFault(dynamic, read)));
      const raised = await raiseAlerts({ ...sender, keys }, { ...job, namespace }, onAlert, {
        round: sender,
        onQueued,
      });
      sent.push(...raised.sent);
      errors.push(...raised.errors);
    } catch (error) {
      errors.push(error);
    }
  }

  const outcomes: Promise<void>[] = [];
  try {
    for await (const job of readAll(settings, { kind: "job", describe })) {
      const { outcome } = await untilQueued((onQueued) => raise(job, onQueued));
      outcomes.push(outcome);
      if (errors.length >= MAX_ERRORS) break;
    }
  } finally {
    await Promise.all(outcomes);
  }
  if (errors.length > 0) throw errors[0];
  if (unreadable) throw unreadable;
  return sent;
}

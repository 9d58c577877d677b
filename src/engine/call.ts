// What lasts for a whole invocation of a job: its row, its listeners and its time.

import { createEmitter, LISTENER_TIMEOUT_MS } from "../lease/events.ts";
import { thisProcess } from "../lease/this-process.ts";
import type { Timing } from "../lease/timing.ts";
import { planTiming } from "../lease/timing.ts";
import { toDate } from "../options/tick.ts";
import { subjectOf } from "../options/words.ts";
import type { Format } from "../store/format.ts";
import type { Host } from "../store/host.ts";
import { rowKey } from "../store/keys.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import type { RowHandle, RowSettings } from "../store/row.ts";
import { openRow } from "../store/row.ts";
import type { Seen } from "./claim.ts";
import type { EventDetails } from "./events.ts";
import type { Invocation } from "./invocation.ts";
import type { Policy } from "./policy.ts";
import type { Claimant } from "./start.ts";
import type { JobState } from "./state.ts";

/** What the steps of one run, or of one skip, share. */
export interface Turn {
  invocation: Invocation;
  row: RowHandle<JobState>;
  rowKey: string;
  timing: Timing;
  claimant: Claimant;
  policy: Policy;
  /** Names the job in messages. */
  subject: string;
  emit(details: EventDetails): void;
  /** The same turn, whose events name another tick. */
  about(tick: number | undefined): Turn;
}

export interface Call {
  host: Host;
  /** When the platform's time is nearly over, on the host's clock. */
  abortAt: number;
  /** Each turn has its own token, and the time that is then left. Its events name `tick`. */
  newTurn(tick?: number): Turn;
  /** The row as the last reply had it, with no call. */
  lastSeen(): Seen | undefined;
  /** Waits for the listeners. */
  close(): Promise<void>;
}

/** `rowSettings` is for a row that is not among the store's ordinary ones. */
export function openCall(
  invocation: Invocation,
  policy: Policy,
  format: Format<JobState>,
  rowSettings: RowSettings = invocation,
): Call {
  const { namespace = DEFAULT_NAMESPACE, name, key, request, remainingMs = Infinity } = invocation;
  const storeKey = rowKey(namespace, "job", name, key);
  const row = openRow(rowSettings, storeKey, format);
  const { host } = row;
  const { lockAtMostFor, heartbeat, abortBefore, kills, storeTimeout } = invocation;
  const timingFor = (remainingMs: number): Timing =>
    planTiming(host, { lockAtMostFor, heartbeat, abortBefore, kills, storeTimeout, remainingMs, outlastsLimit: true });
  const whole = timingFor(remainingMs);
  const endsAt = host.now() + remainingMs;
  const listeners = createEmitter(invocation.onEvent ?? [], host);
  const subject = subjectOf(invocation);
  let isFirst = true;

  return {
    host,
    abortAt: whole.abortAt,
    newTurn(firstTick) {
      const token = host.randomId();
      const timing = isFirst || endsAt === Infinity ? whole : timingFor(endsAt - host.now());
      isFirst = false;
      const { holder = (request === undefined && thisProcess(token)) || `request ${request ?? token}` } = invocation;
      const claimant = { token, holder, request, leaseMs: timing.leaseMs };
      function about(tick: number | undefined): Turn {
        const emit: Turn["emit"] = (details) =>
          listeners.emit({ namespace, name, key, tick: toDate(tick), runId: token, ...details });
        return { invocation, row, rowKey: storeKey, timing, claimant, policy, subject, emit, about };
      }
      return about(firstTick);
    },
    lastSeen: row.lastSeen,
    close: () => listeners.flush(whole.limit(LISTENER_TIMEOUT_MS).timeoutMs),
  };
}

import type { LeaseEnd } from "../lease/events.ts";
import { type KeeperContext, keepLease, leaseGone } from "../lease/keeper.ts";
import type { RowHandle, Rule } from "../lease/row.ts";
import type { StoreTime } from "../lease/store.ts";
import { StoreError } from "../options/errors.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import type { EventDetails } from "./events.ts";
import {
  acquire,
  type Claim,
  type Ending,
  type Grant,
  heldUntil,
  type Refusal,
  release,
  renew,
  save,
} from "./rules.ts";
import type { Run } from "./run.ts";
import type { JobState, Progress } from "./state.ts";

/** What the steps of one call share. */
export interface Call extends Claim, RowHandle<JobState>, KeeperContext {
  emit(details: EventDetails): void;
  /** Sees each state that the claim is about to be judged on, and may throw to call the claim off. */
  vet?: (state: JobState, claim: Claim, time: StoreTime) => void;
}

/** A run's side of its lease, from the grant to the release. */
export interface Holding extends Pick<Run, "signal" | "deadline" | "assertHeld" | "save"> {
  /** Records the result. Never throws, so that the job's own value or error reaches the caller. */
  end(result: Ending["result"], progress?: Progress): Promise<LeaseEnd>;
}

const MAX_GRANTS = 3;

/** Never gives a lease that was spent while its reply was on the way. */
export async function takeLease(call: Call): Promise<Grant | Refusal> {
  const limit = call.limit();
  for (let grants = 0; grants < MAX_GRANTS; grants++) {
    const answer = await call.update((state, time) => {
      call.vet?.(state, call, time);
      return acquire(state, call, time);
    }, limit);
    if ("reason" in answer || answer.lease.expiresAt - call.latestAt() > call.marginMs) return answer;
  }
  throw new StoreError("The store takes longer to answer than the lease lasts. Raise lockAtMostFor or heartbeat.");
}

/** Without a lease, as under `onStoreError: "run"`, nothing is stored but the signal still aborts in time. */
export function hold(call: Call, { lease, progress }: Partial<Grant>): Holding {
  const { host, latestAt, update, limit, emit } = call;
  const startedAt = host.now();
  const { signal, deadline, lose, stop, stopped } = keepLease(
    lease ? call : { ...call, latestAt: () => host.now() },
    lease ?? { startedAt, expiresAt: startedAt + call.capMs },
    (within) => update((state, time) => renew(state, call, time), within),
  );

  let saving: Promise<void> | undefined;

  const whileHeld = async (rule: Rule<JobState, boolean>, fresh?: boolean): Promise<void> => {
    try {
      if (lease && (await update(rule, { ...limit(), signal: stopped }, fresh)) && !stopped.aborted) return;
    } catch (error) {
      if (!stopped.aborted) throw error;
    }
    throw lease && !stopped.aborted ? lose() : leaseGone(call.subject);
  };

  return {
    signal,
    deadline,
    assertHeld: () => whileHeld((state) => ({ result: heldUntil(state, call) > latestAt() }), true),
    async save(value) {
      const next = { checkpoint: parseCheckpoint(value), legs: progress?.legs ?? 0 };
      // One at a time, or an earlier save that met a conflict could overwrite a later one.
      const write = () => whileHeld((state) => save(state, call, next));
      saving = saving ? saving.then(write, write) : write();
      return saving;
    },
    async end(result, progress) {
      stop();
      if (!lease) return "none";
      const moment = host.now();
      const assumedEnd = latestAt(moment);
      const within = limit();
      const record = () =>
        update(
          (state) => release(state, call, { result, progress, endedAt: latestAt(moment), inTime: !signal.aborted }),
          within,
        );
      let outcome: LeaseEnd = "unconfirmed";
      try {
        outcome = await record();
        // The reply showed that the host's clock had stood still, so an idle hold was stamped too early.
        if (outcome === "released" && latestAt(moment) > assumedEnd) await record();
      } catch (error) {
        emit({ type: "store-error", operation: "release", error: error as StoreError });
      }
      if (outcome === "lost") lose();
      return outcome;
    },
  };
}

import type { LeaseEnd } from "../lease/events.ts";
import { retryLateGrant } from "../lease/grant.ts";
import { keepLease, leaseGone } from "../lease/keeper.ts";
import type { RowHandle } from "../lease/row.ts";
import type { StoreTime } from "../lease/store.ts";
import type { Timing } from "../lease/timing.ts";
import type { StoreError } from "../options/errors.ts";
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
export interface Call extends Claim, RowHandle<JobState>, Timing {
  /** Names the job in messages. */
  subject: string;
  emit(details: EventDetails): void;
  /** Sees each state that the claim is about to be judged on, and may throw to call the claim off. */
  vet?: (state: JobState, claim: Claim, time: StoreTime) => void;
}

/** A run's side of its lease, from the grant to the release. */
export interface Holding extends Pick<Run, "signal" | "deadline" | "assertHeld" | "save"> {
  /** Records the result. Never throws, so that the job's own value or error reaches the caller. */
  end(result: Ending["result"], progress?: Progress): Promise<LeaseEnd>;
}

/** Never gives a lease that ran out while its reply was on the way. */
export function takeLease(call: Call): Promise<Grant | Refusal> {
  const limit = call.limit();
  const ask = () =>
    call.update((state, time) => {
      call.vet?.(state, call, time);
      return acquire(state, call, time);
    }, limit);
  return retryLateGrant(call, ask, (answer) => ("lease" in answer ? answer.lease : undefined));
}

/** Without a lease, as under `onStoreError: "run"`, nothing is stored but the signal still aborts in time. */
export function hold(call: Call, { lease, progress }: Partial<Grant>): Holding {
  const { host, latestAt, update, subject, emit } = call;
  const startedAt = host.now();
  const keeper = keepLease(
    { host, latestAt: lease ? latestAt : () => host.now(), timing: call, subject, emit },
    lease ?? { startedAt, expiresAt: startedAt + call.capMs },
    {
      renew: (limit) => update((state, time) => renew(state, call, time), limit),
      isHeld: (limit) =>
        update((state) => ({ result: (heldUntil(state, call) ?? -Infinity) > latestAt() }), limit, true),
    },
  );
  const { signal, deadline, lose, stop } = keeper;
  const refuse = (): Promise<never> => Promise.reject(leaseGone(subject));
  const whileHeld = lease ? keeper.whileHeld : refuse;
  let saving: Promise<void> | undefined;

  return {
    signal,
    deadline,
    assertHeld: lease ? keeper.assertHeld : refuse,
    async save(value) {
      const next = { checkpoint: parseCheckpoint(value), legs: progress?.legs ?? 0 };
      // One at a time, or an earlier save that met a conflict could overwrite a later one.
      const write = () => whileHeld((limit) => update((state) => save(state, call, next), limit));
      saving = saving ? saving.then(write, write) : write();
      return saving;
    },
    async end(result, progress) {
      stop();
      if (!lease) return "none";
      const moment = host.now();
      const assumedEnd = latestAt(moment);
      const within = call.urgentLimit();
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

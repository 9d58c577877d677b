import { openRow, type Rule } from "../lease/row.ts";
import type { Store, StoreTime } from "../lease/store.ts";
import { silenceLeftMs, type TimeLimit } from "../lease/time-limit.ts";
import type { LockEnd } from "./events.ts";
import {
  type Answer,
  acquire,
  keepPlaces,
  type LockClaim,
  leaseOf,
  leave,
  type Refusal,
  raiseFence,
  renew,
} from "./rules.ts";
import { type LockLease, type LockState, lockFormat } from "./state.ts";

/** What one caller saw, from which another can tell that it would be refused. Plain data and pure code. */
export type Sighting = (claim: LockClaim, waits: boolean) => Refusal | undefined;

/** One caller's dealings with one lock, on one store or on a majority of several. */
export interface Seat {
  /** The latest that the clock of the lease's times can be now. */
  latestAt(): number;
  /** `companions` are the tokens of this process's other waiters. */
  take(waits: boolean, limit: TimeLimit, companions?: string[]): Promise<{ answer: Answer; sighting: Sighting }>;
  /** Gives the stored expiry, or `undefined` when the lease is gone. */
  renew(limit: TimeLimit): Promise<number | undefined>;
  /** Asks whether the lease with this token is live. */
  holds(token: string, limit: TimeLimit): Promise<boolean>;
  /** Whether `leave` has anything to do. */
  isTaken(): boolean;
  /** Gives up the lease or the place, and stops a write that is still on its way from landing. */
  leave(limit: TimeLimit): Promise<LockEnd>;
}

export interface StoreSeat extends Seat {
  /** Reads, and gives the refusal that `take` would meet. */
  look(limit: TimeLimit): Promise<Refusal | undefined>;
  /** `fresh: false` starts from what `look` read. */
  take(waits: boolean, limit: TimeLimit, companions?: string[], fresh?: boolean): ReturnType<Seat["take"]>;
  raiseFence(fence: number, limit: TimeLimit): Promise<LockLease | undefined>;
}

export const contended = (holders: LockLease[] = []): Refusal => ({
  reason: "contended",
  holders,
  permits: 1,
  ahead: 0,
  placed: false,
});

const sight =
  (state: LockState, time: StoreTime): Sighting =>
  (claim, waits) => {
    const { next, result } = acquire(state, claim, waits, time);
    return next || "lease" in result ? undefined : result;
  };

/** A lost swap is an answer from a healthy store, so each reply gives the next call its whole time again. */
function restarting<Result>(limit: TimeLimit, rule: Rule<LockState, Result>) {
  const moving = { ...limit };
  const applied: Rule<LockState, Result> = (state, time, isGuess) => {
    moving.silentMs = 0;
    return rule(state, time, isGuess);
  };
  return [applied, moving] as const;
}

export function openSeat(settings: { store: Store; retainFor: number }, key: string, claim: LockClaim): StoreSeat {
  const row = openRow(settings, key, lockFormat);
  const { host, latestAt } = row;
  // Whether the row is known to hold our lease or place, and whether a write that would add one is unanswered.
  let present = false;
  let unsure = false;
  let fence: number | undefined;

  const update = <Result>(rule: Rule<LockState, Result>, limit: TimeLimit, fresh?: boolean): Promise<Result> =>
    row.update(...restarting(limit, rule), fresh);

  return {
    latestAt,
    isTaken: () => present || unsure,
    look: (limit) => update((state, time) => ({ result: sight(state, time)(claim, false) }), limit, true),

    async take(waits, limit, companions = [], fresh = true) {
      let giveUpAt: number | undefined;
      let swaps = 0;
      const taken = await update<Awaited<ReturnType<Seat["take"]>>>(
        (state, time) => {
          // From the first answer, since the time in the store's queue was no contention.
          giveUpAt ??= host.now() + silenceLeftMs(limit);
          const { next, result } = acquire(state, claim, waits, time);
          if (next && (!swaps++ || host.now() < giveUpAt)) {
            unsure = true;
            const kept = keepPlaces(next, companions, time);
            return { next: kept, result: { answer: result, sighting: sight(kept, time) } };
          }
          present = [...state.holders, ...state.waiters].some(({ token }) => token === claim.token);
          return { result: { answer: next ? contended() : result, sighting: sight(state, time) } };
        },
        limit,
        fresh,
      );
      const { answer } = taken;
      if (swaps) unsure = false;
      if ("lease" in answer) fence = answer.lease.fence;
      present ||= "lease" in answer || answer.placed;
      return taken;
    },

    async raiseFence(to, limit) {
      const lease = await update((state) => raiseFence(state, claim, to), limit);
      fence = lease?.fence ?? fence;
      return lease;
    },

    renew: (limit) => update((state, time) => renew(state, claim, time), limit),

    holds: (token, limit) =>
      update((state) => ({ result: (leaseOf(state, token)?.expiresAt ?? 0) > latestAt() }), limit, true),

    async leave(limit) {
      let giveUpAt: number | undefined;
      let swaps = 0;
      const end = await update<LockEnd>((state) => {
        // Lost swaps are tried again for as long as the lease would keep others out.
        giveUpAt ??= host.now() + Math.max(limit.timeoutMs, claim.leaseMs);
        const decision = leave(state, claim, fence);
        // The unanswered write names the revision that we last saw. Changing it makes that write fail.
        if (!swaps++) return unsure ? { next: state, ...decision } : decision;
        return decision.next && host.now() >= giveUpAt ? { result: "unconfirmed" } : decision;
      }, limit);
      if (end !== "unconfirmed") present = unsure = false;
      return end;
    },
  };
}

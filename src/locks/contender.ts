import type { Rule } from "../store/row.ts";
import type { Store } from "../store/store.ts";
import type { TimeLimit } from "../store/time-limit.ts";
import type { LockEnd } from "./events.ts";
import { joinLocal, type LocalSettings } from "./local.ts";
import { startPolling } from "./polling.ts";
import {
  type Answer,
  acquire,
  contended,
  hasEntry,
  type LockClaim,
  leaseOf,
  leave,
  raiseFence,
  renew,
} from "./rules.ts";
import type { LockLease, LockState } from "./state.ts";

/** One caller's dealings with one lock, on one store or on a majority of several. */
export interface Contender {
  /** The latest that the clock of the lease's times can be now. */
  latestAt(): number;
  /** Waits for the lock up to `until`, on the host's clock. */
  take(until: number, limit: TimeLimit): Promise<Answer>;
  /** Gives the stored expiry, or `undefined` when the lease is gone. */
  renew(limit: TimeLimit): Promise<number | undefined>;
  /** Asks whether the lease with this token is live. */
  holds(token: string, limit: TimeLimit): Promise<boolean>;
  /** Whether the row has the caller's lease or place, or may yet get it. */
  mayBeInRow(): boolean;
  /** Whether the store has answered anything for this caller. */
  wasAnswered(): boolean;
  /** Gives up the lease or the place, and stops a write that is still on its way from landing. */
  leave(limit: TimeLimit): Promise<LockEnd>;
  /** Lets the process forget the caller. */
  close(): void;
}

export interface StoreContender extends Contender {
  /** Waits as `take` does, but writes nothing. The lease that it gives is one that the caller could have had. */
  look(until: number, limit: TimeLimit): Promise<Answer>;
  raiseFence(fence: number, limit: TimeLimit): Promise<LockLease | undefined>;
}

// Holders that started together tend to end together. A release waits this part of a round trip for the others.
const SHARE_OF_TRIP_TO_GATHER = 1 / 20;

export function openContender(store: Store, key: string, settings: LocalSettings, claim: LockClaim): StoreContender {
  const { token } = claim;
  const local = joinLocal(store, key, settings, token);
  const { host, latestAt, tripMs } = local.row;
  let mayBeInRow = false;
  let wasAnswered = false;
  let fence: number | undefined;

  /** Gives the question whether to stop writing, once swaps have been lost to others for `forMs`. */
  function watchLosses(forMs: number): (isGuess: boolean) => boolean {
    let since: number | undefined;
    return (isGuess) => {
      // From the first reply, since the time in the store's queue was no contention.
      if (isGuess) return false;
      since ??= host.now();
      return host.now() - since >= forMs;
    };
  }

  async function take(until: number, limit: TimeLimit): Promise<Answer> {
    const polling = startPolling(local, until);
    let keepsLosing = watchLosses(limit.timeoutMs);
    const rule: Rule<LockState, Answer> = (state, time, isGuess) => {
      wasAnswered ||= !isGuess;
      const decision = acquire(state, claim, polling.urgency(state), time);
      if (!decision.next) return decision;
      if (keepsLosing(isGuess)) return { result: contended([], hasEntry(state, token)) };
      const isJoining = claim.fair && !("lease" in decision.result) && !hasEntry(state, token);
      if (isJoining && !isGuess && polling.standsBack(state)) return { result: contended() };
      mayBeInRow = true;
      return decision;
    };
    function retryAt(answer: Answer): number | undefined {
      keepsLosing = watchLosses(limit.timeoutMs);
      wasAnswered = true;
      mayBeInRow = "lease" in answer || answer.placed;
      if (!("lease" in answer)) return polling.nextLookAt(answer);
      fence = answer.lease.fence;
      local.holders.add(token);
      local.grantedAt = host.now();
      return undefined;
    }
    return local.update({ rule, limit, retryAt });
  }

  function look(until: number, limit: TimeLimit): Promise<Answer> {
    const polling = startPolling(local, until);
    return local.update<Answer>({
      rule: (state, time) => ({ result: acquire(state, claim, "leaving", time).result }),
      limit,
      retryAt(answer) {
        wasAnswered = true;
        return "lease" in answer ? undefined : polling.nextLookAt(answer);
      },
    });
  }

  async function leaveRow(limit: TimeLimit): Promise<LockEnd> {
    // Lost swaps are tried again for as long as the lease would keep others out.
    const keepsLosing = watchLosses(Math.max(limit.timeoutMs, claim.leaseMs));
    const rule: Rule<LockState, LockEnd> = (state, _time, isGuess) => {
      const decision = leave(state, claim, fence);
      return decision.next && keepsLosing(isGuess) ? { result: "unconfirmed" } : decision;
    };
    local.holders.delete(token);
    const delayMs = local.holders.size > 0 ? Math.round(tripMs() * SHARE_OF_TRIP_TO_GATHER) : 0;
    const end = await local.update({ rule, limit, delayMs });
    if (end !== "unconfirmed") mayBeInRow = false;
    return end;
  }

  return {
    latestAt,
    take,
    look,
    leave: leaveRow,
    close: () => local.leave(token),
    mayBeInRow: () => mayBeInRow,
    wasAnswered: () => wasAnswered,
    renew: (limit) => local.update({ rule: (state, time) => renew(state, claim, time), limit }),

    holds: (holder, limit) =>
      local.update({ rule: (state) => ({ result: (leaseOf(state, holder)?.expiresAt ?? 0) > latestAt() }), limit }),

    async raiseFence(to, limit) {
      const lease = await local.update({ rule: (state) => raiseFence(state, claim, to), limit });
      fence = lease?.fence ?? fence;
      return lease;
    },
  };
}

// When a waiter looks at the lock again. Each look serves every waiter in its process.

import type { Host } from "../store/host.ts";
import type { LocalLock } from "./local.ts";
import type { Refusal, Urgency } from "./rules.ts";
import type { LockState } from "./state.ts";

export const MIN_PAUSE_MS = 5;
const MAX_PAUSE_MS = 500;
const PAUSE_PER_PLACE_MS = 2;
// Only one swap a round trip can win, so a crowd that spreads out gets its places as soon, with far fewer swaps.
const TRIPS_PER_JOINER = 4;
// Under a steady load the queue grows and shrinks by less. A waiter that stood back there would only be passed.
const MIN_CROWD = 4;
// Where others are waiting too, one of them will soon look. More looks would only add swaps that lose.
const PAUSE_AMONG_RIVALS_MS = 20;
// The looks of a crowd slow down the holder's release, so they thin out as replies slow down.
const PAUSE_PER_LAG = 6;
// Our own release will look at the row anyway, and would have to wait for a look that is under way.
const TRIPS_BETWEEN_LOOKS_WHILE_HOLDING = 10;
// Handing the lock to another process costs two round trips more, so it is not worth asking for sooner.
const MAX_PATIENCE_MS = 2000;

export interface Polling {
  /** For the rule that is about to be applied to this state. */
  urgency(state: LockState): Urgency;
  /** For a fair waiter that has no place in this reply: whether to let a crowd of others race for theirs first. */
  standsBack(state: LockState): boolean;
  /** Gives `undefined` when the refusal is final. */
  nextLookAt(refusal: Refusal): number | undefined;
}

/** Between a half and all of `ms`, from the host's ids so that a simulation can replay it. */
export function withJitter(host: Host, ms: number): number {
  let hash = 0;
  for (const char of host.randomId()) hash = Math.imul(hash ^ char.charCodeAt(0), 0x9e3779b1);
  return Math.ceil(Math.min(ms, MAX_PAUSE_MS) * (0.5 + (hash >>> 0) / 2 ** 33));
}

export function startPolling(local: LocalLock, until: number): Polling {
  const { host, latestAt, tripMs, lagMs } = local.row;
  const since = host.now();
  const patienceMs = Math.min(MAX_PATIENCE_MS, (until - since) / 2);
  // One share for the whole wait, since drawing one for each of many waiters at each look would be slow.
  let jitter: number | undefined;
  let lastFence: number | undefined;
  let movedAt = since;
  let lastQueueLength: number | undefined;
  let hasSeenCrowd = false;
  /** In this look. A second try means that the first lost its swap. */
  let hasTriedToJoin = false;
  /** While the waiter stands back, how much the queue has grown since it came or last stood back. */
  let joiners = 0;

  /** The front of a queue looks without a pause, since all wait for it. A turn takes at least a round trip. */
  const queuePauseMs = ({ ahead, turns }: Refusal): number =>
    1 + Math.max(ahead * PAUSE_PER_PLACE_MS, turns * tripMs());

  function rivalPauseMs(now: number): number {
    const crowdMs = movedAt > since ? PAUSE_AMONG_RIVALS_MS + PAUSE_PER_LAG * lagMs() : 0;
    return MIN_PAUSE_MS + Math.max(crowdMs, (now - since) / 32);
  }

  /** From the start of one look to the next. It grows while nothing moves. */
  function pauseMs(refusal: Refusal, now: number): number {
    // No more than twice the wait so far, since one process may have taken many places in one swap.
    if (joiners > 0) return Math.min(joiners * TRIPS_PER_JOINER * tripMs(), 2 * (now - since));
    const holdingMs = local.holders.size > 0 ? TRIPS_BETWEEN_LOOKS_WHILE_HOLDING * tripMs() : 0;
    return Math.max(refusal.placed ? queuePauseMs(refusal) : rivalPauseMs(now), holdingMs, (now - movedAt) / 4);
  }

  return {
    urgency({ fence }) {
      const now = host.now();
      if (fence !== (lastFence ?? fence)) movedAt = now;
      lastFence = fence;
      // A swap that is sent now ends after the deadline, so it gives up the place and no other swap has to.
      if (now + tripMs() >= until) return "leaving";
      const isPassedOver = movedAt - Math.max(since, local.grantedAt) >= patienceMs;
      return isPassedOver ? "passed-over" : "waiting";
    },

    standsBack({ waiters }) {
      lastQueueLength ??= waiters.length;
      const growth = waiters.length - lastQueueLength;
      const hasLost = hasTriedToJoin;
      hasTriedToJoin = true;
      // Callers in one process join in one swap, and one that stood back would be passed by the others.
      if (!hasLost || growth < (hasSeenCrowd ? 1 : MIN_CROWD) || local.callers.size > 1) return false;
      hasSeenCrowd = true;
      joiners = growth;
      lastQueueLength = waiters.length;
      return true;
    },

    nextLookAt(refusal) {
      const now = host.now();
      if (refusal.reason === "permits-differ" || refusal.reason === "queue-full") return undefined;
      if (now >= until) return undefined;
      jitter ??= withJitter(host, MAX_PAUSE_MS) / MAX_PAUSE_MS;
      const lookAt = now + Math.max(0, Math.ceil(jitter * Math.min(MAX_PAUSE_MS, pauseMs(refusal, now))) - tripMs());
      hasTriedToJoin = false;
      joiners = 0;
      // Where the store's clock is vague, an expiry shows late. The looks after it come further and further apart.
      const expiryAt = now + Math.abs(refusal.expiresAt - latestAt()) + 1;
      // A look that would still be under way at the deadline or at an expiry is made for that moment instead.
      const target = Math.min(until, expiryAt);
      return lookAt + tripMs() > target ? target : lookAt;
    },
  };
}

// How much of what is owed one invocation takes on. The first run is always its own.

import { MINUTE, SECOND } from "../options/duration.ts";
import type { Call } from "./call.ts";
import type { Claim } from "./claim.ts";

// A hold of a minute, on a store whose clock is a second wide.
const MAX_HOLD_WAIT_MS = MINUTE + 2 * SECOND;
// A tick that the platform cuts off loses an attempt, so one starts only with time to spare.
const HEADROOM = 1.5;

export interface Room {
  room: Claim["room"];
  /** Why there is no room for any tick. */
  why: string;
}

export interface Pace {
  count(durationMs: number): void;
  roomAfter(waitMs: number): Room;
}

export function keepPace({ host, abortAt, invocation: { missedTicks, scheduled, stopping } }: Call): Pace {
  // A process that lives on has no next invocation to leave the rest to.
  const limit = stopping ? Infinity : (scheduled?.maxRuns ?? missedTicks?.limit ?? Infinity);
  const endsAt = scheduled && !stopping ? Math.min(abortAt, host.now() + scheduled.maxMs) : abortAt;
  let runs = 0;
  let slowestMs = 0;
  return {
    count(durationMs) {
      runs++;
      slowestMs = Math.max(slowestMs, durationMs);
    },
    roomAfter(waitMs) {
      if (stopping?.aborted) return { room: "none", why: "this one is being stopped" };
      if (waitMs > MAX_HOLD_WAIT_MS) {
        return { room: "none", why: "lockAtLeastFor or idleAtLeastFor is over a minute. Shorten it to catch up" };
      }
      if (runs > 0 && host.now() + waitMs + slowestMs * HEADROOM >= endsAt) {
        return { room: "none", why: "this one has too little time left" };
      }
      return { room: runs < limit ? "any" : "own", why: `this one has run its limit of ${limit}` };
    },
  };
}

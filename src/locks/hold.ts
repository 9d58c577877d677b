import type { LeaseEvent } from "../lease/events.ts";
import { keepLease } from "../lease/keeper.ts";
import { lockSubject } from "./busy.ts";
import type { LockEnd } from "./events.ts";
import type { LockRequest } from "./request.ts";
import type { LockLease } from "./state.ts";
import { leave } from "./wait.ts";

/** One lease on one name, from the grant to the release. Nested calls share it. */
export interface Hold {
  request: LockRequest;
  fence: number;
  signal: AbortSignal;
  deadline: Date;
  assertHeld(): Promise<void>;
  isLost(): boolean;
  /** Counts a nested call in, and gives the function that counts it out. */
  enter(): () => void;
  /** Waits for the nested calls that are still running, and frees the lock. Never throws. */
  release(): Promise<LockEnd>;
}

export function hold(request: LockRequest, lease: LockLease, waitedMs: number): Hold {
  const { name, host, contender, claim, timing, settings, emit } = request;
  const { fence } = lease;
  const subject = `the work under ${lockSubject(name)}`;
  const startedAt = host.now();
  let { expiresAt } = lease;
  let isLost = false;
  let nested = 0;
  let onIdle: (() => void) | undefined;

  function report(event: LeaseEvent): void {
    if (event.type === "renewed") {
      expiresAt = event.expiresAt.getTime();
      emit({ ...event, type: "lock-renewed" });
    } else if (event.type === "store-error") {
      emit({ ...event, type: "lock-store-error" });
    } else {
      isLost = true;
      emit({ ...event, type: "lock-lost", fence });
      // `withLock` returns the function's value even so, and the loss must not pass unseen.
      if (!settings.onEvent?.length)
        console.warn(`tickguard: the ${lockSubject(name)} (fence ${fence}) was lost while its holder was at work.`);
    }
  }

  emit({ type: "lock-acquired", waitedMs, fence, holder: claim.holder });
  const work = new AbortController();
  const { signal } = work;
  const abort = (reason: unknown): void => work.abort(reason);
  const { deadline, assertHeld, lose, stop } = keepLease(
    { host, stores: settings.stores, latestAt: contender.latestAt, timing, subject, emit: report, abort },
    lease,
    { renew: contender.renew, hasLease: (limit) => contender.holds(claim.token, limit) },
  );
  // A handle may never be released, but its signal aborts in the end.
  signal.addEventListener("abort", contender.close);

  return {
    request,
    fence,
    signal,
    deadline,
    assertHeld,
    isLost: () => isLost,

    enter() {
      nested++;
      return () => {
        if (!--nested) onIdle?.();
      };
    },

    async release() {
      if (nested && !signal.aborted) {
        await new Promise<void>((resolve) => {
          onIdle = resolve;
          signal.addEventListener("abort", () => resolve());
        });
      }
      const inTime = contender.latestAt() < expiresAt;
      const heldMs = Math.round(host.now() - startedAt);
      stop();
      let end = await leave(request);
      // Nested work that is still running has lost the lock, and so may work that ended after the lease.
      if (isLost || nested || (end === "unconfirmed" && !inTime)) end = "lost";
      if (end === "lost") lose();
      emit({ type: "lock-released", waitedMs, heldMs, fence, lease: end });
      return end;
    },
  };
}

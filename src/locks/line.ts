// The callers in one process that want one lock. Taking turns only saves store calls: the row alone
// decides who holds the lock, so nothing here has to be right for the lock to be safe.

import { type Host, invocationsAreIsolated } from "../lease/host.ts";
import type { Store } from "../lease/store.ts";
import type { LockClaim, Refusal } from "./rules.ts";
import type { Sighting } from "./seat.ts";

interface Member {
  token: string;
  /** When its own timer fires next, by which it is known to be alive. */
  dueAt: number;
  /** Set while the member sleeps between two looks at the lock. */
  wakeToLook?: (() => void) | undefined;
  /** Set while the member waits for its turn. */
  wakeForTurn?: (() => void) | undefined;
  placed?: boolean;
}

interface Line {
  members: Set<Member>;
  /** The first is at the row. */
  turns: Member[];
  /** When the store last answered a member. */
  answeredAt: number;
  /** Orders arrivals, looks and releases. */
  clock: number;
  freedAt: number;
  seen?: { at: number; sighting: Sighting };
}

/** One caller's side of the line. */
export interface Turns {
  /** The refusal that follows from another member's look, if that began after this member last learned anything. */
  overhear(claim: LockClaim, waits: boolean): Refusal | undefined;
  /**
   * Waits to be first, or until `isOver`. Gives how long the store has been silent meanwhile.
   * The turn lasts until `pass`.
   */
  awaitTurn(timeoutMs: number, signal?: AbortSignal, isOver?: () => unknown): Promise<number>;
  /** `answered` says that the store replied, and `sighting` what it showed. */
  pass(answered?: boolean, sighting?: Sighting): void;
  /** Ends early when a member frees the lock. */
  sleep(ms: number, placed: boolean, signal?: AbortSignal): Promise<void>;
  /** The tokens of the members that are still alive. */
  companions(): string[];
  /** Tells the next waiter that there may be room. */
  wakeNext(): void;
  quit(): void;
}

// Where members may not wake each other, each checks the shared data on a timer of its own.
const mayWakeOthers = (): boolean => !invocationsAreIsolated();
const CHECK_MS = 3;
const VANISHED_AFTER_MS = 2000;

const linesByStore = new WeakMap<Store, Map<string, Line>>();

/** `id` tells apart the locks that have `store` as their first. */
export function joinLine(host: Host, store: Store, id: string, token: string): Turns {
  const lines = linesByStore.get(store) ?? new Map<string, Line>();
  const line = lines.get(id) ?? { members: new Set(), turns: [], answeredAt: -Infinity, clock: 0, freedAt: 0 };
  const me: Member = { token, dueAt: host.now() };
  linesByStore.set(store, lines.set(id, line));
  line.members.add(me);
  let knownAt = ++line.clock;
  let turnAt = knownAt;

  const nap = (ms: number, waker: "wakeToLook" | "wakeForTurn", signal?: AbortSignal): Promise<void> =>
    new Promise((resolve) => {
      const wake = (): void => {
        clear();
        signal?.removeEventListener("abort", wake);
        me[waker] = undefined;
        resolve();
      };
      me.dueAt = host.now() + ms;
      const clear = host.after(ms, wake);
      signal?.addEventListener("abort", wake);
      if (mayWakeOthers()) me[waker] = wake;
    });

  return {
    overhear(claim, waits) {
      const { seen, freedAt } = line;
      if (!seen || seen.at < Math.max(knownAt, freedAt)) return undefined;
      const refusal = seen.sighting(claim, waits);
      if (refusal) knownAt = ++line.clock;
      return refusal;
    },

    async awaitTurn(timeoutMs, signal, isOver) {
      const askedAt = host.now();
      const quietSince = (): number => Math.min(host.now(), Math.max(askedAt, line.answeredAt));
      line.turns.push(me);
      while (!isOver?.() && !signal?.aborted && line.turns.indexOf(me) > 0) {
        const leftMs = quietSince() + timeoutMs / 4 - host.now();
        if (leftMs > 0) await nap(mayWakeOthers() ? leftMs : Math.min(leftMs, CHECK_MS), "wakeForTurn", signal);
        // The first has vanished or the store is silent. Each finds out which within its own time.
        else for (const passed of line.turns.splice(0, line.turns.indexOf(me))) passed.wakeForTurn?.();
      }
      turnAt = ++line.clock;
      // A process that was frozen while it waited has not seen the store fail.
      return Math.min(host.now() - quietSince(), timeoutMs / 4);
    },

    pass(answered, sighting) {
      if (answered) line.answeredAt = host.now();
      if (sighting) line.seen = { at: turnAt, sighting };
      knownAt = ++line.clock;
      line.turns = line.turns.filter((each) => each !== me);
      line.turns[0]?.wakeForTurn?.();
    },

    async sleep(ms, placed, signal) {
      me.placed = placed;
      // A release that came during our own look found nobody asleep to wake.
      if (line.freedAt < turnAt && !signal?.aborted) await nap(ms, "wakeToLook", signal);
      turnAt = ++line.clock;
    },

    companions: () =>
      [...line.members].filter(({ dueAt }) => host.now() < dueAt + VANISHED_AFTER_MS).map((each) => each.token),

    wakeNext() {
      line.freedAt = ++line.clock;
      const asleep = [...line.members].filter((each) => each.wakeToLook);
      (asleep.find((each) => each.placed) ?? asleep[0])?.wakeToLook?.();
    },

    quit() {
      line.members.delete(me);
      if (!line.members.size) lines.delete(id);
    },
  };
}

// The policy for locks, with no I/O, clock or randomness. As for jobs, expiry is judged by
// `time.earliest` and stamped from `time.latest`, and every rule is safe to apply twice.

import { cameTooLate } from "../lease/grant.ts";
import { type Decision, type LeaseTerms, nextFence, renewedExpiry } from "../lease/rules.ts";
import type { StoreTime } from "../lease/store.ts";
import { type LockLease, type LockMode, type LockState, MAX_HOLDERS, MAX_WAITERS, type Place } from "./state.ts";

/** What one caller asks of one lock. */
export interface LockClaim extends LeaseTerms {
  token: string;
  holder: string;
  mode: LockMode;
  permits: number;
  fair: boolean;
  /** A lease with no more than this left is of no use. */
  marginMs: number;
}

export interface Refusal {
  /** `contended` is not the rules' answer: it is for a caller whose writes kept losing to others'. */
  reason: "held" | "queue-full" | "contended" | "permits-differ";
  holders: LockLease[];
  permits: number;
  /** How many waiters come before the caller. */
  ahead: number;
  /** Whether the caller has a place in the queue. */
  placed: boolean;
}

export type Answer = { lease: LockLease } | Refusal;

/** How long a dead waiter can hold up the queue. A live one renews its place when half of this is left. */
export const PLACE_MS = 10_000;

export const live = <Entry extends Place>(entries: Entry[], time: StoreTime): Entry[] =>
  entries.filter((each) => time.earliest < each.expiresAt);

const without = <Entry extends Place>(entries: Entry[], token: string): Entry[] =>
  entries.filter((each) => each.token !== token);

export const leaseOf = (state: LockState, token: string): LockLease | undefined =>
  state.holders.find((each) => each.token === token);

const isReader = ({ mode }: Pick<Place, "mode">): boolean => mode === "read";

/** Takes leases away, and notes it so that their holders cannot mistake it for their own release. */
export const takeAway = (state: LockState, gone: LockLease[]): LockState => ({
  ...state,
  lostBelow: Math.max(state.lostBelow, ...gone.map(({ fence }) => fence + 1)),
  holders: state.holders.filter((each) => !gone.includes(each)),
});

function grant(state: LockState, claim: LockClaim, time: StoreTime): Decision<LockState, Answer> {
  const { token, holder, mode, permits } = claim;
  const fence = nextFence(state.fence, time);
  const lease = { token, holder, mode, fence, startedAt: time.latest, expiresAt: time.latest + claim.leaseMs };
  const expired = without(state.holders, token).filter((each) => each.expiresAt <= time.earliest);
  const { holders, lostBelow } = takeAway(state, expired);
  const next = {
    ...state,
    fence,
    // A new row may stand where one was lost, with its holders.
    lostBelow: state.fence ? lostBelow : fence,
    permits,
    holders: [...without(holders, token), lease],
    waiters: without(live(state.waiters, time), token),
  };
  return { next, result: { lease } };
}

/** Whether there is room beside those who hold the lock or come first. */
export const fits = (claim: LockClaim, before: Place[]): boolean =>
  isReader(claim) ? before.every(isReader) && before.length < MAX_HOLDERS : before.length < claim.permits;

/** `waits` says that the caller will ask again, so that a place in the queue is of use. */
export function acquire(
  state: LockState,
  claim: LockClaim,
  waits: boolean,
  time: StoreTime,
): Decision<LockState, Answer> {
  const { token, holder, mode, permits, fair } = claim;
  const holders = live(state.holders, time);
  const own = holders.find((each) => each.token === token);
  // Our own earlier write. The work has not started, so a lease that has run low is stamped afresh.
  if (own)
    return cameTooLate(own, claim.marginMs, time.latest) ? grant(state, claim, time) : { result: { lease: own } };

  const waiters = live(state.waiters, time);
  const place = waiters.find((each) => each.token === token);
  const ahead = place ? waiters.slice(0, waiters.indexOf(place)) : waiters;
  const refusal = (reason: Refusal["reason"], placed = !!place): Refusal => ({
    reason,
    holders,
    permits: state.permits,
    ahead: ahead.length,
    placed,
  });
  if (permits !== state.permits && holders.length + waiters.length > 0) return { result: refusal("permits-differ") };
  if (fits(claim, [...holders, ...ahead])) return grant(state, claim, time);

  // Readers that overlap would keep a writer out for ever, so it takes a place, which stops new ones.
  const needsPlace = place || fair || (!isReader(claim) && holders.some(isReader));
  if (!waits || !needsPlace || (place && place.expiresAt - time.latest > PLACE_MS / 2))
    return { result: refusal("held") };
  if (!place && waiters.length >= MAX_WAITERS) return { result: refusal(fair ? "queue-full" : "held") };
  const kept = { token, holder, mode, startedAt: time.latest, ...place, expiresAt: time.latest + PLACE_MS };
  const queue = place ? waiters.with(ahead.length, kept) : [...waiters, kept];
  return { next: { ...state, waiters: queue }, result: refusal("held", true) };
}

/**
 * Renews the places of a process's other waiters, in a write that is made anyway. If each renewed
 * its own, a long queue on a slow store would leave no time at the row for taking the lock.
 */
export const keepPlaces = (state: LockState, tokens: string[], time: StoreTime): LockState => ({
  ...state,
  waiters: state.waiters.map((place) =>
    tokens.includes(place.token) ? { ...place, expiresAt: Math.max(place.expiresAt, time.latest + PLACE_MS) } : place,
  ),
});

function amend(state: LockState, lease: LockLease, change: Partial<LockLease>): LockState {
  return { ...state, holders: state.holders.map((each) => (each === lease ? { ...lease, ...change } : each)) };
}

/** Gives the expiry that is then stored, or `undefined` when the lease is gone. */
export function renew(state: LockState, claim: LockClaim, time: StoreTime): Decision<LockState, number | undefined> {
  const lease = leaseOf(state, claim.token);
  if (!lease) return { result: undefined };
  const expiresAt = renewedExpiry(lease, claim, time);
  if (expiresAt === undefined) return { result: undefined };
  return { next: amend(state, lease, { expiresAt }), result: expiresAt };
}

/** Makes every later grant on this store pass `fence`. It counts only while the claim holds the lock here. */
export function raiseFence(
  state: LockState,
  claim: LockClaim,
  fence: number,
): Decision<LockState, LockLease | undefined> {
  const lease = leaseOf(state, claim.token);
  if (!lease) return { result: undefined };
  const raised = { ...lease, fence: Math.max(lease.fence, fence) };
  return { next: { ...amend(state, lease, raised), fence: Math.max(state.fence, fence) }, result: raised };
}

/** Gives up the claim's lease or its place. `fence` is that of the lease, if the caller knows of one. */
export function leave(state: LockState, { token }: LockClaim, fence = 0): Decision<LockState, "released" | "lost"> {
  const next = { ...state, holders: without(state.holders, token), waiters: without(state.waiters, token) };
  if (leaseOf(state, token) || next.waiters.length < state.waiters.length) return { next, result: "released" };
  return { result: fence < state.lostBelow || fence > state.fence ? "lost" : "released" };
}

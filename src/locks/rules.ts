// The policy for locks, with no I/O, clock or randomness. As for jobs, expiry is judged by
// `time.earliest` and stamped from `time.latest`, and every rule is safe to apply twice.

import { cameTooLate } from "../lease/grant.ts";
import { type LeaseTerms, nextFence, renewedExpiry } from "../lease/rules.ts";
import type { Decision } from "../store/decision.ts";
import type { StoreTime } from "../store/store.ts";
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
  /** How many times the lock must change hands, at the least, before the caller is next. */
  turns: number;
  /** Whether the caller has a place in the queue. */
  placed: boolean;
  /** When the first lease or place that is in the way expires, unless it is renewed. */
  expiresAt: number;
}

/**
 * - `waiting`: the caller will ask again, so a place in the queue is of use.
 * - `passed-over`: it has long seen the lock go to other processes.
 * - `leaving`: this is its last try.
 */
export type Urgency = "waiting" | "passed-over" | "leaving";

export type Answer = { lease: LockLease } | Refusal;

/** How long a dead waiter can hold up the queue. A live one renews its place when half of this is left. */
export const PLACE_MS = 10_000;

export const live = <Entry extends Place>(entries: Entry[], time: StoreTime): Entry[] =>
  entries.filter((each) => time.earliest < each.expiresAt);

const without = <Entry extends Place>(entries: Entry[], token: string): Entry[] =>
  entries.filter((each) => each.token !== token);

export const leaseOf = (state: LockState, token: string): LockLease | undefined =>
  state.holders.find((each) => each.token === token);

export const hasEntry = ({ holders, waiters }: LockState, token: string): boolean =>
  [...holders, ...waiters].some((each) => each.token === token);

function aheadOf(waiters: Place[], token: string): Place[] {
  const at = waiters.findIndex((each) => each.token === token);
  return at < 0 ? waiters : waiters.slice(0, at);
}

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

function refuse(state: LockState, token: string, reason: Refusal["reason"], time: StoreTime): Refusal {
  const holders = live(state.holders, time);
  const waiters = live(state.waiters, time);
  const ahead = aheadOf(waiters, token);
  return {
    reason,
    holders,
    permits: state.permits,
    ahead: ahead.length,
    turns: Math.floor(ahead.filter((each) => !isReader(each)).length / state.permits),
    placed: ahead.length < waiters.length,
    expiresAt: Math.min(...[...holders, ...ahead].map(({ expiresAt }) => expiresAt)),
  };
}

/** For a caller whose writes kept losing to others', or whose votes were split. */
export const contended = (holders: LockLease[] = [], placed = false): Refusal => ({
  reason: "contended",
  holders,
  permits: 1,
  ahead: 0,
  turns: 0,
  placed,
  expiresAt: Infinity,
});

function needsPlace(claim: LockClaim, urgency: Urgency, holders: LockLease[], waiters: Place[]): boolean {
  if (claim.fair) return true;
  // Readers that overlap would keep a writer out for ever. Its place stops new ones.
  if (!isReader(claim) && holders.some(isReader)) return true;
  // So would a process that takes the lock again as it frees it. One at a time joins, so that a crowd does not.
  return urgency === "passed-over" && waiters.length === 0;
}

export function acquire(
  state: LockState,
  claim: LockClaim,
  urgency: Urgency,
  time: StoreTime,
): Decision<LockState, Answer> {
  const { token, holder, mode, permits, fair } = claim;
  const holders = live(state.holders, time);
  const own = holders.find((each) => each.token === token);
  // Our own earlier write. The work has not started, so a lease that has run low is stamped afresh.
  if (own)
    return cameTooLate(own, claim.marginMs, time.latest) ? grant(state, claim, time) : { result: { lease: own } };

  const waiters = live(state.waiters, time);
  const ahead = aheadOf(waiters, token);
  const place = waiters[ahead.length];
  const refused = (reason: Refusal["reason"]) => ({ result: refuse(state, token, reason, time) });
  const queued = (queue: Place[]): Decision<LockState, Answer> => {
    const next = { ...state, waiters: queue };
    return { next, result: { ...refuse(next, token, "held", time), ahead: ahead.length } };
  };
  if (permits !== state.permits && holders.length + waiters.length > 0) return refused("permits-differ");
  if (fits(claim, [...holders, ...ahead])) return grant(state, claim, time);
  if (urgency === "leaving") return place ? queued(without(waiters, token)) : refused("held");

  const expiresAt = time.latest + PLACE_MS;
  if (place) {
    const isHalfOver = place.expiresAt - time.latest <= PLACE_MS / 2;
    return isHalfOver ? queued(waiters.with(ahead.length, { ...place, expiresAt })) : refused("held");
  }
  if (!needsPlace(claim, urgency, holders, waiters)) return refused("held");
  if (waiters.length >= MAX_WAITERS) return refused(fair ? "queue-full" : "held");
  return queued([...waiters, { token, holder, mode, startedAt: time.latest, expiresAt }]);
}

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

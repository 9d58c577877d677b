import type { Host } from "./host.ts";
import { areAlike, isNearlyUp, type TimeLimit, type Watch, watchSilence } from "./time-limit.ts";

interface Waiter {
  limit: TimeLimit;
  party: Party;
  resolve(hasSlot: boolean): void;
}

/** Waiters that came together, and share one timer. */
interface Party {
  cameAt: number;
  /** The first one's, as it was then. */
  limit: TimeLimit;
  members: Set<Waiter>;
  watch: Watch;
}

/** First in, first out, and a waiter may leave from anywhere. */
interface Waiters {
  all: Set<Waiter>;
  /** Kept, because a new iterator would step over every deleted entry. */
  order: Iterator<Waiter, undefined>;
  latest?: Party | undefined;
}

/** A bound on the operations that run at once, with a queue for the others. */
export interface Slots {
  size: number;
  taken: number;
  urgent?: Waiters;
  ordinary?: Waiters;
  /** Callers that have not begun their work. They are called in as ordinary waiters leave. */
  lobby?: Waiters;
  /** When an operation with a slot was last answered, on the host's clock. Only the time since then is silence. */
  progressAt: number | undefined;
  /** Set while the last operation to end was one that the store left unanswered. */
  isFailing: boolean;
}

const TOGETHER_MS = 5;

export const createSlots = (size: number): Slots => ({ size, taken: 0, isFailing: false, progressAt: undefined });

function createWaiters(): Waiters {
  const all = new Set<Waiter>();
  return { all, order: all.values() };
}

export function takeFreeSlot(slots: Slots): boolean {
  if (slots.taken >= slots.size) return false;
  slots.taken++;
  return true;
}

function isWorthStarting(slots: Slots, limit: TimeLimit): boolean {
  // A holder's write does good even if it lands late.
  if (limit.urgent) return true;
  // On a failing store, one with little time left would be abandoned, and might land as a lease that nobody holds.
  return !(slots.isFailing && isNearlyUp(limit));
}

function leave(waiters: Waiters, waiter: Waiter): void {
  const { limit, party } = waiter;
  limit.silentMs = (limit.silentMs ?? 0) + party.watch.silentMs();
  waiters.all.delete(waiter);
  party.members.delete(waiter);
  if (party.members.size > 0) return;
  party.watch.stop();
  if (waiters.latest === party) waiters.latest = undefined;
}

function partyFor(host: Host, slots: Slots, waiters: Waiters, limit: TimeLimit): Party {
  const { latest } = waiters;
  const cameAt = host.now();
  const isTogether = latest && cameAt - latest.cameAt < TOGETHER_MS && latest.limit.signal === limit.signal;
  if (isTogether && areAlike(latest.limit, limit)) return latest;

  const members = new Set<Waiter>();
  function onTimeUp(): void {
    for (const waiter of members) {
      leave(waiters, waiter);
      waiter.resolve(false);
    }
  }
  const watch = watchSilence(host, { ...limit }, { progressAt: () => slots.progressAt, onTimeUp });
  waiters.latest = { cameAt, limit: { ...limit }, members, watch };
  return waiters.latest;
}

function waitAmong(
  host: Host,
  slots: Slots,
  line: "urgent" | "ordinary" | "lobby",
  limit: TimeLimit,
): Promise<boolean> {
  slots[line] ??= createWaiters();
  const waiters = slots[line];
  const party = partyFor(host, slots, waiters, limit);
  return new Promise((resolve) => {
    const waiter = { limit, party, resolve };
    party.members.add(waiter);
    waiters.all.add(waiter);
  });
}

/** Gives `true` with a slot, and `false` if the time ran out first. */
export function waitForSlot(host: Host, slots: Slots, limit: TimeLimit): Promise<boolean> {
  return waitAmong(host, slots, limit.urgent ? "urgent" : "ordinary", limit);
}

/** Resolves when the caller is called in, or its time has run out. It has no slot yet. */
export function waitInLobby(host: Host, slots: Slots, limit: TimeLimit): Promise<unknown> {
  return waitAmong(host, slots, "lobby", limit);
}

function takeNext(waiters: Waiters | undefined): Waiter | undefined {
  if (!waiters?.all.size) return undefined;
  const waiter = waiters.order.next().value as Waiter;
  leave(waiters, waiter);
  return waiter;
}

export function callFromLobby(slots: Slots): void {
  takeNext(slots.lobby)?.resolve(false);
}

function offerTo(slots: Slots, waiters: Waiters | undefined): boolean {
  for (let waiter = takeNext(waiters); waiter; waiter = takeNext(waiters)) {
    const takesSlot = isWorthStarting(slots, waiter.limit);
    waiter.resolve(takesSlot);
    if (takesSlot) return true;
  }
  return false;
}

/** Offers a slot to the next waiter, an urgent one first. Says whether one took it. */
const offerSlot = (slots: Slots): boolean => offerTo(slots, slots.urgent) || offerTo(slots, slots.ordinary);

/** Gives the slot to the next waiter, or frees it. Says whether a waiter took it. */
export function passSlot(slots: Slots): boolean {
  if (slots.taken <= slots.size && offerSlot(slots)) return true;
  slots.taken--;
  if (slots.taken === 0) slots.isFailing = false;
  return false;
}

/** Operations that are running go on, even if there are now too many. */
export function resizeSlots(slots: Slots, size: number): void {
  slots.size = size;
  while (slots.taken < size && offerSlot(slots)) slots.taken++;
}

/** A store may answer reads and hang on writes. So once an operation has failed, a reply alone is no progress. */
export function noteAnsweredCall(slots: Slots, now: number): void {
  if (!slots.isFailing) slots.progressAt = now;
}

export function noteAnsweredOperation(slots: Slots, now: number): void {
  slots.isFailing = false;
  slots.progressAt = now;
}

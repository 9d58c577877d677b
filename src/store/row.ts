import { DAY } from "../options/duration.ts";
import type { Decision } from "./decision.ts";
import type { Format } from "./format.ts";
import { type Host, hostOf } from "./host.ts";
import { swapLoopIn } from "./in-transaction.ts";
import { inTurn, type Send } from "./queue.ts";
import { noteFailure, type Reply, recall, remember } from "./remembered.ts";
import { exactly, type NextRow, type Row, type RowStore, type Snapshot, type StoreTime, type Swap } from "./store.ts";
import { bearsOut, type ClockReading, hasKeptTime, type Moment, momentOn, readClock } from "./store-clock.ts";
import type { TimeLimit } from "./time-limit.ts";

export const DEFAULT_RETAIN_MS = 400 * DAY;

/** Under `isGuess` the store has not answered yet: the state may be out of date, and the time is an estimate. */
export type Rule<State, Result> = (state: State, time: StoreTime, isGuess: boolean) => Decision<State, Result>;

/** One caller's view of one row, and of the store's clock. */
export interface RowHandle<State> {
  host: Host;
  store: RowStore;
  /** The latest that the store's clock can be at a moment on the host's clock, by default now. */
  latestAt(moment?: number): number;
  /** The quickest round trip so far, or 0 before the first. */
  tripMs(): number;
  /** How much longer the last one took, which is a sign of load. */
  lagMs(): number;
  /** Whether a write that was never answered names the revision that the row was last seen with. */
  hasWriteInDoubt(): boolean;
  /** The state in the last reply, and the time as far as that tells. */
  lastSeen(): { state: State; time: StoreTime } | undefined;
  /**
   * Applies the rule and swaps. On a conflict, applies it to the row that came back. It starts from
   * the last reply, which saves a read, unless `fresh` is set.
   */
  update<Result>(rule: Rule<State, Result>, limit: TimeLimit, fresh?: boolean): Promise<Result>;
  /**
   * Gives what a fresh `update` would, but first tries the rule on the row as this process last saw it.
   * That may justify a write, never an answer: if the rule writes nothing, the row is read.
   */
  guess<Result>(rule: Rule<State, Result>, limit: TimeLimit): Promise<Result>;
  /** As `update`, inside a transaction of the caller's own. */
  updateIn<Result>(transaction: unknown, rule: Rule<State, Result>): Promise<Result>;
}

export interface RowSettings {
  store: RowStore;
  retainFor?: number | undefined;
  /** Keys come and go, so one that this process has not seen is guessed to have no row. */
  mayBeNew?: boolean;
  /** The row as a listing has just given it, which then counts as the last reply. */
  listed?: Reply | undefined;
}

/** `earliest` is only ever what the store said, so a wrong host clock ends nobody's lease. */
const timeUpTo = ({ earliest }: StoreTime, latest: number): StoreTime => ({
  earliest,
  latest: Math.max(earliest, latest),
});

/** The time for a rule that is applied to an earlier reply, whose own upper bound has passed. */
const estimateTime = ({ time, offsetMs }: ClockReading, moment: number): StoreTime =>
  timeUpTo(time, Math.round(moment + offsetMs));

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** For plain data. It is quick on two states that rules made from one, since they share most of their parts. */
function isSame(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (!isObject(one) || !isObject(other)) return false;
  if (Array.isArray(one)) return one.length === other.length && one.every((each, at) => isSame(each, other[at]));
  // Most of a state's fields are unset, and those are not stored.
  for (const key in one) if (one[key] !== undefined && !isSame(one[key], other[key])) return false;
  for (const key in other) if (other[key] !== undefined && one[key] === undefined) return false;
  return true;
}

/** Writes nothing if it matters how much of the estimated time has passed, since only the store can tell that. */
function decideOnGuess<State, Result>(
  rule: Rule<State, Result>,
  state: State,
  estimate: StoreTime,
): Decision<State, Result> {
  const ifAllPassed = rule(state, exactly(estimate.latest), true);
  if (!ifAllPassed.next) return ifAllPassed;
  const decision = rule(state, estimate, true);
  return isSame(decision.next, ifAllPassed.next) ? decision : { result: decision.result };
}

/** What a handle knows. The functions below take it as an argument, since closures would be made for each caller. */
interface Known<State> {
  store: RowStore;
  host: Host;
  key: string;
  format: Format<State>;
  retainFor: number;
  mayBeNew: boolean;
  wasListed: boolean;
  lastReply: Reply | undefined;
  /** Only this handle's own replies go into it, so a guess never decides when a signal aborts. */
  clock: ClockReading | undefined;
  isClockSuspect: boolean;
  tripMs: number | undefined;
  lastTripMs: number;
  writeInDoubt: { over: string | undefined } | undefined;
  /** Written in a transaction since the last reply. That may have rolled back, so it justifies no answer. */
  uncommitted: Row | undefined;
}

function latestAt<State>({ host, clock }: Known<State>, moment = host.now()): number {
  return Math.round(moment + (clock?.offsetMs ?? Infinity));
}

function timeOf<State>(known: Known<State>, { clock: { time } }: Reply): StoreTime {
  return timeUpTo(time, Math.min(time.latest, latestAt(known)));
}

/** For a reply that came a while ago. */
const timeSince = <State>(known: Known<State>, { clock }: Reply): StoreTime => timeUpTo(clock.time, latestAt(known));

function decode<State>({ format, key }: Known<State>, reply: Reply): State {
  if (reply.decoded?.format === format) return reply.decoded.state as State;
  const state = format.decode(reply.row?.state, key);
  if (format.asWritten) reply.decoded = { format, state };
  return state;
}

/** Reads or swaps the row, and learns the store's clock from the reply. */
function call<State>(known: Known<State>, send: Send, swap?: Swap): Promise<Reply> {
  const { store, host, key } = known;
  function toReply({ row, time }: Snapshot, sent: Moment): Reply {
    const clock = readClock(host, time, sent, known.isClockSuspect ? undefined : known.clock);
    known.clock = clock;
    known.isClockSuspect = false;
    known.lastTripMs = clock.at - sent.at;
    known.tripMs = Math.min(known.tripMs ?? Infinity, known.lastTripMs);
    return { row, clock, decoded: undefined };
  }
  async function request(signal: AbortSignal): Promise<Reply> {
    const sent = momentOn(host);
    return toReply(await (swap ? store.swap(key, swap.rev, swap.next, { signal }) : store.read(key, { signal })), sent);
  }
  return send(request, { swap, fromBatch: toReply });
}

function note<State>(known: Known<State>, reply: Reply, wrote: boolean): void {
  remember(known.store, known.key, reply, { wrote, isFirst: !known.lastReply, wasListed: known.wasListed });
  known.lastReply = reply;
  known.uncommitted = undefined;
  if (reply.row?.rev !== known.writeInDoubt?.over) known.writeInDoubt = undefined;
}

function toRow<State>({ host, format, retainFor }: Known<State>, state: State, time: StoreTime): NextRow {
  const index = format.index?.(state);
  const isIndexed = index?.wakeAt !== undefined || index?.attention;
  const neededUntil = isIndexed ? Infinity : Math.max(time.latest, format.neededUntil(state));
  const deleteAt = neededUntil === Infinity ? undefined : neededUntil + (format.retainFor ?? retainFor);
  return { rev: host.randomId(), state: format.encode(state), deleteAt, ...index };
}

async function swap<State>(known: Known<State>, send: Send, over: Reply, state: State, time: StoreTime) {
  const { key, format } = known;
  const next = toRow(known, state, time);
  known.writeInDoubt = { over: over.row?.rev };
  const reply = await call(known, send, { key, rev: over.row?.rev, next });
  const wrote = reply.row?.rev === next.rev;
  if (wrote && format.asWritten) reply.decoded = { format, state: format.asWritten(state) };
  note(known, reply, wrote);
  return { reply, wrote };
}

async function swapLoop<State, Result>(
  known: Known<State>,
  send: Send,
  rule: Rule<State, Result>,
  first: Reply,
  firstTime = timeOf(known, first),
): Promise<Result> {
  let reply = first;
  let time = firstTime;
  for (;;) {
    const { next, result } = rule(decode(known, reply), time, false);
    if (!next) return result;
    const swapped = await swap(known, send, reply, next, time);
    if (swapped.wrote) return result;
    reply = swapped.reply;
    time = timeOf(known, reply);
  }
}

async function freshLoop<State, Result>(known: Known<State>, send: Send, rule: Rule<State, Result>): Promise<Result> {
  const reply = await call(known, send);
  note(known, reply, false);
  return swapLoop(known, send, rule, reply);
}

function updateLoop<State, Result>(known: Known<State>, send: Send, rule: Rule<State, Result>): Promise<Result> {
  const { lastReply, uncommitted } = known;
  if (!lastReply) return freshLoop(known, send, rule);
  const last = uncommitted ? { row: uncommitted, clock: lastReply.clock } : lastReply;
  const time = timeSince(known, last);
  if (uncommitted && !rule(decode(known, last), time, true).next) return freshLoop(known, send, rule);
  return swapLoop(known, send, rule, last, time);
}

function likelyReply<State>(known: Known<State>): Reply | undefined {
  const { host, lastReply } = known;
  if (!lastReply) return host.neverGuesses ? undefined : recall(host, known.store, known.key, known.mayBeNew);
  known.isClockSuspect = !hasKeptTime(host, lastReply.clock);
  return known.isClockSuspect ? undefined : lastReply;
}

async function guessLoop<State, Result>(known: Known<State>, send: Send, rule: Rule<State, Result>): Promise<Result> {
  const { host } = known;
  const likely = likelyReply(known);
  if (!likely) return freshLoop(known, send, rule);
  const state = decode(known, likely);
  const guessedAt = host.now();
  const estimate = estimateTime(likely.clock, guessedAt);
  const { next, result } = decideOnGuess(rule, state, estimate);
  if (!next) return freshLoop(known, send, rule);

  const { reply, wrote } = await swap(known, send, likely, next, estimate);
  if (!wrote) return swapLoop(known, send, rule, reply);
  if (bearsOut(reply.clock.time, estimate.latest, host.now() - guessedAt)) return result;

  // The row was right but the time was not. Nobody has acted on our write yet, so it is decided again and replaced.
  const time = timeOf(known, reply);
  const corrected = rule(state, time, false);
  if (isSame(corrected.next, next)) return corrected.result;
  const replaced = await swap(known, send, reply, corrected.next ?? state, time);
  return replaced.wrote ? corrected.result : swapLoop(known, send, rule, replaced.reply);
}

function operate<State, Result>(
  known: Known<State>,
  loop: typeof freshLoop,
  rule: Rule<State, Result>,
  limit: TimeLimit,
): Promise<Result> {
  return inTurn(known.store, known.key, limit, (send) => loop(known, send, rule)).catch((error) => {
    if (!limit.signal?.aborted) noteFailure(known.store);
    throw error;
  });
}

async function updateIn<State, Result>(known: Known<State>, transaction: unknown, rule: Rule<State, Result>) {
  const { store, key, format, lastReply, uncommitted } = known;
  const time = timeUpTo(lastReply?.clock.time ?? exactly(0), latestAt(known));
  const codec = { format, toRow: (state: State) => toRow(known, state, time) };
  const likely = uncommitted ?? lastReply?.row;
  const reply = await swapLoopIn({ store, key, transaction }, codec, likely, (state) => rule(state, time, false));
  known.uncommitted = reply.written ?? known.uncommitted;
  return reply.result;
}

export function openRow<State>(settings: RowSettings, key: string, format: Format<State>): RowHandle<State> {
  const { store, retainFor = DEFAULT_RETAIN_MS, mayBeNew = false, listed } = settings;
  const known: Known<State> = {
    store,
    host: hostOf(store),
    key,
    format,
    retainFor,
    mayBeNew,
    wasListed: listed !== undefined,
    lastReply: listed,
    clock: listed?.clock,
    isClockSuspect: false,
    tripMs: undefined,
    lastTripMs: 0,
    writeInDoubt: undefined,
    uncommitted: undefined,
  };
  return {
    host: known.host,
    store,
    latestAt: (moment) => latestAt(known, moment),
    tripMs: () => known.tripMs ?? 0,
    lagMs: () => known.lastTripMs - (known.tripMs ?? 0),
    hasWriteInDoubt: () => known.writeInDoubt !== undefined,
    lastSeen: () =>
      known.lastReply && { state: decode(known, known.lastReply), time: timeSince(known, known.lastReply) },
    update: (rule, limit, fresh = false) => operate(known, fresh ? freshLoop : updateLoop, rule, limit),
    guess: (rule, limit) => operate(known, guessLoop, rule, limit),
    updateIn: (transaction, rule) => updateIn(known, transaction, rule),
  };
}

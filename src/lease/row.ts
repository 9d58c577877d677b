import { DAY } from "../options/duration.ts";
import type { Format } from "./format.ts";
import { type Host, hostOf } from "./host.ts";
import { inTurn, type Send } from "./queue.ts";
import type { Decision } from "./rules.ts";
import type { NextRow, Snapshot, Store, StoreTime } from "./store.ts";
import type { StoreRequest } from "./store-call.ts";
import type { TimeLimit } from "./time-limit.ts";

export const DEFAULT_RETAIN_MS = 400 * DAY;

// Both clocks are read in whole milliseconds.
const ROUNDING_MS = 2;

export type Rule<State, Result> = (state: State, time: StoreTime) => Decision<State, Result>;

/** One caller's view of one row, and of the store's clock. */
export interface RowHandle<State> {
  host: Host;
  /** The latest that the store's clock can be at a moment on the host's clock, by default now. */
  latestAt(moment?: number): number;
  /**
   * Applies the rule and swaps. On a conflict, applies it to the row that came back. It starts from
   * the last reply, which saves a read, unless `fresh` is set.
   */
  update<Result>(rule: Rule<State, Result>, limit: TimeLimit, fresh?: boolean): Promise<Result>;
}

export function openRow<State>(
  { store, retainFor = DEFAULT_RETAIN_MS }: { store: Store; retainFor?: number | undefined },
  key: string,
  format: Format<State>,
): RowHandle<State> {
  const host = hostOf(store);
  let lastReply: Snapshot | undefined;
  // The most that the store's clock can be ahead of the host's.
  let offsetMs = Infinity;

  const latestAt = (moment = host.now()): number => Math.round(moment + offsetMs);

  /** Makes the request also learn the store's clock from its reply. */
  function timed(request: StoreRequest<Snapshot>): StoreRequest<Snapshot> {
    return async (signal) => {
      const sentAt = host.now();
      const reply = await request(signal);
      const boundMs = reply.time.latest - sentAt;
      // The tightest bound is kept, unless the store proves it wrong: the host's clock stood still.
      const isDisproved = reply.time.earliest > latestAt() + ROUNDING_MS;
      offsetMs = isDisproved ? boundMs : Math.min(offsetMs, boundMs);
      return reply;
    };
  }

  /** `earliest` is only ever what the store said, so a wrong host clock ends nobody's lease. */
  function timeOf({ time }: Snapshot, isNew: boolean): StoreTime {
    // A remembered reply's own upper bound has passed.
    const latest = isNew ? Math.min(time.latest, latestAt()) : latestAt();
    return { earliest: time.earliest, latest: Math.max(time.earliest, latest) };
  }

  function toRow(state: State, time: StoreTime): NextRow {
    const neededUntil = Math.max(time.latest, format.neededUntil(state));
    const deleteAt = neededUntil === Infinity ? undefined : neededUntil + retainFor;
    return { rev: host.randomId(), state: format.encode(state), deleteAt };
  }

  async function swapLoop<Result>(send: Send, rule: Rule<State, Result>, fresh: boolean): Promise<Result> {
    const remembered = fresh ? undefined : lastReply;
    let reply = remembered ?? (await send(timed((signal) => store.read(key, { signal }))));
    for (;;) {
      lastReply = reply;
      const time = timeOf(reply, reply !== remembered);
      const { next, result } = rule(format.decode(reply.row?.state, key), time);
      if (!next) return result;

      const row = toRow(next, time);
      const rev = reply.row?.rev;
      const swap = timed((signal) => store.swap(key, rev, row, { signal }));
      reply = await send(swap, { isWrite: true });
      if (reply.row?.rev === row.rev) {
        lastReply = reply;
        return result;
      }
    }
  }

  return {
    host,
    latestAt,
    update: (rule, limit, fresh = false) => inTurn(store, key, limit, (send) => swapLoop(send, rule, fresh)),
  };
}

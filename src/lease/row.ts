import { DAY } from "../options/duration.ts";
import type { Format } from "./format.ts";
import { type Host, hostOf } from "./host.ts";
import type { Decision } from "./rules.ts";
import type { Snapshot, Store, StoreTime } from "./store.ts";
import { callStore, type TimeLimit } from "./store-call.ts";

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

  const call = (limit: TimeLimit, request: (signal: AbortSignal) => Promise<Snapshot>): Promise<Snapshot> =>
    callStore(host, limit, async (signal) => {
      const sentAt = host.now();
      const reply = await request(signal);
      // The tightest bound is kept, unless the store proves it wrong: the host's clock stood still.
      const disproved = reply.time.earliest > latestAt() + ROUNDING_MS;
      offsetMs = Math.min(disproved ? Infinity : offsetMs, reply.time.latest - sentAt);
      return reply;
    });

  return {
    host,
    latestAt,

    async update(rule, limit, fresh) {
      let reply = (!fresh && lastReply) || (await call(limit, (signal) => store.read(key, { signal })));
      let isNew = reply !== lastReply;
      for (;;) {
        lastReply = reply;
        // `earliest` is only ever what the store said, so a wrong host clock ends nobody's lease.
        const { earliest, latest } = reply.time;
        const time = { earliest, latest: Math.max(earliest, isNew ? Math.min(latest, latestAt()) : latestAt()) };
        const { next, result } = rule(format.decode(reply.row?.state, key), time);
        if (!next) return result;

        const deleteAt = Math.max(time.latest, format.neededUntil(next)) + retainFor;
        const row = {
          rev: host.randomId(),
          state: format.encode(next),
          deleteAt: deleteAt < Infinity ? deleteAt : undefined,
        };
        const rev = reply.row?.rev;
        reply = await call(limit, (signal) => store.swap(key, rev, row, { signal }));
        isNew = true;
        if (reply.row?.rev === row.rev) {
          lastReply = reply;
          return result;
        }
      }
    },
  };
}

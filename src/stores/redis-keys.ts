// Keys' rows in Redis. A script keeps to one group, and so to one slot of a cluster.

import { foreignRow } from "../options/errors.ts";
import { withBatches } from "../store/batches/with-batches.ts";
import { groupOf, type IndexEntry, type IndexPage, type IndexQuery, type KeyStore } from "../store/key-store.ts";
import type { Batches, CallOptions, Snapshot, Swap } from "../store/store.ts";
import { fieldOf, indexOf, keyOf, marksOf, redisKeysOf, toKeyRow, wakeAtOf, wakeMark } from "./redis-key-layout.ts";
import { FIRST, LIST, MAX_JUNK, READ, SWAP, TIDY } from "./redis-key-scripts.ts";
import { head, type RedisCommands, type Reply, runScript, saidBy, toSnapshots } from "./redis-script.ts";

type Snapshots = (Snapshot | undefined)[];

const argumentsOf = ({ key, rev, next }: Swap): string[] => [
  fieldOf(key),
  head(rev),
  `${head(next.rev)}${marksOf(next)} ${next.state}`,
];

/** Sends each group's calls together, and gives the replies in the order of `calls`. */
async function byGroup<Call extends { key: string }>(
  calls: Call[],
  options: CallOptions | undefined,
  send: (group: string, calls: Call[]) => Promise<Snapshots>,
): Promise<Snapshots> {
  const groups = new Map<string, Call[]>();
  for (const call of calls) {
    const group = groupOf(call.key);
    if (!groups.get(group)?.push(call)) groups.set(group, [call]);
  }
  const [first] = groups;
  if (first && groups.size === 1) return send(...first);
  if (groups.size > 1) options?.onExtraRequest?.(groups.size - 1);
  const replies = new Map<Call | undefined, Snapshot | undefined>();
  await Promise.all(
    [...groups].map(async ([group, own]) => {
      for (const [at, reply] of (await send(group, own)).entries()) replies.set(own[at], reply);
    }),
  );
  return calls.map((call) => replies.get(call));
}

function only(key: string, [reply]: Snapshots): Snapshot {
  if (!reply) throw foreignRow(key);
  return reply;
}

export function redisKeys(redis: RedisCommands): KeyStore {
  const run = (script: string, group: string, args: string[], keys = redisKeysOf(group)): Promise<Reply> =>
    runScript(redis, script, keys, args).catch((error) => {
      throw /WRONGTYPE/.test(saidBy(error)) ? foreignRow(`${indexOf(group)}*`) : error;
    });

  async function tidy(group: string, junk: string | undefined, options?: CallOptions): Promise<void> {
    const members = junk?.split("\n").slice(1, 1 + MAX_JUNK);
    if (!members?.[0]) return;
    options?.onExtraRequest?.();
    await run(TIDY, group, members);
  }

  async function read(group: string, keys: { key: string }[]): Promise<Snapshots> {
    const fields = keys.map(({ key }) => fieldOf(key));
    return toSnapshots(await run(READ, group, fields), undefined, toKeyRow);
  }

  async function swap(group: string, swaps: Swap[], options?: CallOptions): Promise<Snapshots> {
    const reply = await run(SWAP, group, swaps.flatMap(argumentsOf));
    // The swaps stand either way. The next list meets the same junk, and reports what keeps it there.
    await tidy(group, reply.values.pop(), options).catch(() => {});
    return toSnapshots(reply, swaps, toKeyRow);
  }

  async function list(group: string, start: string, end: string, query: IndexQuery): Promise<IndexPage> {
    const from = query.cursor === undefined ? start : `(${query.cursor}`;
    const { values, time } = await run(LIST, group, [from, end, String(query.limit)]);
    await tidy(group, values.pop(), query);
    const entries: IndexEntry[] = [];
    for (let at = 0; at < values.length; at += 2) {
      const [member = "", row] = [values[at], values[at + 1]];
      if (row !== "-") entries.push({ key: keyOf(group, member), wakeAt: wakeAtOf(member), row: toKeyRow(row) });
    }
    return { entries, cursor: values.length / 2 < query.limit ? undefined : values.at(-2), time };
  }

  async function first(groups: string[], options?: CallOptions) {
    const { values, time } = await run(FIRST, groups.join(), [], groups.map(indexOf));
    await Promise.all(groups.map((group, at) => tidy(group, values[at * 2 + 1], options)));
    return { wakeAts: groups.map((_, at) => wakeAtOf(values[at * 2] ?? "")), time };
  }

  return withBatches<KeyStore & Batches>({
    read: async (key) => only(key, await read(groupOf(key), [{ key }])),
    swap: async (key, rev, next, options) => only(key, await swap(groupOf(key), [{ key, rev, next }], options)),
    readMany: (keys, options) =>
      byGroup(
        keys.map((key) => ({ key })),
        options,
        read,
      ),
    swapMany: (swaps, options) => byGroup(swaps, options, (group, own) => swap(group, own, options)),
    listDue: (group, until, query) => list(group, "", `(${wakeMark(until + 1)}`, query),
    listAttention: (group, query) => list(group, "[a", "(b", query),
    async firstWakeAts(groups, options) {
      if (redis.isOneServer || groups.length < 2) return first(groups, options);
      options?.onExtraRequest?.(groups.length - 1);
      const replies = await Promise.all(groups.map((group) => first([group], options)));
      return replies.reduce((all, { wakeAts, time }) => ({ wakeAts: [...all.wakeAts, ...wakeAts], time }));
    },
    pollEveryMs: redis.pollEveryMs,
  });
}

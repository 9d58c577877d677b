// etcd's own leases would not do for clean-up. By default their time starts again with each new leader,
// so one of 400 days would never end.

import type { Gateway } from "./gateway.ts";
import { decode, encode, type Layout, parseRow, type Range, removalOf } from "./layout.ts";

// Each twenty-fifth new row checks twice as many others, so clean-up keeps ahead of growth.
export const SWEEP_EVERY = 25;

/** Deletes the rows that are due among the next fifty, and notes where to go on. */
export async function sweep(gateway: Gateway, layout: Layout, swept: Range, signal?: AbortSignal): Promise<void> {
  const after = decode(swept.kvs?.[0]?.value);
  const { body, time } = await gateway<Range>("kv/range", layout.rows("", after), signal);
  const { kvs = [], more } = body;

  const due = kvs.filter((each) => (parseRow(each)?.deleteAt ?? Infinity) <= time.earliest);
  const deletions = due.map((each) => {
    const isUnchanged = { key: each.key, target: "MOD", mod_revision: each.mod_revision };
    return { request_txn: { compare: [isUnchanged], success: removalOf(layout, layout.keyOf(each)) } };
  });
  const last = kvs.at(-1);
  const goOnAfter = more && last ? layout.keyOf(last) : "";
  const success = [...deletions, { request_put: { key: layout.swept, value: encode(goOnAfter) } }];
  await gateway("kv/txn", { success }, signal);
}

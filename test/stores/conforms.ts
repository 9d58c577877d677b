import { createGuard } from "tickguard";
import { commitConformance, storeConformance } from "tickguard/testing";
import { describe, expect, test } from "vitest";

// The cases mostly wait for a clock, so they run side by side.
export function conforms(title, connect) {
  describe.concurrent(title, () => {
    for (const { name, run } of storeConformance) test(name, () => run(connect));

    test("names that look like SQL, patterns or paths are jobs of their own, and are listed as text", async () => {
      const store = await connect();
      const namespace = crypto.randomUUID();
      const guard = createGuard({ store, namespace, lockAtLeastFor: "5m", storeTimeout: "30s" });
      const names = ["Report", "report", "r%", "r_port", "r/x", "r:x", "r*", "r?", "[r]", "'; --", '"`\\', "..", "😀"];
      for (const name of names) expect(await guard.run({ name }, () => name)).toMatchObject({ value: name });
      for (const name of names) {
        const key = `${namespace}/job/${encodeURIComponent(name)}`;
        expect(await listKeys(store, key)).toEqual([key]);
      }
    });
  });
}

/** `open` gives `{ store, writes }`. One case at a time, since some databases have room for only one transaction. */
export function commitConforms(title, open) {
  describe(title, () => {
    for (const { name, run } of commitConformance) {
      test(name, async () => {
        const { store, writes } = await open();
        await run(() => store, writes);
      });
    }
  });
}

export async function listKeys(store, prefix) {
  const keys = new Set();
  for (let page = await store.list(prefix); ; page = await store.list(prefix, page.cursor)) {
    for (const { key } of page.rows) keys.add(key);
    if (page.cursor === undefined) return [...keys].sort();
  }
}

/** Hands out the same few in turn, so that rivals differ and the server is spared hundreds of connections. */
export function inTurn(items) {
  let turn = 0;
  return () => items[turn++ % items.length];
}

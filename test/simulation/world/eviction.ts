import { hostOf } from "../../../src/store/host.ts";
import { MAX_REMEMBERED_CHARACTERS, remember } from "../../../src/store/remembered.ts";
import type { Store } from "../../../src/store/store.ts";
import { exactly } from "../../../src/store/store.ts";
import { momentOn, readClock } from "../../../src/store/store-clock.ts";
import type { World } from "./world.ts";

// One row that fills the memory, since a thousand calls on other keys would take longer than the whole history.
const BULK = { rev: "bulk", state: " ".repeat(MAX_REMEMBERED_CHARACTERS) };

/** Pushes out the rows that a process remembers, as its work on other keys would. The store's clock must be true. */
export function evictRows({ clock, reached }: World, store: Store): void {
  const host = hostOf(store);
  const reply = { row: BULK, clock: readClock(host, exactly(clock.now()), momentOn(host)) };
  remember(store, "other", reply, { wrote: true, isFirst: true, wasListed: false });
  reached.add("rows evicted");
}

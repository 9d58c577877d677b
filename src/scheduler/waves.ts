// A process that starts runs as fast as it can leaves the store's replies unread, until every place is taken by a run
// that only waits for the CPU. Those crowd the heap and hold leases for nothing. So runs start in waves.

import { MAX_BATCH_ROWS } from "../store/batches/split.ts";
import { type Host, invocationsAreIsolated } from "../store/host.ts";

// A run has two round trips, and each takes a few turns of the event loop. An idle turn takes microseconds.
const TURNS_BETWEEN_WAVES = 8;

/** A wave fills one batch. */
export const endsWave = (started: number): boolean => started % MAX_BATCH_ROWS === 0;

/** Lets the runs that have their replies go on. It waits for no reply that has not come. */
export async function betweenWaves(host: Host): Promise<void> {
  // On Workers it counts for more that calls start together, since each request is rationed.
  if (invocationsAreIsolated()) return;
  for (let turns = 0; turns < TURNS_BETWEEN_WAVES; turns++) await host.endOfTurn?.();
}

import type { BurstHistory } from "../bursts/play.ts";

/** Once the faults have healed, no lease is held by nobody. Only a process that died may leave one to run out. */
export function* noStrayLease({ calls, statuses }: BurstHistory): Iterable<string> {
  const dead = new Set(calls.filter(({ process }) => process.diedAt).map(({ process }) => process.name));
  for (const { key, lease } of statuses) {
    if (lease && !dead.has(lease.holder)) yield `${lease.holder} runs nothing, yet has the lease of ${key}.`;
  }
}

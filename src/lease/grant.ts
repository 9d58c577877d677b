import { StoreError } from "../options/errors.ts";
import type { LeaseTimes } from "./rules.ts";

const MAX_GRANTS = 3;

/** A lease with no more than the margin left would have its signal abort before the work starts. */
export const cameTooLate = (lease: LeaseTimes, marginMs: number, latest: number): boolean =>
  lease.expiresAt - latest <= marginMs;

/**
 * Asks again while the answer is a lease that ran out on its way here. The rule behind `ask` must
 * stamp the caller's own lease afresh. `leaseIn` gives `undefined` for a refusal.
 */
export async function retryLateGrant<Answer>(
  { latestAt, marginMs }: { latestAt(): number; marginMs: number },
  ask: () => Promise<Answer>,
  leaseIn: (answer: Answer) => LeaseTimes | undefined,
): Promise<Answer> {
  for (let grants = 0; grants < MAX_GRANTS; grants++) {
    const answer = await ask();
    const lease = leaseIn(answer);
    if (!lease || !cameTooLate(lease, marginMs, latestAt())) return answer;
  }
  throw new StoreError("The store takes longer to answer than the lease lasts. Raise lockAtMostFor or heartbeat.");
}

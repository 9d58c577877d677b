// Since when a job has been failing, and with what error.

import { attemptsInARow, type ErrorText, type Ledger, type OpenTick, type PastRun } from "./ledger.ts";

export const hasGoneWrong = ({ result }: PastRun): boolean => result === "failed" || result === "abandoned";

/** How many attempts at it have failed or died, with no good leg since. */
export function failuresOf({ lease }: Ledger, open: OpenTick): number {
  const isUnderWay = open.isBetweenLegs || (lease !== undefined && lease.tick === open.tick);
  return attemptsInARow(open) - (isUnderWay ? 1 : 0);
}

export const hasLostTicks = ({ settled }: Pick<Ledger, "settled">): boolean =>
  settled.some(({ fate }) => fate === "lost");

export function withTrouble(ledger: Ledger, token: string, endedAt: number, error: ErrorText | undefined): Ledger {
  return { ...ledger, trouble: { since: ledger.trouble?.since ?? endedAt, token, error } };
}

/** For when the latest failure is made up for. The trouble goes on while another tick is lost or is being retried. */
export function calm(ledger: Ledger): Ledger {
  const isRetrying = ledger.scheduler && ledger.open.some((open) => failuresOf(ledger, open) > 0);
  return isRetrying || hasLostTicks(ledger) ? ledger : { ...ledger, trouble: undefined };
}

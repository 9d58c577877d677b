import type { LeaseEnd } from "../lease/events.ts";
import { keepLease, leaseGone } from "../lease/keeper.ts";
import type { StoreError } from "../options/errors.ts";
import type { Turn } from "./asking.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import type { Grant } from "./claim.ts";
import type { Ledger } from "./ledger.ts";
import { rememberLeftover } from "./leftovers.ts";
import type { Ending } from "./policy.ts";
import type { Run } from "./run.ts";
import { finish, ownLease, renew, save } from "./settle.ts";

/** How the job itself ended. */
export type JobEnd = Omit<Ending, "endedAt" | "inTime">;

/** A run's side of its lease, from the grant to the release. */
export interface Holding extends Pick<Run, "signal" | "deadline" | "assertHeld" | "save"> {
  /** Records the result. Never throws, so that the job's own value or error reaches the caller. */
  end(how: JobEnd): Promise<LeaseEnd>;
}

/** Under `onStoreError: "run"` nothing is stored, but the signal still aborts in time. */
export function holdNothing({ row: { host }, timing, subject, emit }: Turn): Holding {
  const startedAt = host.now();
  const refuse = (): Promise<never> => Promise.reject(leaseGone(subject));
  const { signal, deadline, stop } = keepLease(
    { host, latestAt: () => host.now(), timing, subject, emit },
    { startedAt, expiresAt: startedAt + timing.capMs },
    { renew: refuse, isHeld: refuse },
  );
  return {
    signal,
    deadline,
    assertHeld: refuse,
    async save(value) {
      parseCheckpoint(value);
      return refuse();
    },
    async end() {
      stop();
      return "none";
    },
  };
}

export function hold({ row, timing, claimant, policy, subject, emit }: Turn, grant: Grant): Holding {
  const { host, latestAt, update } = row;
  const { token } = claimant;
  const isLive = (ledger: Ledger): boolean => {
    const lease = ownLease(ledger, token);
    return lease !== undefined && lease.expiresAt > latestAt();
  };
  const keeper = keepLease({ host, latestAt, timing, subject, emit }, grant.leased.lease, {
    renew: (limit) => update((ledger, time) => renew(ledger, token, timing, policy, time), limit),
    isHeld: (limit) => update((ledger) => ({ result: isLive(ledger) }), limit, true),
  });
  const { signal, deadline, assertHeld } = keeper;
  let saving: Promise<void> | undefined;

  async function record(how: JobEnd): Promise<LeaseEnd> {
    const moment = host.now();
    const assumedEnd = latestAt(moment);
    const limit = timing.urgentLimit();
    const ending = (): Ending => ({ ...how, endedAt: latestAt(moment), inTime: !signal.aborted });
    const write = () => update((ledger) => finish(ledger, token, ending(), policy), limit);
    let outcome: LeaseEnd = "unconfirmed";
    try {
      outcome = await write();
      // The reply showed that the host's clock had stood still, so an idle hold was stamped too early.
      if (outcome === "released" && latestAt(moment) > assumedEnd) await write();
    } catch (error) {
      rememberLeftover(host, token, { ending: ending(), policy });
      emit({ type: "store-error", operation: "release", error: error as StoreError });
    }
    return outcome;
  }

  return {
    signal,
    deadline,
    assertHeld,
    async save(value) {
      const checkpoint = { value: parseCheckpoint(value), legs: grant.checkpoint?.legs ?? 0 };
      // One at a time, or an earlier save that met a conflict could overwrite a later one.
      const write = () => keeper.whileHeld((limit) => update((ledger) => save(ledger, token, checkpoint), limit));
      saving = saving ? saving.then(write, write) : write();
      return saving;
    },
    async end(how) {
      keeper.stop();
      const outcome = await record(how);
      if (outcome === "lost") keeper.lose();
      return outcome;
    },
  };
}

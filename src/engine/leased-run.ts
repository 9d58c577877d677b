import type { LeaseEnd } from "../lease/events.ts";
import { type KeeperContext, keepLease, leaseGone } from "../lease/keeper.ts";
import type { StoreError } from "../options/errors.ts";
import type { Turn } from "./call.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import type { Grant } from "./claim.ts";
import { hasRunSucceeded, NOT_COMMITTED } from "./commit.ts";
import { ownLease } from "./facts.ts";
import { finish, renew } from "./finish.ts";
import { rememberLeftover } from "./leftovers.ts";
import type { Ending } from "./policy.ts";
import { startRecording } from "./recording.ts";
import type { Run } from "./run.ts";
import type { JobState, RunResult } from "./state.ts";

/** How the job itself ended. */
export type JobEnd = Omit<Ending, "result" | "endedAt" | "inTime"> & { result: Exclude<RunResult, "abandoned"> };

/** What became of the lease, and the result as it is recorded. */
export interface Settled {
  lease: LeaseEnd;
  result: JobEnd["result"];
}

interface SettledInRow extends Settled {
  /** The row that the result went into, if the store answered. */
  seen: JobState | undefined;
}

/** A run's side of its lease, from the grant to the release. */
export interface LeasedRun extends Pick<Run, "deadline" | "assertHeld" | "save" | "commit"> {
  hasTriedCommit(): boolean;
  /** Records the result. Never throws, so that the job's own value or error reaches the caller. */
  end(how: JobEnd): Promise<Settled>;
}

/** Under `onStoreError: "run"` nothing is stored, but the signal still aborts in time. */
export function runWithoutLease(
  { row: { host }, timing, subject, emit }: Turn,
  abort: KeeperContext["abort"],
): LeasedRun {
  const startedAt = host.now();
  const refuse = (): Promise<never> => Promise.reject(leaseGone(subject));
  const { deadline, stop } = keepLease(
    { host, latestAt: () => host.now(), timing, subject, emit, abort },
    { startedAt, expiresAt: startedAt + timing.capMs },
    { renew: refuse, hasLease: refuse },
  );
  let hasTriedCommit = false;
  return {
    deadline,
    assertHeld: refuse,
    async save(value) {
      parseCheckpoint(value);
      return refuse();
    },
    commit() {
      hasTriedCommit = true;
      return refuse();
    },
    hasTriedCommit: () => hasTriedCommit,
    async end({ result }) {
      stop();
      return { lease: "none", result: hasTriedCommit && result === "succeeded" ? "failed" : result };
    },
  };
}

export function runUnderLease(turn: Turn, grant: Grant, abort: KeeperContext["abort"]): LeasedRun {
  const { row, timing, claimant, policy, subject, emit } = turn;
  const { host, latestAt, update } = row;
  const { token } = claimant;
  const isLive = (state: JobState): boolean => {
    const lease = ownLease(state, token);
    return lease !== undefined && lease.expiresAt > latestAt();
  };
  const context = { host, stores: [row.store], latestAt, timing, subject, emit, abort };
  const keeper = keepLease(context, grant.leased.lease, {
    renew: (limit) => update((state, time) => renew(state, token, timing, policy, time), limit),
    hasLease: (limit) => update((state) => ({ result: isLive(state) }), limit, true),
  });
  const { deadline, assertHeld } = keeper;
  const { save, commit, lastCommit } = startRecording(turn, grant, keeper);

  async function record(how: JobEnd): Promise<SettledInRow> {
    keeper.stop();
    const moment = host.now();
    const assumedEnd = latestAt(moment);
    const limit = timing.urgentLimit();
    const ending = (): Ending => ({ ...how, endedAt: latestAt(moment), inTime: !keeper.hasAborted() });
    const write = () =>
      update((state) => {
        const { next, result: lease } = finish(state, token, ending(), policy);
        return { next, result: { lease, result: how.result, seen: state } };
      }, limit);
    let outcome: SettledInRow = { lease: "unconfirmed", result: how.result, seen: undefined };
    try {
      outcome = await write();
      // The reply showed that the host's clock had stood still, so an idle hold was stamped too early.
      if (outcome.lease === "released" && latestAt(moment) > assumedEnd) await write();
    } catch (error) {
      rememberLeftover(host, token, { ending: ending(), policy });
      emit({ type: "store-error", operation: "release", error: error as StoreError });
    }
    if (outcome.lease === "lost") keeper.lose();
    return outcome;
  }

  /** Once `run.commit` was called, returning is no success. Only the row tells whether the transaction committed. */
  async function recordAfterCommit(how: JobEnd): Promise<Settled> {
    const hasReturned = how.result === "succeeded";
    const { lease, result, seen } = await record(hasReturned ? { result: "failed", error: NOT_COMMITTED } : how);
    const isLikely = hasReturned && lastCommit() === "written";
    const hasSucceeded = (seen && hasRunSucceeded(seen, token)) ?? isLikely;
    return { lease, result: hasSucceeded ? "succeeded" : result };
  }

  return {
    deadline,
    assertHeld,
    save,
    commit,
    hasTriedCommit: () => lastCommit() !== "none",
    end: (how) => (lastCommit() === "none" ? record(how) : recordAfterCommit(how)),
  };
}

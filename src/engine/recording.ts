// What a job writes to its row while it runs: checkpoints, and its success.

import type { Keeper } from "../lease/keeper.ts";
import type { Rule } from "../store/row.ts";
import type { Turn } from "./call.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import type { Grant } from "./claim.ts";
import { alreadyCommitted, alreadySaved, checkDatabase, commit, hasSaved } from "./commit.ts";
import { hasCommitted, ownLease } from "./facts.ts";
import { save } from "./finish.ts";
import type { Run } from "./run.ts";
import type { JobState } from "./state.ts";

export interface Recording extends Pick<Run, "save" | "commit"> {
  /** How the latest `run.commit` ended. Even one that was written counts only if its transaction commits. */
  lastCommit(): "none" | "unwritten" | "written";
}

/** Gives whether the run still had its lease, or why it may not write. */
type Change = Rule<JobState, boolean | Error>;

export function startRecording({ row, claimant, policy, subject }: Turn, grant: Grant, keeper: Keeper): Recording {
  const { token } = claimant;
  let writing: Promise<void> | undefined;
  let lastCommit: ReturnType<Recording["lastCommit"]> = "none";

  function write(change: Change, within: { transaction: unknown } | undefined): Promise<void> {
    let seen: JobState = grant.leased;
    const rule: Change = (state, ...rest) => {
      seen = state;
      const isCommitted = ownLease(state, token) && hasCommitted(state);
      return isCommitted ? { result: alreadyCommitted(subject) } : change(state, ...rest);
    };
    const call = () =>
      keeper.whileHeld(async (limit) => {
        const result = await (within ? row.updateIn(within.transaction, rule) : row.update(rule, limit));
        if (result instanceof Error) throw result;
        if (within) checkDatabase(seen, { token, fence: grant.leased.fence, isLate: keeper.hasAborted() });
        return result;
      });
    // One at a time, or an earlier save that met a conflict could overwrite a later one.
    writing = writing ? writing.then(call, call) : call();
    return writing;
  }

  return {
    async save(value, transaction) {
      const checkpoint = { value: parseCheckpoint(value), legs: grant.before.checkpoint?.legs ?? 0 };
      const saveIt: Change = (state) => save(state, token, checkpoint);
      // `values.map(run.save)` passes an index.
      if (transaction === undefined || typeof transaction === "number") return write(saveIt, undefined);
      const saveOnce: Change = (state) =>
        hasSaved(state, token, checkpoint, grant.before.checkpoint)
          ? { result: alreadySaved(subject) }
          : save(state, token, checkpoint);
      return write(saveOnce, { transaction });
    },
    async commit(transaction) {
      lastCommit = "unwritten";
      await write((state, time) => commit(state, token, policy, time.latest), { transaction });
      lastCommit = "written";
    },
    lastCommit: () => lastCommit,
  };
}

import { isRecorded } from "../jobs/history.ts";
import type { OperatorsHistory } from "../operators/play.ts";

/** An instance that remembers a removed job's row starts the job afresh, under a higher fence. */
export function* removalIsHeeded({ afterRemoval, runs }: OperatorsHistory): Iterable<string> {
  if (!afterRemoval) return;
  const { run } = afterRemoval;
  if (!run || !isRecorded(run)) yield "The tick after the removal did not run, or was not recorded.";
  else if (run.lastSucceededTick !== undefined) yield "The run after the removal was told of the removed job's past.";
  else if (runs.some(({ fence }) => fence >= run.fence)) yield "The fence did not rise after the removal.";
}

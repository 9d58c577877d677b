import type { JobState } from "../engine/state.ts";
import { madeAt, withRequest } from "../scheduler/planner/requests.ts";
import type { Host } from "../store/host.ts";
import type { Rule } from "../store/row.ts";

/**
 * Makes an edit of a key take effect once, and gives the result of the write that landed. Made again after a lost
 * reply, it would undo what came since, such as the next timer that its own run has set.
 */
export function once<Result>(host: Host, edit: Rule<JobState, Result>): Rule<JobState, Result> {
  const id = host.randomId();
  const sent: { at: number; result: Result }[] = [];
  return (state, time, isGuess) => {
    const landedAt = madeAt(state, id);
    const landed = sent.findLast(({ at }) => at === landedAt);
    if (landed) return { result: landed.result };
    const { next, result } = edit(state, time, isGuess);
    if (!next) return { result };
    sent.push({ at: time.latest, result });
    return { next: withRequest(state, next, id, time), result };
  };
}

// A request for the ticks of a range.

import { keepsOwnTime } from "../../engine/facts.ts";
import type { Range } from "../../engine/spans.ts";
import { countOf } from "../../engine/spans.ts";
import { toIso } from "../../options/tick.ts";
import type { Recorded } from "../../record/record.ts";
import { recordOf } from "../../record/record.ts";
import { asShown } from "../../scheduler/planner/foresee.ts";
import { countText, MAX_COUNTED } from "../../schedules/count.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { Change, ChangeRule } from "./change.ts";
import { refuse } from "./change.ts";
import { objectToFuture, offSchedule } from "./objections.ts";
import { abandonDead } from "./release.ts";
import type { Counts, RequestTerms } from "./request.ts";
import { GUARDED, groupOf, isIncluded, request } from "./request.ts";

const MAX_TICKS = MAX_COUNTED;

function objectToNone({ done, unknown }: Counts, recorded: Recorded[], { from, to }: Range): Change<never> {
  const them = `from ${toIso(from)} to ${toIso(to)}`;
  if (unknown > 0) {
    const isPartial = recorded.some(({ checkpoint }) => checkpoint === "dropped");
    const why = isPartial
      ? `what the failed ticks ${them} saved is no longer kept. Resolve them, or use includeUnknown to run them from the beginning`
      : `nothing tells whether ${countText(unknown)} ${them} succeeded, as before the job began. Check, and use includeUnknown if the work is missing`;
    return refuse("forgotten", why);
  }
  const reason = done > 0 && recorded.every(({ outcome }) => outcome === "resolved") ? "resolved" : "succeeded";
  return refuse(
    reason,
    `every tick ${them} has succeeded, is resolved, has moved or was skipped by the job. Use force to run them again`,
  );
}

/** With `isDryRun`, a range that has nothing to run is no cause for a refusal. */
export function backfill(range: Range, terms: RequestTerms, isDryRun: boolean): ChangeRule<Counts> {
  return ({ state: stored, pages }, time) => {
    if (!keepsOwnTime(stored)) return GUARDED;
    const future = objectToFuture(stored, range, time);
    if (future) return future;

    const state = abandonDead(asShown(stored, time), range, time);
    const recorded = recordOf({ state, pages }, range);
    if (recorded.length === 0 && !isDryRun) return offSchedule(state, range, time);
    const counts: Counts = { run: 0, done: 0, unknown: 0 };
    const included = recorded.filter((span) => {
      const group = groupOf(state, span);
      const isIn = isIncluded(group, terms);
      counts[isIn ? "run" : group] += countOf(span, readSchedule);
      return isIn;
    });

    const total = counts.run + counts.done + counts.unknown;
    if (total > MAX_TICKS) {
      return refuse(
        "too-many",
        `the range has ${countText(total)}, and one backfill takes at most ${countText(MAX_TICKS)}`,
      );
    }
    if (counts.run > 0) return request({ stored, state }, included, counts, time);
    return isDryRun ? { report: counts } : objectToNone(counts, recorded, range);
  };
}

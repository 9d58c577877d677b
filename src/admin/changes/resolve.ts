// Marks ticks as dealt with by hand. A tick that is done stays as it is.

import { keepsOwnTime, liveLease } from "../../engine/facts.ts";
import { close, isDone } from "../../engine/past.ts";
import type { Range, Span } from "../../engine/spans.ts";
import { countOf, covers, hull, isSingle, only, outside, overlap, spanFrom, without } from "../../engine/spans.ts";
import type { JobState } from "../../engine/state.ts";
import { withoutSpentTrouble } from "../../engine/trouble.ts";
import { toIso } from "../../options/tick.ts";
import type { Recorded } from "../../record/record.ts";
import { recordOf, recordOfTick } from "../../record/record.ts";
import { asShown } from "../../scheduler/planner/foresee.ts";
import { readSchedule } from "../../schedules/stored.ts";
import type { ChangeRule } from "./change.ts";
import { endingWaits, refuse } from "./change.ts";
import { meantTick } from "./meant-tick.ts";
import { isStray, objectToFuture, offSchedule } from "./objections.ts";
import { abandonDead } from "./release.ts";

// Past the cursor, a span cannot be dropped from the row.
const MAX_SPANS_AHEAD = 50;

/** A platform may yet deliver any instant after a guard's cursor. */
function undeliveredIn(state: JobState, { from, to }: Range): Span[] {
  if (keepsOwnTime(state)) return [];
  const ahead = spanFrom<Span>({ from, to }, Math.max(from, (state.cursor ?? 0) + 1), to);
  return ahead.flatMap((span) => without(span, state.past.filter(isDone), readSchedule));
}

/** Only the operator can tell which of them were lost, so the count stays until the whole of its range is resolved. */
function lostEarlierAfter({ lostEarlier }: JobState, range: Range): JobState["lostEarlier"] {
  const left = lostEarlier ? outside(lostEarlier, range, readSchedule) : [];
  return lostEarlier && left[0] && { ...hull(left[0], left[1]), count: lostEarlier.count };
}

/** In a range, a tick that is unknown may be a success. */
const isOpen = (span: Recorded, range: Range): boolean =>
  !isDone(span) &&
  span.role !== "repeat" &&
  span.outcome !== "undelivered" &&
  (span.outcome !== "unknown" || isSingle(range));

function markResolved(state: JobState, range: Range, open: Recorded[]): JobState {
  const isInRange = (tick: number | undefined): boolean => tick !== undefined && covers(range, tick);
  const { trouble } = state;
  const cleared: JobState = {
    ...state,
    active: state.active.filter(({ tick }) => !isInRange(tick)),
    backlog: state.backlog.flatMap((span) => outside(span, range, readSchedule)),
    lostEarlier: lostEarlierAfter(state, range),
    trouble: trouble && isInRange(trouble.newest?.tick) ? { ...trouble, inARow: 0, newest: undefined } : trouble,
  };
  return withoutSpentTrouble(
    [...open, ...undeliveredIn(state, range)].reduce(
      (next, { from, to, schedule }) => close(next, { from, to, schedule, outcome: "resolved" }, readSchedule),
      cleared,
    ),
  );
}

/** Its report is how many ticks it resolves. */
export function resolve(given: Range): ChangeRule<number> {
  return ({ state: stored, pages }, time) => {
    const range = isSingle(given) ? only(meantTick(stored, given.from)) : given;
    const future = objectToFuture(stored, range, time);
    if (future) return future;
    const lease = liveLease(stored, time);
    if (lease?.tick !== undefined && covers(range, lease.tick)) {
      return refuse("running", `tick ${toIso(lease.tick)} is running on ${lease.holder}`);
    }

    const state = abandonDead(asShown(stored, time), range, time);
    const known = { state, pages };
    const recorded = isSingle(range) ? [recordOfTick(known, range.to) ?? []].flat() : recordOf(known, range);
    const hasTicks = keepsOwnTime(state) ? recorded.length > 0 : !isStray(state, range);
    if (!hasTicks && !(state.lostEarlier && overlap(state.lostEarlier, range))) return offSchedule(state, range, time);
    if (isSingle(range) && recorded[0]?.outcome === "succeeded") {
      return refuse("succeeded", `tick ${toIso(range.to)} has succeeded`);
    }

    const open = recorded.filter((span) => isOpen(span, range));
    const next = markResolved(state, range, open);
    if (
      next.past.filter(({ outcome, to }) => outcome === "resolved" && to > (next.cursor ?? 0)).length > MAX_SPANS_AHEAD
    ) {
      return refuse("full", "too many separate ranges are resolved. Resolve one that joins them");
    }
    const unnamed = next.lostEarlier ? 0 : (state.lostEarlier?.count ?? 0);
    const count = open.reduce((sum, span) => sum + countOf(span, readSchedule), unnamed);
    return { next: endingWaits(state, next, time), report: count };
  };
}

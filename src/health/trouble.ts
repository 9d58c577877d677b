// Whether a job is failing: a tick is lost, waits for its retry, or went wrong with no later success.

import { endOf, findActive, isRerun, keepsOwnTime, liveLease } from "../engine/facts.ts";
import { closedAs, isDone } from "../engine/past.ts";
import type { Range } from "../engine/spans.ts";
import { isSingle, oldestFirst, only, overlap } from "../engine/spans.ts";
import type { ActiveTick, JobState } from "../engine/state.ts";
import { lostSpans } from "../engine/trim.ts";
import { MINUTE } from "../options/duration.ts";
import { tickText, timeText } from "../options/words.ts";
import { readSchedule } from "../schedules/stored.ts";
import type { StoreTime } from "../store/store.ts";
import type { Finding } from "./finding.ts";

// A run that starts later than this is not plainly the run of its tick.
const PROMPT_MS = 5 * MINUTE;

/** Oldest first. */
export function lostRanges(state: JobState): Range[] {
  return oldestFirst<Range>([...(state.lostEarlier ? [state.lostEarlier] : []), ...lostSpans(state)]);
}

function soleLostTick(state: JobState): number | undefined {
  const lost = lostRanges(state);
  return lost[0]?.from === lost.at(-1)?.to ? lost[0]?.from : undefined;
}

function lostText(first: Range, { lostEarlier }: JobState): string {
  const { from, to } = first;
  if (from === to) return `Tick ${tickText(from)} was`;
  return `${first === lostEarlier ? "Some" : "The"} ticks from ${tickText(from)} to ${tickText(to)} were`;
}

export const objectionFinding = ({ objection }: JobState): Finding => (objection ? ["failing", objection] : undefined);

export function lossFinding(state: JobState): Finding {
  const [first, ...later] = lostRanges(state);
  if (!first) return undefined;
  const isAskedFor = (span: Range & Pick<ActiveTick, "role">): boolean => isRerun(span) && overlap(span, first);
  const asked = [...state.backlog, ...state.active.map(({ tick = 0, role }) => ({ ...only(tick), role }))].find(
    isAskedFor,
  );
  if (asked && isSingle(first) && later.length === 0) {
    return ["failing", `The rerun of tick ${tickText(first.from)} has not succeeded yet.`];
  }
  const more = later.length > 0 ? ", as were later ones" : "";
  const them = soleLostTick(state) === undefined ? "them" : "it";
  return ["failing", `${lostText(first, state)} lost${more}, so rerun or resolve ${them}.`];
}

export function setbackFinding(state: JobState): Finding {
  if (!state.trouble?.newest) return undefined;
  const { tick, attempt, result } = state.trouble.newest;
  const how = result === "failed" ? "failed" : "was abandoned, and may have done part of its work";
  if (tick === undefined) return ["failing", `The latest run ${how}.`];
  const { outcome, cause } = closedAs(state, tick, readSchedule) ?? {};
  if (result === "too-old") {
    const text = `Tick ${tickText(tick)} was skipped, since it had not started by its maxAge.`;
    return ["failing", outcome === "lost" ? "" : text];
  }
  if (tick === soleLostTick(state)) return ["failing", `Its last attempt ${how}.`];
  const isGivenUp = outcome === "failed" && cause === "exhausted" && !findActive(state, tick);
  return [
    "failing",
    `Attempt ${attempt} at tick ${tickText(tick)} ${how}.${isGivenUp ? " The tick was given up." : ""}`,
  ];
}

/** A guard's retry is up to its platform, so nothing is known to wait for one. */
export function retryFinding(state: JobState, time: StoreTime): Finding {
  const retried = keepsOwnTime(state) ? state.active.find(({ failures }) => failures > 0) : undefined;
  const { tick, notBefore = -Infinity } = retried ?? {};
  if (tick === undefined) return undefined;
  const hasBackoff = state.planning?.wokenBy === "scheduler" && notBefore > time.earliest;
  const backoff = hasBackoff ? `Its backoff ends at ${timeText(notBefore)}.` : "";
  const isNamed = tick === state.trouble?.newest?.tick || tick === state.lease?.tick;
  return ["failing", isNamed ? backoff : `Tick ${tickText(tick)} has not succeeded yet. ${backoff}`.trim()];
}

/** Only words for a job with no setback. The runs never make it unwell. */
export function lastResultFinding(state: JobState): Finding {
  const run = state.runs.find(({ result }) => result !== "continued");
  if (!run || state.trouble?.newest) return undefined;
  const { tick, startedAt, result } = run;
  if (result === "skipped")
    return state.lease ? undefined : ["ok", `Its latest run skipped its work, at ${timeText(endOf(run))}.`];
  if (result !== "succeeded") {
    if (tick === undefined || (keepsOwnTime(state) && findActive(state, tick))) return undefined;
    const closed = closedAs(state, tick, readSchedule);
    if (closed?.outcome === "resolved")
      return ["ok", `Tick ${tickText(tick)} did not succeed, and was resolved by hand.`];
    if (closed && !isDone(closed)) return undefined;
    return ["ok", `The rerun of tick ${tickText(tick)} did not succeed, but that tick was done already.`];
  }
  if (state.lease || state.active.some(({ checkpoint }) => checkpoint)) return undefined;
  const forTick = tick !== undefined && startedAt - tick > PROMPT_MS ? `, for tick ${tickText(tick)}` : "";
  return ["ok", `It last succeeded at ${timeText(endOf(run))}${forTick}.`];
}

/** Whether its failures call for an alert. A scheduler retries, so one failure is no news there. A tick that was dropped for its age has no retry coming. */
export function failingTick(state: JobState, time: StoreTime): { tick: number | undefined } | undefined {
  const { trouble, lease, active, planning } = state;
  if (state.objection) return { tick: undefined };
  const enough = planning?.wokenBy === "scheduler" ? 2 : 1;
  const dead = lease && !liveLease(state, time) ? lease : undefined;
  if ((trouble?.inARow ?? 0) + (dead ? 1 : 0) >= enough) return { tick: (dead ?? trouble?.newest)?.tick };
  const retried = active.find(({ failures }) => failures >= enough);
  if (retried) return { tick: retried.tick };
  // Under a guard, a late success of an older tick ends the row of failures, and not the setback.
  return enough === 1 || trouble?.newest?.result === "too-old"
    ? trouble?.newest && { tick: trouble.newest.tick }
    : undefined;
}

// Whether a job is well, from its state and the store's time alone.

import { isAhead, keepsOwnTime, liveLease } from "../engine/facts.ts";
import type { JobState } from "../engine/state.ts";
import { MINUTE } from "../options/duration.ts";
import { timeText } from "../options/words.ts";
import { foresee, withDueTicks } from "../scheduler/planner/foresee.ts";
import { isOff } from "../scheduler/planner/off.ts";
import type { StoreTime } from "../store/store.ts";
import { judgeDelivered } from "./delivered.ts";
import type { Health, Judgement } from "./finding.ts";
import { HEALTHS } from "./finding.ts";
import type { KeysSummary } from "./keys.ts";
import { attentionFinding, keysFindings } from "./keys.ts";
import { clockFinding, leaseFinding, withoutDeadLease } from "./lease.ts";
import { judgeScheduled } from "./scheduled.ts";
import { lastResultFinding, lossFinding, objectionFinding, retryFinding, setbackFinding } from "./trouble.ts";

export interface Checkup {
  health: Health;
  explanation: string;
  nextDue: number | undefined;
  /** All that apply, the worst first. */
  healths: Health[];
  /** The state that `ticks` shows too, with what the next wake-up will give up. */
  foreseen: JobState;
  keys: KeysSummary | undefined;
}

// EventBridge alone may deliver a minute late.
export const DEFAULT_GRACE_MS = 3 * MINUTE;

function judgeSchedule(state: JobState, time: StoreTime, graceMs: number): Judgement {
  const { pausedAt } = state;
  if (isOff(state))
    return { finding: ["ok", "It is turned off, and no run starts until its code gives it a schedule."] };
  if (pausedAt !== undefined) {
    return { finding: ["ok", `It has been paused since ${timeText(pausedAt)}, and no run starts until it resumes.`] };
  }
  if (state.planning?.isDynamic) return { finding: undefined };
  return (keepsOwnTime(state) ? judgeScheduled : judgeDelivered)(state, time, graceMs);
}

/** One that was stamped while the store's clock was ahead would excuse every wait until then. */
const withoutStrayResume = (state: JobState, time: StoreTime): JobState =>
  isAhead(state.resumedAt ?? 0, time) ? { ...state, resumedAt: undefined } : state;

/** A dynamic job is judged by its `keys`. */
export function judgeHealth(stored: JobState, time: StoreTime, defaultGraceMs: number, keys?: KeysSummary): Checkup {
  const graceMs = stored.planning?.graceMs ?? defaultGraceMs;
  const state = withDueTicks(withoutStrayResume(withoutDeadLease(stored, time), time), time);
  const foreseen = foresee(state, time);
  const { finding, nextDue } = judgeSchedule(state, time, graceMs);
  const ofOwnRuns = () => [
    objectionFinding(state),
    clockFinding(state, time) ?? leaseFinding(state, time, graceMs),
    lossFinding(foreseen),
    setbackFinding(foreseen) ?? lastResultFinding(state),
    retryFinding(state, time),
  ];
  // While it is off nothing can be mended by a run, so only what needs a person counts.
  const whileOff = () => [
    liveLease(state, time) && leaseFinding(state, time, graceMs),
    keys ? attentionFinding(state, keys) : lossFinding(state),
  ];
  const others = isOff(state) ? whileOff() : keys ? keysFindings(state, keys, time, graceMs) : ofOwnRuns();
  const findings = [...others, finding]
    .filter((each) => each !== undefined)
    .sort(([left], [right]) => HEALTHS.indexOf(left) - HEALTHS.indexOf(right));
  const healths = findings.map(([health]) => health);
  const explanation = findings.flatMap(([, text]) => text || []).join(" ");
  return { health: healths[0] ?? "ok", healths, explanation, nextDue, foreseen, keys };
}

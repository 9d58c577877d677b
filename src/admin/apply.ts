// Applies an operator's change to a job's row, with the history that the change needs.

import { liveLease } from "../engine/facts.ts";
import { anyJobFormat } from "../engine/formats/any.ts";
import type { JobState, Lease } from "../engine/state.ts";
import { isScheduled } from "../keys/edits.ts";
import { limitFor } from "../keys/rows.ts";
import { subjectOf } from "../options/words.ts";
import type { History } from "../record/history.ts";
import { openHistory, readBackTo } from "../record/history.ts";
import { madeAt, withRequest } from "../scheduler/planner/requests.ts";
import type { Rule } from "../store/row.ts";
import type { StoreTime } from "../store/store.ts";
import type { ChangeRule, Objection } from "./changes/change.ts";
import { isKnown, NEEDS_KEY, UNKNOWN } from "./changes/change.ts";
import { pageTextsOf } from "./history.ts";
import { type Found, openJobRow, withSpellsSkipped } from "./job-row.ts";
import type { Settings } from "./options.ts";
import { RefusedError } from "./refused.ts";

export interface Applying<Report> {
  /** Names the change in a refusal. */
  verb: string;
  job: Found;
  rule: ChangeRule<Report>;
  /** The earliest tick that it asks the record about. */
  from?: number | undefined;
  isDryRun?: boolean | undefined;
  /** Most changes are refused for a job that has no row, for a dynamic job as a whole, and for a key that is unscheduled. */
  alsoFor?: ("new" | "dynamic" | "unscheduled")[];
}

export interface Applied<Report> {
  before: JobState;
  /** After a dry run, what it would be. */
  after: JobState;
  time: StoreTime;
  report: Report | undefined;
}

// Spans move to the history once in eight runs, so one more reading is nearly always enough.
const MAX_READINGS = 10;

const oldRunIsLive = ({ holder }: Lease): Objection => ({
  reason: "running",
  why: `an older tickguard is running it on ${holder}, and could not record its result. Wait for that run`,
});

const markOf = ({ history }: JobState): string => `${history?.began}/${history?.moves}`;

const UNKNOWN_KEY: Objection = {
  reason: "unknown",
  why: "the job has no such key. One that has finished is forgotten after 7 days",
};
const UNSCHEDULED: Objection = { reason: "unscheduled", why: "the key is unscheduled. Schedule it again first" };

function objectToRow(state: JobState, { job, alsoFor = [] }: Applying<unknown>): Objection | undefined {
  if (state.planning?.isDynamic && !alsoFor.includes("dynamic")) return NEEDS_KEY;
  if (!job.parent) return isKnown(state) || alsoFor.includes("new") ? undefined : UNKNOWN;
  if (!isKnown(state)) return UNKNOWN_KEY;
  return isScheduled(state) || alsoFor.includes("unscheduled") ? undefined : UNSCHEDULED;
}

export async function applyChange<Report>(settings: Settings, applying: Applying<Report>): Promise<Applied<Report>> {
  const { verb, job, rule, from, isDryRun } = applying;
  const row = openJobRow(settings, job);
  const refusal = ({ reason, why }: Objection) => new RefusedError(reason, `Cannot ${verb} ${subjectOf(job)}: ${why}.`);
  const id = row.host.randomId();
  let history: History | undefined;
  let sent: Applied<Report> | undefined;

  const attempt: Rule<JobState, Applied<Report> | Objection | { unread: JobState }> = (state, time) => {
    if (sent && madeAt(state, id) !== undefined) return { result: { ...sent, after: state, time } };
    const unfit = objectToRow(state, applying);
    if (unfit) return { result: unfit };

    // The pages must have been read after the last spans left the row, or those would be in neither.
    const needsPages = from !== undefined && state.history !== undefined;
    if (needsPages && (!history || markOf(history.state) !== markOf(state))) return { result: { unread: state } };

    const known = { state: withSpellsSkipped(state, job, time), pages: (needsPages && history?.pages) || [] };
    const { next, objection, report } = rule(known, time);
    const lease = next && state.needsMigration && !isDryRun ? liveLease(next, time) : undefined;
    const why = lease ? oldRunIsLive(lease) : objection;
    if (why) return { result: why };
    if (!next) return { result: { before: state, after: state, time, report } };
    const marked = withRequest(known.state, next, id, time);
    sent = { before: state, after: anyJobFormat.decode(anyJobFormat.encode(marked), job.rowKey), time, report };
    return isDryRun ? { result: sent } : { next: marked, result: sent };
  };

  for (let readings = 0; readings < MAX_READINGS; readings++) {
    const result = await row.update(attempt, limitFor(settings));
    if ("why" in result) throw refusal(result);
    if (!("unread" in result)) return result;
    history = await readBackTo(openHistory(result.unread, pageTextsOf(settings, job)), from ?? Infinity);
  }
  throw refusal({
    reason: "running",
    why: "its runs follow each other too quickly to read its history. Pause it first",
  });
}

// Applies an operator's change to a job's row, with the history that the change needs.

import { liveLease } from "../engine/facts.ts";
import { anyJobFormat } from "../engine/formats/any.ts";
import type { JobState, Lease } from "../engine/state.ts";
import { isScheduled } from "../keys/edits.ts";
import { subjectOf } from "../options/words.ts";
import type { History } from "../record/history.ts";
import { openHistory, readBackTo } from "../record/history.ts";
import type { Rule } from "../store/row.ts";
import type { StoreTime } from "../store/store.ts";
import type { Change, ChangeRule, Objection, Sent } from "./changes/change.ts";
import { isKnown, NEEDS_KEY, refuse } from "./changes/change.ts";
import { pageTextsOf } from "./history.ts";
import { type Found, openJobRow, withSpellsSkipped } from "./job-row.ts";
import { limitOf } from "./listing.ts";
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
  /** A dynamic job takes it for all of its keys at once. */
  isForWholeJob?: boolean | undefined;
  /** It brings no run, so a key that is unscheduled takes it too. */
  isForUnscheduled?: boolean | undefined;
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

const oldRunIsLive = ({ holder }: Lease): Change<never> =>
  refuse(
    "running",
    `an older tickguard is running it on ${holder}, and could not record its result. Wait for that run`,
  );

const markOf = ({ history }: JobState): string => `${history?.began}/${history?.moves}`;

function objectToRow(
  state: JobState,
  { job, isForWholeJob, isForUnscheduled }: Applying<unknown>,
): Objection | undefined {
  if (state.planning?.isDynamic && !isForWholeJob) return NEEDS_KEY;
  if (!job.parent || isScheduled(state)) return undefined;
  if (!isKnown(state))
    return { reason: "unknown", why: "the job has no such key. One that has finished is forgotten after 7 days" };
  return isForUnscheduled
    ? undefined
    : { reason: "unscheduled", why: "the key is unscheduled. Schedule it again first" };
}

export async function applyChange<Report>(settings: Settings, applying: Applying<Report>): Promise<Applied<Report>> {
  const { verb, job, rule, from, isDryRun } = applying;
  const row = openJobRow(settings, job);
  const refusal = ({ reason, why }: Objection) => new RefusedError(reason, `Cannot ${verb} ${subjectOf(job)}: ${why}.`);
  let history: History | undefined;
  let sent: (Sent & { report: Report | undefined }) | undefined;

  const attempt: Rule<JobState, Applied<Report> | Objection | { unread: JobState }> = (state, time) => {
    const unfit = objectToRow(state, applying);
    if (unfit) return { result: unfit };

    // The pages must have been read after the last spans left the row, or those would be in neither.
    const needsPages = from !== undefined && state.history !== undefined;
    if (needsPages && (!history || markOf(history.state) !== markOf(state))) return { result: { unread: state } };

    const known = { state: withSpellsSkipped(state, job, time), pages: (needsPages && history?.pages) || [] };
    const { next, objection, report = sent?.report } = rule(known, time, sent);
    const lease = next && state.needsMigration && !isDryRun ? liveLease(next, time) : undefined;
    const why = lease ? oldRunIsLive(lease).objection : objection;
    if (why) return { result: why };
    if (!next) return { result: { before: sent?.from ?? state, after: state, time, report } };
    const after = anyJobFormat.decode(anyJobFormat.encode(next), job.rowKey);
    const result = { before: state, after, time, report };
    if (isDryRun) return { result };
    sent = { from: state, to: next, report };
    return { next, result };
  };

  for (let readings = 0; readings < MAX_READINGS; readings++) {
    const result = await row.update(attempt, limitOf(settings));
    if ("why" in result) throw refusal(result);
    if (!("unread" in result)) return result;
    history = await readBackTo(openHistory(result.unread, pageTextsOf(settings, job)), from ?? Infinity);
  }
  throw refusal({
    reason: "running",
    why: "its runs follow each other too quickly to read its history. Pause it first",
  });
}

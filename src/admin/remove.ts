import { liveLease } from "../engine/facts.ts";
import { anyJobFormat } from "../engine/formats/any.ts";
import { BLANK_PAGE, pageFormat, pageKey } from "../engine/history/page.ts";
import { type JobState, NEW_JOB } from "../engine/state.ts";
import { limitFor } from "../keys/rows.ts";
import { readKeysSummary } from "../keys/summary.ts";
import { DAY } from "../options/duration.ts";
import { subjectOf } from "../options/words.ts";
import { pagesOf } from "../record/history.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import { openRow, type Rule } from "../store/row.ts";
import { isKnown, type Objection, UNKNOWN } from "./changes/change.ts";
import { pageTextsOf } from "./history.ts";
import { dynamicJobOf, findRow, readOwnState } from "./job-row.ts";
import type { AdminSettings } from "./listing.ts";
import type { Located } from "./options.ts";
import { RefusedError } from "./refused.ts";

/** A history begins with a job's first run, so one that had none cannot tell. */
const hasComeBack = (state: JobState, { history }: JobState): boolean =>
  history !== undefined && state.history?.began !== history.began;

// While it is there, a first write from long ago that is still on its way cannot land, with its old tick and fence.
const KEEP_BLANK_JOB_MS = DAY;

/** A store has no delete, so each row is replaced by a blank one that expires. */
const expiring = ({ store }: AdminSettings, afterMs = 0) => ({ store, retainFor: afterMs });

async function eraseHistory(settings: AdminSettings, job: Located, removed: JobState): Promise<void> {
  const { namespace = DEFAULT_NAMESPACE } = settings;
  for await (const { number } of pagesOf(removed, pageTextsOf(settings, job))) {
    const row = openRow(expiring(settings), pageKey(namespace, job, number), pageFormat);
    // A job that has come back since may have written the page anew, under a higher fence.
    await row.update(
      (page) => (page.fence > removed.fence ? { result: undefined } : { next: BLANK_PAGE, result: undefined }),
      limitFor(settings),
    );
  }
}

/** Without the job's row, nothing would tell that its keys wait, and no operator could reach them. */
async function hasKeysLeft(settings: AdminSettings, { name, key }: Located): Promise<boolean> {
  if (key !== undefined || !settings.store.keys) return false;
  if (!(await readOwnState(settings, name)).planning?.isDynamic) return false;
  return !(await readKeysSummary(dynamicJobOf(settings, name))).isEmpty;
}

const HAS_KEYS =
  "it still has keys that are to run, are paused or need attention. List them with keys, and unschedule each. Then remove the job";

export interface Removal {
  isHistoryGone: boolean;
  wasDynamic: boolean;
}

export async function removeJob(settings: AdminSettings, job: Located, isDryRun: boolean): Promise<Removal> {
  const refusal = ({ reason, why }: Objection) => new RefusedError(reason, `Cannot remove ${subjectOf(job)}: ${why}.`);
  if (await hasKeysLeft(settings, job)) throw refusal({ reason: "has-keys", why: HAS_KEYS });
  let removed: JobState | undefined;

  const blank: Rule<JobState, Objection | undefined> = (state, time) => {
    // The write landed, and a job that is still deployed may have come back since.
    if (removed && (!isKnown(state) || hasComeBack(state, removed))) return { result: undefined };
    if (!isKnown(state)) return { result: UNKNOWN };
    const lease = liveLease(state, time);
    if (lease)
      return {
        result: { reason: "running", why: `it is running on ${lease.holder}. Pause it, and wait for that run` },
      };
    removed = state;
    if (isDryRun) return { result: undefined };
    // The next fence comes from the clock alone, so a clock that tells only the second must first pass this one.
    const holdUntil = state.fence > time.earliest * 1000 ? time.latest : undefined;
    return { next: { ...NEW_JOB, holdUntil }, result: undefined };
  };
  const row = openRow(expiring(settings, KEEP_BLANK_JOB_MS), job.rowKey, anyJobFormat);
  const objection = await row.update(blank, limitFor(settings));
  if (objection === UNKNOWN && (await findRow(settings, job)).parent) {
    throw refusal({ reason: "has-keys", why: "a key of a dynamic job is not removed. Unschedule it" });
  }
  if (objection || !removed) throw refusal(objection ?? UNKNOWN);
  const wasDynamic = removed.planning?.isDynamic === true;
  if (isDryRun) return { isHistoryGone: true, wasDynamic };

  // The job is gone, so an error would be untrue, and a second call would be refused.
  return eraseHistory(settings, job, removed).then(
    () => ({ isHistoryGone: true, wasDynamic }),
    () => ({ isHistoryGone: false, wasDynamic }),
  );
}

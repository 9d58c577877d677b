// What the commands that change a job share.

import type { Changed } from "../../admin/api.ts";
import type { JobStatus } from "../../admin/status.ts";
import { StoreError } from "../../options/errors.ts";
import { IN_DOUBT, subjectOf } from "../../options/words.ts";
import type { Call, Report } from "../command.ts";
import { CommandError, inFlags, messageOf } from "../errors.ts";
import { jobDetails } from "./job-details.ts";

export const placed = ({ name, flags: { key }, target }: Call): string =>
  `${subjectOf({ name, key })} in ${target.where}`;

/** A write that got no answer may have landed. */
export async function changing<T>(change: Promise<T>): Promise<T> {
  try {
    return await change;
  } catch (error) {
    if (!(error instanceof StoreError) || error.kind !== "unavailable") throw error;
    throw new CommandError(`${messageOf(error)} ${IN_DOUBT}`, error.code);
  }
}

/** The CLI may be newer than the job, so an operator must not lock the job's own code out unawares. */
export function changeJob<T>(
  call: Call,
  before: JobStatus | undefined,
  change: (admin: Call["target"]["admin"]) => Promise<T>,
): Promise<T> {
  if (!before?.needsMigration || call.flags.migrate) return changing(change(call.target.admin));
  throw new CommandError(
    `An older tickguard wrote the row of ${placed(call)}. A change would migrate it, which stops old code from running that job. Upgrade the job first, or add --migrate.`,
    "TICKGUARD_NEEDS_MIGRATION",
  );
}

/** What was done, what happens next, and the job as it now is. */
export function report(job: Changed, done: string, more: string[] = []): Report {
  const next = job.message ? [inFlags(job.message)] : [];
  return { json: job, lines: [done, ...next, "", ...jobDetails(job), ...more] };
}

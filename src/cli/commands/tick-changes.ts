// The commands that change what becomes of ticks.

import type { Backfilled } from "../../admin/api.ts";
import type { JobStatus } from "../../admin/status.ts";
import { ConfigError } from "../../options/errors.ts";
import { numberText } from "../../options/words.ts";
import type { Call, Command } from "../command.ts";
import { commandText, rangeFlags, table, tickText } from "../text.ts";
import { changeJob, placed, report } from "./change.ts";
import { findJob } from "./find-job.ts";

const seeTicks = (job: JobStatus): string =>
  job.isDynamic ? "It also needs --key, since the job is dynamic." : `To see the ticks: ${commandText("ticks", job)}`;

/** For a command that was given no range. */
function rangeHint(word: string, job: JobStatus): string {
  const [lost] = job.lost ?? [];
  if (!lost) return seeTicks(job);
  const flags = word === "resolve" ? rangeFlags(lost) : `--from ${tickText(lost.from)} --to ${tickText(lost.to)}`;
  return `For what is lost: ${commandText(word, job, flags)}`;
}

export const trigger: Command = {
  summary: "Make a scheduler's job run a tick at its next wake-up.",
  name: "needed",
  flags: ["tick", "force", "key", "migrate", "retain-for"],
  details: [
    "The tick gets fresh attempts, and keeps its idempotency key and its checkpoint.",
    "Without --tick it asks for an extra run, which has a key of its own and makes up for no tick.",
  ],
  examples: ["tickguard trigger billing --tick 2026-01-06T03:00:00Z", "tickguard trigger sync-stock"],
  async run(call) {
    const { key, tick, force } = call.flags;
    const before = await findJob(call);
    // Whoever forces means some tick, and an extra run would have another key.
    if (force && !tick) throw new ConfigError(`--force needs --tick. ${seeTicks(before)}`);
    const job = await changeJob(call, before, (admin) => admin.trigger(call.name, { key, tick, force }));
    return report(job, `Triggered ${placed(call)}.`);
  },
};

const countLines = ({ run, done, unknown }: Backfilled["counts"]): string[] =>
  table([
    ["Would run", numberText(run), ""],
    ["Done", numberText(done), done > 0 ? "left out, unless you add --force" : ""],
    ["Unknown", numberText(unknown), unknown > 0 ? "left out, unless you add --include-unknown" : ""],
  ]);

export const backfill: Command = {
  summary: "Make a scheduler's job run the ticks of a range that failed or were dropped.",
  name: "needed",
  flags: ["from", "to", "dry-run", "include-unknown", "force", "key", "migrate", "retain-for"],
  details: [
    "The range includes both of its ends, and may have 10,000 ticks.",
    "It leaves out the ticks that are done, and those of which nothing is known. --dry-run counts each kind.",
  ],
  examples: [
    "tickguard backfill billing --from 2026-01-04T03:00:00Z --to 2026-01-06T03:00:00Z --dry-run",
    "tickguard backfill billing --from 2026-01-04T03:00:00Z --to 2026-01-06T03:00:00Z --include-unknown",
  ],
  async run(call) {
    const { key, from, to, force, "include-unknown": includeUnknown, "dry-run": dryRun } = call.flags;
    const before = await findJob(call);
    if (!from || !to) throw new ConfigError(`backfill needs both --from and --to. ${rangeHint("backfill", before)}`);
    const ask = () => call.target.admin.backfill(call.name, { key, from, to, force, includeUnknown, dryRun });
    if (dryRun) {
      const job = await ask();
      return {
        json: job,
        lines: [`A dry run on ${placed(call)}. Nothing was changed.`, "", ...countLines(job.counts)],
      };
    }
    const job = await changeJob(call, before, ask);
    return report(job, `Asked for a backfill of ${placed(call)}.`);
  },
};

export const retry: Command = {
  summary: "Give a guard's failed or passed-over tick one more attempt.",
  name: "needed",
  flags: ["tick", "force", "key", "migrate", "retain-for"],
  details: [
    "It starts nothing: redrive the event afterwards. On a scheduler's job it is trigger.",
    "A tick that has done its work, or may have, needs --force.",
  ],
  examples: [
    "tickguard retry billing --tick 2026-01-06T03:00:00Z",
    "tickguard retry billing --key acme --tick '2026-01-06 04:00 +01:00' --force",
  ],
  async run(call) {
    const { key, tick, force } = call.flags;
    const before = await findJob(call);
    if (!tick) throw new ConfigError(`retry needs --tick. ${seeTicks(before)}`);
    const job = await changeJob(call, before, (admin) => admin.retry(call.name, { key, tick, force }));
    return report(job, job.missedTicks ? `Triggered ${placed(call)}.` : `Reopened a tick of ${placed(call)}.`);
  },
};

function ticksToResolve({ tick, from, to }: Call["flags"], job: JobStatus) {
  if (tick && !from && !to) return { tick };
  if (from && to && !tick) return { from, to };
  throw new ConfigError(`resolve needs either --tick, or both --from and --to. ${rangeHint("resolve", job)}`);
}

export const resolve: Command = {
  summary: "Mark ticks that did not succeed as dealt with by hand.",
  name: "needed",
  flags: ["tick", "from", "to", "key", "migrate", "retain-for"],
  details: [
    "They never run, and no longer count against health. A range includes both of its ends.",
    "Without a tick or a range it changes nothing, and shows the command for what is lost.",
  ],
  examples: [
    "tickguard resolve billing --tick 2026-01-06T03:00:00Z",
    "tickguard resolve billing --key acme --from 2026-01-04T03:00:00Z --to 2026-01-06T03:00:00Z",
  ],
  async run(call) {
    const before = await findJob(call);
    const ticks = ticksToResolve(call.flags, before);
    const job = await changeJob(call, before, (admin) => admin.resolve(call.name, { key: call.flags.key, ...ticks }));
    const which =
      ticks.tick === undefined
        ? `the ticks from ${tickText(ticks.from)} to ${tickText(ticks.to)}`
        : `tick ${tickText(ticks.tick)}`;
    return report(job, `Resolved ${which} of ${placed(call)}.`);
  },
};

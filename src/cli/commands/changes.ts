import type { JobStatus } from "../../admin/status.ts";
import { subjectOf } from "../../admin/words.ts";
import { ConfigError } from "../../options/errors.ts";
import type { Call, Command, Report } from "../command.ts";
import { commandText, rangeFlags, tickText, whenText } from "../text.ts";
import { findJob } from "./find-job.ts";
import { jobDetails } from "./job-views.ts";

const report = (job: JobStatus, said: string): Report => ({ json: job, lines: [said, "", ...jobDetails(job)] });

const placed = (job: JobStatus, { target }: Call): string => `${subjectOf(job)} in ${target.where}`;

export const pause: Command = {
  summary: "Make a job skip until it is resumed.",
  name: "needed",
  flags: ["key", "new"],
  details: ["A run that is under way finishes. Each tenant is a job of its own, and is paused by its --key."],
  examples: ["tickguard pause billing", "tickguard pause billing --key acme", "tickguard pause next-import --new"],
  async run(call) {
    if (!call.flags.new) await findJob(call, " To pause a job before its first run, add --new.");
    const job = await call.target.admin.pause(call.name, { key: call.flags.key });
    const running = job.lease && !job.lease.expired ? ` The run on ${job.lease.holder} goes on until it ends.` : "";
    return report(job, `Paused ${placed(job, call)}.${running}`);
  },
};

export const resume: Command = {
  summary: "Let a paused job run again.",
  name: "needed",
  flags: ["key", "retain-for"],
  details: ["The ticks that it skipped are made up only under catch-up."],
  examples: ["tickguard resume billing", "tickguard resume billing --key acme"],
  async run(call) {
    const { pausedAt } = await findJob(call);
    const job = await call.target.admin.resume(call.name, { key: call.flags.key });
    return report(job, pausedAt ? `Resumed ${placed(job, call)}.` : `${placed(job, call)} was not paused.`);
  },
};

function askForFence(job: JobStatus, clearHold: boolean | undefined): ConfigError {
  const { lease, heldUntil, asOf } = job;
  const command = commandText("release", job, `--fence ${job.fence}${clearHold || !lease ? " --clear-hold" : ""}`);
  let found = `Nobody holds ${subjectOf(job)}.`;
  if (lease) found = `${lease.holder} took it at ${whenText(lease.startedAt, asOf)}. If that run is dead: ${command}`;
  else if (heldUntil) found = `A hold lasts until ${whenText(heldUntil, asOf)}. To end it: ${command}`;
  return new ConfigError(`release needs --fence, so that it never frees a newer run. ${found}`);
}

export const release: Command = {
  summary: "Free a job's lease, and record its run as abandoned.",
  name: "needed",
  flags: ["fence", "key", "clear-hold", "retain-for"],
  details: [
    "It does not stop that run's code, so release only a run that is dead.",
    "Without --fence it changes nothing, and shows the holder and the command to use.",
  ],
  examples: [
    "tickguard release billing --fence 1767225600000000",
    "tickguard release billing --fence 1767225600000000 --clear-hold",
  ],
  async run(call) {
    const { key, fence, "clear-hold": clearHold } = call.flags;
    const before = await findJob(call);
    if (!fence) throw askForFence(before, clearHold);
    const job = await call.target.admin.release(call.name, { key, fence, clearHold });
    if (before.lease)
      return report(job, `Released ${placed(job, call)}. The code on ${before.lease.holder} was not stopped.`);
    return report(job, `${before.heldUntil && clearHold ? "Ended the hold on" : "Nobody held"} ${placed(job, call)}.`);
  },
};

export const retry: Command = {
  summary: "Give a failed or passed-over tick one more attempt.",
  name: "needed",
  flags: ["tick", "key", "retain-for"],
  details: ["It starts nothing: redrive the event afterwards. A tick that succeeded, or may have, is refused."],
  examples: [
    "tickguard retry billing --tick 2026-01-06T03:00:00Z",
    "tickguard retry billing --key acme --tick '2026-01-06 04:00 +01:00'",
  ],
  async run(call) {
    const { key, tick } = call.flags;
    const before = await findJob(call);
    if (!tick) throw new ConfigError(`retry needs --tick. To see the ticks: ${commandText("history", before)}`);
    const job = await call.target.admin.retry(call.name, { key, tick });
    const next = job.pausedAt ? "Resume the job, then redrive its event." : "Now redrive its event.";
    return report(job, `Reopened tick ${tickText(new Date(tick))} of ${placed(job, call)}. ${next}`);
  },
};

function ticksToResolve({ tick, from, to }: Call["flags"], job: JobStatus) {
  if (tick && !from && !to) return { tick };
  if (from && to && !tick) return { from, to };
  const [lost] = job.lost ?? [];
  const hint = lost
    ? `For what is lost: ${commandText("resolve", job, rangeFlags(lost))}`
    : `To see the ticks: ${commandText("history", job)}`;
  throw new ConfigError(`resolve needs either --tick, or both --from and --to. ${hint}`);
}

export const resolve: Command = {
  summary: "Mark ticks that did not succeed as dealt with by hand.",
  name: "needed",
  flags: ["tick", "from", "to", "key", "retain-for"],
  details: [
    "They never run, and no longer count against health. A range includes both of its ends.",
    "Without a tick or a range it changes nothing, and shows the command for what is lost.",
  ],
  examples: [
    "tickguard resolve billing --tick 2026-01-06T03:00:00Z",
    "tickguard resolve billing --key acme --from 2026-01-04T03:00:00Z --to 2026-01-06T03:00:00Z",
  ],
  async run(call) {
    const ticks = ticksToResolve(call.flags, await findJob(call));
    const job = await call.target.admin.resolve(call.name, { key: call.flags.key, ...ticks });
    const text = (ms: number): string => tickText(new Date(ms));
    const which =
      ticks.tick === undefined ? `the ticks from ${text(ticks.from)} to ${text(ticks.to)}` : `tick ${text(ticks.tick)}`;
    return report(job, `Resolved ${which} of ${placed(job, call)}.`);
  },
};

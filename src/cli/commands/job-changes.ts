// The commands that change a whole job.

import type { JobStatus } from "../../admin/status.ts";
import { ConfigError } from "../../options/errors.ts";
import { subjectOf } from "../../options/words.ts";
import type { Command } from "../command.ts";
import { commandText, whenText } from "../text.ts";
import { backlogAdvice } from "./advice.ts";
import { changeJob, placed, report } from "./change.ts";
import { findJob } from "./find-job.ts";

export const pause: Command = {
  summary: "Make a job skip until it is resumed.",
  name: "needed",
  flags: ["key", "new", "migrate"],
  details: [
    "A run that is under way finishes. Each tenant is a job of its own, and is paused by its --key.",
    "Without --key, a dynamic job is paused with all of its keys.",
  ],
  examples: ["tickguard pause billing", "tickguard pause billing --key acme", "tickguard pause next-import --new"],
  async run(call) {
    const { key } = call.flags;
    const before = call.flags.new
      ? await call.target.admin.status(call.name, { key })
      : await findJob(call, " To pause a job before its first run, add --new.");
    const job = await changeJob(call, before, (admin) => admin.pause(call.name, { key }));
    return report(job, `Paused ${placed(call)}.`);
  },
};

export const resume: Command = {
  summary: "Let a paused job run again.",
  name: "needed",
  flags: ["key", "migrate", "retain-for"],
  details: [
    'The ticks of the pause are made up only under catch-up and missedTicks: "every".',
    "To see how many that is, and to drop them before they start, use status first.",
  ],
  examples: ["tickguard resume billing", "tickguard resume billing --key acme"],
  async run(call) {
    const before = await findJob(call);
    const job = await changeJob(call, before, (admin) => admin.resume(call.name, { key: call.flags.key }));
    const done = before.pausedAt ? `Resumed ${placed(call)}.` : `${placed(call)} was not paused.`;
    return report(job, done, backlogAdvice(job));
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
  flags: ["fence", "key", "clear-hold", "migrate", "retain-for"],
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
    if (before.isDynamic) throw new ConfigError("release needs --key, since only the keys of a dynamic job have runs.");
    if (fence === undefined) throw askForFence(before, clearHold);
    const job = await changeJob(call, before, (admin) => admin.release(call.name, { key, fence, clearHold }));
    if (before.lease) return report(job, `Released ${placed(call)}, which ${before.lease.holder} held.`);
    return report(job, `${before.heldUntil && clearHold ? "Ended the hold on" : "Nobody held"} ${placed(call)}.`);
  },
};

export const remove: Command = {
  summary: "Forget a retired job, with its history.",
  name: "needed",
  flags: ["key", "migrate"],
  details: [
    "Its past ticks can then run again, and its backlog is forgotten. A job that is running is refused.",
    "Each tenant is a job of its own, and is removed by its --key.",
  ],
  examples: ["tickguard remove old-export", "tickguard remove billing --key acme"],
  async run(call) {
    const before = await findJob(call);
    const { name, key } = before;
    const { message } = await changeJob(call, before, (admin) => admin.remove(name, { key }));
    return { json: { name, key, message }, lines: [`Removed ${placed(call)}.`, message] };
  },
};

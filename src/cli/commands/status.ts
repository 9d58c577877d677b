import { worstFirst } from "../../admin/handler/survey.ts";
import type { JobStatus } from "../../admin/status.ts";
import { summarize } from "../../admin/summary.ts";
import { StoreError } from "../../options/errors.ts";
import { type Call, type Command, EXIT } from "../command.ts";
import { CommandError } from "../errors.ts";
import { findJob, unknownJob } from "./find-job.ts";
import { jobDetails, jobTable, lostAdvice, runTable } from "./job-views.ts";

async function jobsFor(call: Call): Promise<{ jobs: JobStatus[]; complete: boolean }> {
  const { name, flags, target } = call;
  if (flags.key) return { jobs: [await findJob(call)], complete: true };
  // Read directly, since a listing may lag behind a new job.
  const named = name ? await target.admin.status(name) : undefined;
  const jobs = named ? [named] : [];
  try {
    for await (const job of target.admin.list({ name: name || undefined })) if (job.key || !named) jobs.push(job);
  } catch (error) {
    // A job's own role may read its row, but not list.
    if (named && error instanceof StoreError && error.kind === "refused") return { jobs: [named], complete: false };
    throw error;
  }
  if (name && jobs.length === 0) throw await unknownJob(call);
  return { jobs: jobs.sort(worstFirst), complete: true };
}

export const status: Command = {
  summary: "Show the health of every job, or of one and its tenants.",
  name: "optional",
  flags: ["key", "grace"],
  details: ["The unhealthy come first. It exits with 3 if there is one, or if there is no job at all."],
  examples: [
    "tickguard status billing",
    "tickguard status billing --key acme --json",
    "tickguard status --store 'dynamodb://tickguard-leases?region=eu-west-1' --namespace prod",
    "tickguard status --url https://ops.example.com/admin",
  ],
  async run(call) {
    const { jobs, complete } = await jobsFor(call);
    const { healthy, message } = summarize({ items: jobs, complete: true, asOf: new Date() });
    const [first] = jobs;
    let lines = [`No job has run in ${call.target.where}. Check the store and the namespace.`];
    if (first)
      lines =
        call.name && jobs.length === 1 ? [...jobDetails(first), ...lostAdvice(first)] : [...jobTable(jobs), message];
    if (!complete) lines.push("", "Listing is denied, so any tenants were not read.");
    return { json: { healthy, complete, jobs }, lines, exit: healthy ? EXIT.done : EXIT.unhealthy };
  },
};

export const history: Command = {
  summary: "Show a job's recent runs, newest first.",
  name: "needed",
  flags: ["key"],
  details: ["The store keeps the last 10. A skip writes nothing, so it is not among them."],
  examples: ["tickguard history billing", "tickguard history billing --key acme --json"],
  async run(call) {
    const job = await findJob(call);
    if (job.state === "unknown") throw new CommandError(job.explanation);
    const { name, key, lease, runs } = job;
    return { json: { name, key, lease, runs }, lines: runTable(job) };
  },
};

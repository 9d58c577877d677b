import { worstFirst } from "../../admin/handler/survey.ts";
import type { JobStatus } from "../../admin/status.ts";
import { isHealthy, summarize } from "../../admin/summary.ts";
import { StoreError } from "../../options/errors.ts";
import { inBatches } from "../batches.ts";
import { type Call, type Command, EXIT, type Report } from "../command.ts";
import { advice } from "./advice.ts";
import { findJob, unknownJob } from "./find-job.ts";
import { jobDetails } from "./job-details.ts";
import { overview, tenantsOf } from "./job-tables.ts";

interface Reading {
  jobs: AsyncIterable<JobStatus>;
  /** Known once `jobs` has ended. */
  isComplete(): boolean;
}

// JSON is sorted and printed in parts of this size, which bounds the memory that it takes.
const JOBS_A_PART = 10_000;

function readJobs(call: Call): Reading {
  const { name, flags, target } = call;
  let isComplete = true;

  async function* jobs(): AsyncGenerator<JobStatus> {
    if (!name) return yield* target.admin.list();
    if (flags.key) return yield await findJob(call);
    // Read directly, since a handler's listing may lag behind a new job.
    const named = await target.admin.status(name);
    let isFound = named !== undefined;
    if (named) yield named;
    try {
      for await (const job of target.admin.list({ name })) {
        if (job.key || !named) yield job;
        isFound = true;
      }
    } catch (error) {
      // A job's own role may read its row, but not list.
      if (!(named && error instanceof StoreError && error.kind === "refused")) throw error;
      isComplete = false;
    }
    if (!isFound) throw await unknownJob(call);
  }
  return { jobs: jobs(), isComplete: () => isComplete };
}

const exitFor = (healthy: boolean): number => (healthy ? EXIT.done : EXIT.unhealthy);

async function asJson(call: Call, reading: Reading): Promise<Report> {
  let healthy = true;
  for await (const jobs of inBatches(reading.jobs, JOBS_A_PART)) {
    healthy &&= jobs.length > 0 && jobs.every(isHealthy);
    await call.print({ field: "jobs", items: jobs.sort(worstFirst), lines: [] });
  }
  return { json: { healthy, complete: reading.isComplete() }, lines: [], exit: exitFor(healthy) };
}

function linesFor({ name, target }: Call, jobs: JobStatus[], summary: string): string[] {
  const [first] = jobs;
  if (!first) return [`No job has run in ${target.where}. Check the store and the namespace.`];
  if (!name) return [...overview(jobs), summary];
  if (jobs.length === 1) return [...jobDetails(first), ...advice(first)];
  const own = jobs.find(({ key }) => !key);
  const details = own ? [...jobDetails(own), ...advice(own), ""] : [];
  return [...details, ...tenantsOf(jobs.filter(({ key }) => key)), summary];
}

async function asText(call: Call, reading: Reading): Promise<Report> {
  const jobs: JobStatus[] = [];
  // The runs are most of a status, and only the first job can be shown with more than its latest.
  for await (const job of reading.jobs) jobs.push(jobs.length > 0 ? { ...job, runs: job.runs.slice(0, 1) } : job);
  const { healthy, message } = summarize({ items: jobs.sort(worstFirst), complete: true, asOf: new Date() });
  const lines = linesFor(call, jobs, message);
  if (!reading.isComplete()) lines.push("", "Listing is denied, so any tenants were not read.");
  return { json: {}, lines, exit: exitFor(healthy) };
}

export const status: Command = {
  summary: "Show the health of every job, or of one and its tenants.",
  name: "optional",
  flags: ["key", "grace"],
  details: [
    "Jobs come first, with the unhealthy on top. Tenants are counted, and the unhealthy ones named.",
    "It exits with 3 if one is unhealthy, or if there is no job at all.",
  ],
  examples: [
    "tickguard status billing",
    "tickguard status billing --key acme --json",
    "tickguard status --store 'dynamodb://tickguard-leases?region=eu-west-1' --namespace prod",
    "tickguard status --url https://ops.example.com/admin",
  ],
  run: (call) => (call.flags.json ? asJson : asText)(call, readJobs(call)),
};

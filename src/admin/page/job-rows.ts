// The lines of a list of jobs.

import { html } from "hono/html";
import { HEALTHS } from "../../health/finding.ts";
import { amountText, numberText } from "../../options/words.ts";
import { inOwnZone, nextTickOf } from "../own-zone.ts";
import type { JobStatus } from "../status.ts";
import { isHealthy } from "../summary.ts";
import { badge, earlierError, errorText, fact, type Html, linkTo, relativeTime, sentence } from "./parts.ts";
import { runBars } from "./runs.ts";
import { scheduleInWords, schedulesOf, withoutScheduleText } from "./schedule-words.ts";

const TENANTS_NAMED = 3;

/** A pause, or the end of a key, is the first thing to know of a job that is otherwise well. */
export function conditionOf(job: JobStatus): string {
  const { health, state, dynamicKey } = job;
  if (!isHealthy(job)) return health;
  if (dynamicKey && dynamicKey.stage !== "scheduled") return dynamicKey.stage;
  return state === "paused" ? state : health;
}

export const stateChip = (job: JobStatus): Html | undefined =>
  job.state === "running" || (job.state === "paused" && !isHealthy(job))
    ? html`<span class="state ${job.state}">${job.state}</span>`
    : undefined;

export const jobName = ({ name, key }: JobStatus): Html =>
  html`<bdi>${name}</bdi>${key && html` <bdi class="key">${key}</bdi>`}`;

export function tally(jobs: JobStatus[]): Html {
  const counts = [...HEALTHS, "paused"].flatMap((word) => {
    const count = jobs.filter((job) => conditionOf(job) === word).length;
    return count ? html`<li class="${word}"><b>${numberText(count)}</b> ${word}</li>` : [];
  });
  return html`<ul class="tally">${counts}</ul>`;
}

const scheduleLine = (job: JobStatus): Html =>
  html`<p class="muted">${schedulesOf(job).map(scheduleInWords).join("; ") || (withoutScheduleText(job) ?? "No known schedule")}</p>`;

/** Beside a run that hangs or a tick that waits, an error is not the reason. */
const isErrorTheReason = ({ health, lease }: JobStatus): boolean => health === "failing" && !lease;

export function lastErrorText(job: JobStatus): Html | undefined {
  const { lastError } = job;
  if (!lastError || isHealthy(job)) return undefined;
  return isErrorTheReason(job) ? errorText(lastError) : earlierError("An earlier run failed", lastError);
}

function trouble(job: JobStatus): Html | undefined {
  if (isHealthy(job)) return undefined;
  return html`<div class="why"><p>${sentence(job.explanation)}</p>${lastErrorText(job)}</div>`;
}

export function jobRow(job: JobStatus, actions?: Html): Html {
  const { name, key, lease, runs, asOf } = job;
  const nextDue = nextTickOf(job);
  const local = job.dynamicKey && inOwnZone(job, nextDue);
  return html`<li class="row ${conditionOf(job)}">${badge(conditionOf(job))}
<div class="about"><h3><a href="${linkTo({ name, key })}">${jobName(job)}</a> ${stateChip(job)}</h3>${scheduleLine(job)}
${local && html`<p class="muted">Next: ${local}</p>`}</div>
${job.isDynamic ? html`<span></span>` : runBars(job)}<dl>${fact("Last run", relativeTime((lease ?? runs[0])?.startedAt, asOf))}
${fact(nextDue && nextDue < asOf ? "Was due" : "Next", relativeTime(nextDue, asOf))}</dl>${trouble(job)}${actions}</li>`;
}

function tenantLine(job: JobStatus): Html {
  const { name, key, explanation, health } = job;
  const inFull = html`${!isHealthy(job) && badge(health)} ${sentence(explanation)} ${lastErrorText(job)}`;
  const why = (isErrorTheReason(job) && lastErrorText(job)) || inFull;
  return html`<p><a class="key" href="${linkTo({ name, key })}"><bdi>${key}</bdi></a> ${why}</p>`;
}

const worstOf = (jobs: [JobStatus, ...JobStatus[]]): JobStatus =>
  jobs.reduce((worst, job) => (HEALTHS.indexOf(job.health) < HEALTHS.indexOf(worst.health) ? job : worst));

/** The tenants of one name as one line. A search names those that it found, even if they are well. */
export function tenantsRow(tenants: [JobStatus, ...JobStatus[]], q: string | undefined): Html {
  const worst = worstOf(tenants);
  const named = tenants.filter((job) => q || !isHealthy(job)).slice(0, TENANTS_NAMED);
  const isAllPaused = tenants.every(({ state }) => state === "paused");
  const condition = isAllPaused ? conditionOf(worst) : worst.health;
  return html`<li class="row ${condition}">${badge(condition)}
<div class="about"><h3><a href="${linkTo({ name: worst.name, q })}"><bdi>${worst.name}</bdi></a>
<span class="chip">${amountText(tenants.length, "tenant")}</span></h3>${scheduleLine(worst)}</div>
${tally(tenants)}${named.length > 0 && html`<div class="why">${named.map(tenantLine)}</div>`}</li>`;
}

import { html, raw } from "hono/html";
import { type Filter, type Survey, summarize } from "../handler/survey.ts";
import { HEALTHS } from "../health/index.ts";
import type { LockStatus } from "../locks.ts";
import type { JobStatus } from "../status.ts";
import { subjectOf } from "../words.ts";
import { jobCard } from "./job-card.ts";
import { lockCard } from "./lock-card.ts";
import { exactTime, type Html } from "./parts.ts";
import { SCRIPT } from "./script.ts";
import { alertBox, shell } from "./shell.ts";

export interface Overview extends Filter {
  nonce: string;
  namespace: string;
  jobs: Survey<JobStatus>;
  locks: Omit<Survey<LockStatus>, "asOf">;
  /** The text in the search box. */
  q: string | undefined;
  /** The name and key of the job that was just changed, as JSON. */
  changed: string | undefined;
  alert: string | undefined;
  isSignedIn: boolean;
}

const LEGEND = ["succeeded", "failed", "abandoned", "continued", "running"];

function tally(jobs: JobStatus[]): Html[] {
  return [...HEALTHS, "running", "paused"].flatMap((word) => {
    const count = jobs.filter(({ health, state }) => health === word || state === word).length;
    return count ? [html`<li class="${word}"><b>${count}</b> ${word}</li>`] : [];
  });
}

/** Told from the job's state and not from the address, so that a link cannot make the page lie. */
function changeNotice({ jobs, changed, alert }: Overview): Html | undefined {
  const job = alert ? undefined : jobs.items.find(({ name, key }) => JSON.stringify([name, key]) === changed);
  return job && html`<p class="notice" role="status">${subjectOf(job)} is ${job.state}.</p>`;
}

const lookUp = ({ name, key }: Filter, why: string): Html => html`<form class="notice look-up"><p>${why}</p>
<input name="name" aria-label="Exact name" placeholder="Exact name" value="${name}" required>
<input name="key" aria-label="Key" placeholder="Key (optional)" value="${key}"><button>Look up</button></form>`;

function lockSection(view: Overview): Html | undefined {
  const { items, complete } = view.locks;
  if (complete && items.length === 0) return undefined;
  return html`<div class="heading"><h2>Locks in use</h2></div>
${!complete && lookUp({}, "The store has more locks than this page reads. Look one up by its name.")}
<ul class="cards">${items.map((lock) => lockCard(lock, view.jobs.asOf))}</ul>`;
}

export function overview(view: Overview): Html {
  const { nonce, namespace, jobs, name, key, q, alert, isSignedIn } = view;
  const { healthy, message } = summarize(jobs);
  const tools = html`<span class="namespace" title="Namespace">${namespace}</span>
<span class="as-of muted">As of ${exactTime(jobs.asOf)} UTC</span><button type="button" id="refresh">Refresh</button>
${isSignedIn && html`<form method="post"><button name="action" value="sign-out">Sign out</button></form>`}`;

  const main = html`${alertBox(alert)}${changeNotice(view)}
<div class="summary"><div><h1 class="${healthy ? "ok" : "failing"}">${message}</h1><ul class="tally">${tally(jobs.items)}</ul></div>
<input id="search" type="search" aria-label="Search" placeholder="Search name, key or holder  ( / )" value="${q}" autocomplete="off"></div>
${name && html`<p class="notice">Only ${subjectOf({ name, key })} is shown. <a href="?">Show all jobs</a></p>`}
${!jobs.complete && lookUp(view, "The store has more than this page reads. Look a job up, or raise maxJobs.")}
${
  jobs.items.length > 0
    ? html`<div class="heading"><h2>Jobs</h2><ul class="legend" aria-hidden="true">${LEGEND.map((result) => html`<li class="${result}">${result}</li>`)}</ul></div>
<ul class="cards">${jobs.items.map(jobCard)}</ul>`
    : html`<p class="empty">A job appears after its first run. If one has run, check that it uses this store and the namespace <code>${namespace}</code>.</p>`
}
${lockSection(view)}
<p id="no-match" class="empty" role="status" hidden>Nothing on this page matches.</p>
<dialog aria-labelledby="question" aria-describedby="effect"><form method="post"><h2 id="question"></h2><p id="effect"></p><div id="fields"></div>
<div class="actions"><button formmethod="dialog" autofocus>Cancel</button><button id="confirm"></button></div></form></dialog>
<script nonce="${nonce}">${raw(SCRIPT)}</script>`;
  return shell({ nonce, title: `${message.slice(0, -1)} · ${namespace}`, tools, main });
}

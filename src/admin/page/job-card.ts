import { html } from "hono/html";
import type { JobStatus } from "../status.ts";
import { spanText, subjectOf } from "../words.ts";
import { type Action, actionButton, exactTime, fact, type Html, relativeTime } from "./parts.ts";
import { history, timeline } from "./timeline.ts";

function scheduleText({ schedule }: JobStatus): Html | undefined {
  // A stored schedule may have any shape.
  const { cron, timeZone, fixedRate, fixedDelay } = Object(schedule) as Record<string, unknown>;
  if (typeof fixedRate === "number") return html`every ${spanText(fixedRate)}`;
  if (typeof fixedDelay === "number") return html`${spanText(fixedDelay)} after each run`;
  return typeof cron === "string" ? html`<code>${cron}</code> ${timeZone && String(timeZone)}` : undefined;
}

function actionsOf(job: JobStatus): Action[] {
  const { name, key, state, lease, heldUntil, fence } = job;
  const action = (label: string, effect: string, fields: Action["fields"], isRisky = false): Action => ({
    label,
    subject: subjectOf(job),
    effect,
    isRisky,
    fields: { name, key, ...fields },
  });
  const actions: Action[] = [];
  if (lease) {
    const effect = `The run on ${lease.holder} is recorded as abandoned, and the next may start. Its code is not stopped: if it is still alive, two runs can overlap.`;
    actions.push(action("Release", effect, { action: "release", fence }, true));
  } else if (heldUntil) {
    const effect = `The hold until ${exactTime(heldUntil)} UTC ends now, and the next tick runs.`;
    actions.push(action("Clear hold", effect, { action: "release", fence, clearHold: true }, true));
  }
  if (state === "paused") {
    actions.push(
      action("Resume", "The next tick runs. Only catch-up makes up the ticks that were skipped.", { action: "resume" }),
    );
  } else if (state !== "unknown") {
    const effect = "Every tick is skipped until you resume it. A run that is under way finishes.";
    actions.push(action("Pause", effect, { action: "pause" }));
  }
  return actions;
}

const rangeText = ({ from, to }: { from: Date; to: Date }): string =>
  from < to ? `${exactTime(from)} to ${exactTime(to)}` : exactTime(from);

// A time is kept on one line, so that it can be read and copied whole.
const explain = (text: string): (Html | string)[] =>
  text
    .split(/(\d{4}-\d\d-\d\dT[\d:]{8}Z)/)
    .map((part, at) => (at % 2 ? html`<time>${part.replace("T", " ").replace("Z", " UTC")}</time>` : part));

export function jobCard(job: JobStatus): Html {
  const { name, key, state, health, lease, nextDue, heldUntil, progress, lost = [], reopened, runs, asOf } = job;
  const since = (date: Date | undefined): Html | undefined => date && relativeTime(date, asOf);
  const facts = [
    fact("Holder", lease?.holder),
    fact(lease?.expired ? "Lease ended" : "Lease ends", since(lease?.expiresAt)),
    fact("Last run", lease ? undefined : since(runs[0]?.startedAt)),
    fact(nextDue && nextDue < asOf ? "Was due" : "Next due", since(nextDue)),
    fact("Hold ends", since(heldUntil)),
    fact("Legs done", progress && String(progress.legs)),
    fact("Lost", lost.map(rangeText).join(", ")),
    fact("Reopened", reopened.map(exactTime).join(", ")),
    fact("Schedule", scheduleText(job)),
  ];
  const tone = health === "ok" && state === "paused" ? "paused" : health;
  return html`<li class="card ${tone}" data-search="${[name, key, health, state, lease?.holder].join(" ")}">
<div class="about"><h3><span class="badge ${health}">${health}</span> <bdi>${name}</bdi>${key && html` <bdi class="key">${key}</bdi>`}${
    (state === "running" || state === "paused") && html` <span class="state ${state}">${state}</span>`
  }</h3>
<p>${explain(job.explanation)}</p><dl>${facts}</dl></div>
${timeline(job)}<div class="actions">${actionsOf(job).map(actionButton)}</div>${history(job)}</li>`;
}

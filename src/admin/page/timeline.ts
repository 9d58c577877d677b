import { html } from "hono/html";
import { KEPT_RUNS } from "../../jobs/ledger.ts";
import type { JobStatus, RunStatus } from "../status.ts";
import { spanText } from "../words.ts";
import { exactTime, type Html } from "./parts.ts";

type Shown = Omit<RunStatus, "result"> & { result: string };

const SLOTS = KEPT_RUNS + 1;
const [STEP, BAR, MIN_HEIGHT, HEIGHT] = [15, 11, 8, 34];

/** Newest first, starting with the run that has the lease. */
function shownRuns({ lease, runs, asOf }: JobStatus): Shown[] {
  if (!lease) return runs;
  const durationMs = Math.max(0, (lease.expired ? lease.expiresAt : asOf).getTime() - lease.startedAt.getTime());
  return [{ ...lease, result: lease.expired ? "expired" : "running", durationMs }, ...runs];
}

/** A bar a run, with the latest on the right and its height by its duration. */
export function timeline(job: JobStatus): Html {
  const runs = shownRuns(job).slice(0, SLOTS);
  const longest = Math.max(1, ...runs.map(({ durationMs }) => durationMs));
  const bars = runs.map(({ result, startedAt, durationMs }, at) => {
    // By the root, so that one hung run does not flatten the rest.
    const height = Math.round(MIN_HEIGHT + (HEIGHT - MIN_HEIGHT) * Math.sqrt(Math.max(0, durationMs) / longest));
    return html`<rect class="${result}" x="${(SLOTS - 1 - at) * STEP + 1}" y="${HEIGHT - height + 1}" width="${BAR}" height="${height}" rx="2"><title>${exactTime(startedAt)}: ${result}, ${spanText(durationMs)}</title></rect>`;
  });
  const label = `Runs, latest first: ${runs.map(({ result }) => result).join(", ") || "none"}`;
  return html`<svg class="timeline" role="img" aria-label="${label}" width="${SLOTS * STEP}" viewBox="0 0 ${SLOTS * STEP} ${HEIGHT + 2}">${bars}</svg>`;
}

export function history(job: JobStatus): Html | undefined {
  const runs = shownRuns(job);
  if (runs.length === 0) return undefined;
  const rows = runs.map(
    ({ result, tick, attempt, startedAt, durationMs }) =>
      html`<tr><td class="${result}">${result}<td>${tick ? exactTime(tick) : "none"}<td>${attempt}<td>${exactTime(startedAt)}<td>${spanText(durationMs)}`,
  );
  return html`<details><summary>History</summary><div class="scroll"><table>
<thead><tr><th>Result<th>Tick (UTC)<th>Attempt<th>Started (UTC)<th>Duration<tbody>${rows}</table></div>
<p class="muted">Latest fence: <code>${job.fence}</code></p></details>`;
}

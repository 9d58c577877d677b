// Finding what a list does not show.

import { html } from "hono/html";
import type { Filter } from "../summary.ts";
import { alertBox, type Html, linkTo } from "./parts.ts";
import type { Screen } from "./shell.ts";

type Query = Filter & Record<string, string | undefined>;

const fold = (text: string): string => text.normalize().toLowerCase();

/** Keeps the items whose texts hold every word of the search. */
export function search<T>(items: T[], q: string | undefined, textsOf: (item: T) => (string | undefined)[]): T[] {
  if (!q) return items;
  const words = fold(q).split(/\s+/);
  return items.filter((item) => {
    const text = fold(textsOf(item).join(" "));
    return words.every((word) => text.includes(word));
  });
}

export const lookUpForm = ({ name, key }: Filter): Html => html`<form class="look-up">
<input name="name" aria-label="Exact name" placeholder="Exact name of a job or lock" value="${name}" required>
<input name="key" aria-label="Key" placeholder="Key (optional)" value="${key}"><button>Look up</button></form>`;

// Each skip is a redirect, so that it is a request with limits of its own. A browser follows 20.
const MAX_SKIPS = "15";

function partLinks(query: Query): Html {
  const wanted = query.q ? "a match" : "a plain job or a tenant that needs attention";
  const skip = html`<a href="${linkTo({ ...query, skip: MAX_SKIPS })}">skip to one with ${wanted}</a>, `;
  return html`<a href="${linkTo(query)}">Read the next part</a>, ${query.view !== "locks" && skip}look one up, or raise maxJobs.`;
}

/** For a listing that stopped at its limit. `query` holds the cursor of what follows, if anything does. */
export const partNotice = (query: Query): Html =>
  html`<div class="notice overdue"><p>The store has more than this page reads at once, and a search covers only what was read.
${query.cursor && partLinks(query)}</p>${lookUpForm(query)}</div>`;

export function notFoundScreen(filter: Filter, why: string): Screen {
  const { name, key } = filter;
  const hint = key
    ? html`<a href="${linkTo({ name })}">Show all that has this name</a>`
    : html`<a href="${linkTo({ q: name })}">Search for it</a>`;
  return {
    title: "Not found",
    main: html`<div class="panel narrow"><h1>Not found</h1>${alertBox(why)}${lookUpForm(filter)}<p>${hint}</p></div>`,
  };
}

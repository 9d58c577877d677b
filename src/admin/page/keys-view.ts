// The keys of a dynamic job: finding one, those that need attention, and those that are due next.

import { html } from "hono/html";
import type { Admin, KeysPage } from "../api.ts";
import { failingCountText, hasKeysToList } from "../key-status.ts";
import type { JobStatus } from "../status.ts";
import { keyActions } from "./job-actions.ts";
import { jobRow } from "./job-rows.ts";
import { actionButtons, type Html, linkTo } from "./parts.ts";
import type { Screen } from "./shell.ts";

export interface KeyLists {
  attention: KeysPage;
  due: KeysPage;
  /** Present during a search. Keys are not listed, so only an exact one is found. */
  found: JobStatus[] | undefined;
  rowCount: number;
}

interface List {
  name: string;
  attention: boolean;
}

const KEYS_AT_A_GLANCE = 10;
export const KEYS_A_PAGE = 50;

export async function readKeyLists(admin: Admin, job: JobStatus, found: KeyLists["found"]): Promise<KeyLists> {
  const { name, keys } = job;
  const limit = KEYS_AT_A_GLANCE;
  const [attention, due] = await Promise.all([
    hasKeysToList(job) ? admin.keys(name, { attention: true, limit }) : { keys: [] },
    admin.keys(name, { limit }),
  ]);
  return { attention, due, found, rowCount: (keys?.failing ?? 0) + due.keys.length };
}

const listLink = ({ name, attention }: List, cursor?: string): string =>
  linkTo({ view: "keys", name, attention: attention ? "1" : undefined, cursor });

const findForm = (name: string): Html => html`<form class="look-up"><input type="hidden" name="name" value="${name}">
<input name="key" aria-label="Exact key" placeholder="Exact key" required><button>Find the key</button></form>`;

function keyRows(keys: JobStatus[], canWrite: boolean): Html {
  if (keys.length === 0) return html`<p class="empty">There is none.</p>`;
  return html`<ul class="panel flush">${keys.map((key) => jobRow(key, actionButtons(keyActions(key), canWrite)))}</ul>`;
}

function glance(heading: string, list: List, { keys, cursor }: KeysPage, canWrite: boolean): Html {
  const hasMore = cursor !== undefined || keys.length > KEYS_AT_A_GLANCE;
  return html`<section id="${list.attention ? "attention" : "due"}"><div class="heading"><h2>${heading}</h2>
${hasMore && html`<a href="${listLink(list)}">List them all</a>`}</div>${keyRows(keys.slice(0, KEYS_AT_A_GLANCE), canWrite)}</section>`;
}

export function keySections(job: JobStatus, { attention, due, found }: KeyLists, canWrite: boolean): Html {
  const { name, keys } = job;
  if (found) return html`<section><h2>The key that matches exactly</h2>${keyRows(found, canWrite)}</section>`;
  const heading = keys?.failing ? `Keys that need attention: ${failingCountText(keys)}` : "Keys that need attention";
  return html`${findForm(name)}${hasKeysToList(job) && glance(heading, { name, attention: true }, attention, canWrite)}
${glance("Keys that are due next", { name, attention: false }, due, canWrite)}`;
}

export function keysScreen(list: List, { keys, cursor }: KeysPage, canWrite: boolean): Screen {
  const { name, attention } = list;
  const which = attention ? "need attention" : "are due next";
  const main = html`<p><a href="${linkTo({ name })}">Back to the job</a></p>
<h1>Keys of <bdi>${name}</bdi> that ${which}</h1>${findForm(name)}${keyRows(keys, canWrite)}
${cursor && html`<p><a href="${listLink(list, cursor)}">More keys</a></p>`}`;
  return { title: `Keys of ${name} that ${which}`, main, asOf: keys[0]?.asOf, rows: keys.length, searchIn: name };
}

/** Closed at first, since it may be private and the screen may be shared. */
export function dataSection({ dynamicKey }: JobStatus): Html | undefined {
  if (dynamicKey?.data === undefined) return undefined;
  return html`<details id="data"><summary>Data</summary><div class="panel"><samp>${JSON.stringify(dynamicKey.data)}</samp></div></details>`;
}

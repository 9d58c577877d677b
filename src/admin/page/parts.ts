import { html } from "hono/html";
import { spanText, timeText } from "../../options/words.ts";

/** Whatever is put into an `html` template is escaped, unless it is itself one. */
export type Html = ReturnType<typeof html>;

type Query = Record<string, string | undefined>;

/** Every view is a query on the page's own address, so no link needs the base path. */
export function linkTo(query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `?${new URLSearchParams(given)}`;
}

/** Shows the marks that set the direction of text, with which a name could reverse the sentence around it. */
export const showDirectionMarks = (text: string): string =>
  text.replace(/\p{Bidi_Control}/gu, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const exactTime = (date: Date): string => timeText(date.getTime()).replace("T", " ").replace("Z", "");

/** Most ticks fall on a whole minute. */
export const tickText = (date: Date): string => exactTime(date).replace(/:00$/, "");

export const rangeText = ({ from, to }: { from: Date; to: Date }): string =>
  from < to ? `${tickText(from)} to ${tickText(to)}` : tickText(from);

/** Counted from the store's clock, since the browser's may be wrong. */
export function relativeTime(date: Date | undefined, asOf: Date): Html | undefined {
  if (!date) return undefined;
  const ms = date.getTime() - asOf.getTime();
  const span = ms > 0 ? `in ${spanText(ms)}` : `${spanText(-ms)} ago`;
  const text = Math.abs(ms) < 1000 ? "now" : span;
  return html`<time datetime="${date.toISOString()}" title="${exactTime(date)} UTC">${text}</time>`;
}

/** A time in a sentence is kept on one line, so that it can be read and copied whole. */
export const sentence = (text: string): (Html | string)[] =>
  text
    .split(/(\d{4}-\d\d-\d\dT[\d:.]{8,12}Z)/)
    .map((part, at) => (at % 2 ? html`<time>${part.replace("T", " ").replace(/(:00)?Z/, " UTC")}</time>` : part));

export const fact = (term: string, value: Html | string | undefined): Html | undefined =>
  value ? html`<div><dt>${term}</dt><dd>${value}</dd></div>` : undefined;

export const badge = (word: string): Html => html`<span class="badge ${word}">${word}</span>`;

export const errorText = ({ name, message }: { name: string; message: string }): Html =>
  html`<samp><bdi>${name}</bdi>: <bdi>${message}</bdi></samp>`;

/** An error that is not why things stand as they do now. */
export const earlierError = (label: string, error: { name: string; message: string }): Html =>
  html`<span class="earlier muted">${label}: ${errorText(error)}</span>`;

export const alertBox = (message: string | undefined): Html | undefined =>
  message ? html`<p class="notice failing" role="alert">${sentence(message)}</p>` : undefined;

export interface Action {
  label: string;
  /** For the confirmation, less its question mark. It is also the button's name for a screen reader. */
  question: string;
  isRisky?: boolean;
  /** The inputs that the confirmation shows. */
  asks?: ("range" | "unknown" | "force")[];
  fields: Record<string, string | number | boolean | Date | undefined>;
}

/** Opens the page's one confirmation, which posts the fields. */
const actionButton = ({ label, question, isRisky, asks = [], fields }: Action): Html =>
  html`<button type="button" class="${isRisky ? "risky" : ""}" aria-label="${question}"
data-asks="${asks.join(" ")}" data-fields="${JSON.stringify(fields)}">${label}</button>`;

export const actionButtons = (actions: Action[], canWrite: boolean): Html | undefined =>
  canWrite && actions.length > 0 ? html`<div class="actions">${actions.map(actionButton)}</div>` : undefined;

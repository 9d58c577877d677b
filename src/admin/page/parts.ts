import { html } from "hono/html";
import { spanText, timeText } from "../words.ts";

/** Whatever is put into an `html` template is escaped, unless it is itself one. */
export type Html = ReturnType<typeof html>;

export const exactTime = (date: Date): string => timeText(date.getTime()).replace("T", " ").replace("Z", "");

/** Counted from the store's clock, since the browser's may be wrong. */
export function relativeTime(date: Date, asOf: Date): Html {
  const ms = date.getTime() - asOf.getTime();
  const text = Math.abs(ms) < 1000 ? "now" : ms > 0 ? `in ${spanText(ms)}` : `${spanText(-ms)} ago`;
  return html`<time datetime="${date.toISOString()}" title="${exactTime(date)} UTC">${text}</time>`;
}

export const fact = (term: string, value: Html | string | undefined): Html | undefined =>
  value ? html`<div><dt>${term}</dt><dd>${value}</dd></div>` : undefined;

export interface Action {
  label: string;
  subject: string;
  /** What will happen, for the confirmation. */
  effect: string;
  isRisky?: boolean;
  fields: Record<string, string | number | boolean | undefined>;
}

/** Opens the page's one confirmation, which posts the fields. */
export const actionButton = ({ label, subject, effect, isRisky, fields }: Action): Html =>
  html`<button type="button" class="${isRisky ? "risky" : ""}" aria-label="${label} ${subject}" data-effect="${effect}" data-fields="${JSON.stringify(fields)}">${label}</button>`;

import type { AppContext } from "./context.ts";

const TIME_FIELDS = ["since", "until", "tick", "from", "to"];

/** The request's query. A "+" that was typed into a URL arrives as a space, so a time gets that of its zone back. */
export function queryOf({ req }: AppContext): Record<string, string> {
  const fields = Object.entries(req.query()).map(([field, text]) => [
    field,
    TIME_FIELDS.includes(field) ? text.replace(/(:[\d.]+) (\d\d:?\d\d)$/, "$1+$2") : text,
  ]);
  return Object.fromEntries(fields);
}

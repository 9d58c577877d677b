// All of a command's output passes through here and is escaped, so that no command can forget to.

import { plain } from "../options/plain-text.ts";
import type { Part, Report } from "./command.ts";

/** Writes a line. It may give a promise, which settles once the reader has room for more. */
export type Write = (text: string) => unknown;

export interface Printer {
  part(part: Part): Promise<void>;
  end(report: Pick<Report, "json" | "lines">): Promise<void>;
}

const ITEMS_A_WRITE = 100;

/** `JSON.stringify` leaves the controls above ASCII as they are. */
const toJson = (value: unknown): string => JSON.stringify(value, null, 2).replace(/[^\n -~]+/g, plain);

export function textPrinter(write: Write): Printer {
  async function print({ lines }: { lines: string[] }): Promise<void> {
    if (lines.length > 0) await write(lines.map(plain).join("\n"));
  }
  return { part: print, end: print };
}

/** Prints one object, whose first field is the list that came in parts. So an error after a part is JSON too. */
export function jsonPrinter(write: Write): Printer {
  let isInList = false;
  // The latest item is kept back, since only the next one tells whether a comma follows it.
  let last: string | undefined;

  async function add(items: unknown[]): Promise<void> {
    const texts = items.map((item) => toJson(item).replace(/^/gm, "    "));
    if (last !== undefined) texts.unshift(last);
    last = texts.pop();
    if (texts.length > 0) await write(`${texts.join(",\n")},`);
  }

  return {
    async part({ field, items }) {
      if (!isInList) await write(`{\n  ${toJson(field)}: [`);
      isInList = true;
      for (let at = 0; at < items.length; at += ITEMS_A_WRITE) await add(items.slice(at, at + ITEMS_A_WRITE));
    },
    async end({ json }) {
      if (last !== undefined) await write(last);
      await write(isInList ? toJson(json).replace("{", "  ],") : toJson(json));
    },
  };
}

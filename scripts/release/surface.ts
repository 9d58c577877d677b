import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "./checkout.ts";

export interface Exports {
  values: string[];
  types: string[];
}

/** Knows only the forms of export that the release's entries use. */
function exportsOf(source: string): Exports {
  const values = new Set<string>();
  const types = new Set<string>();
  for (const [, keyword = "", name = ""] of source.matchAll(/^export (interface|type|function|const) (\w+)/gm)) {
    (["interface", "type"].includes(keyword) ? types : values).add(name);
  }
  for (const [, allAreTypes, list = ""] of source.matchAll(/^export (type )?\{([^}]*)\}/gm)) {
    for (const [, isType, name = ""] of list.matchAll(/(type )?(\w+)/g))
      (allAreTypes || isType ? types : values).add(name);
  }
  return { values: [...values].sort(), types: [...types].sort() };
}

export function recordExports({ folder, entries }: Checkout): Record<string, Exports> {
  return Object.fromEntries(
    Object.entries(entries).map(([entry, file]) => [entry, exportsOf(readFileSync(join(folder, file), "utf8"))]),
  );
}

/** The TypeScript blocks of the release's docs, which is what its users copied. */
export function recordExamples({ folder }: Checkout): { source: string; code: string }[] {
  return ["README.md", ...globSync("docs/*.md", { cwd: folder }).sort()].flatMap((page) => {
    const blocks = readFileSync(join(folder, page), "utf8").matchAll(/^```ts\n(.*?)^```$/gms);
    return [...blocks].map(([, code = ""], index) => ({ source: `${page}, block ${index + 1}`, code }));
  });
}

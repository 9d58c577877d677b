import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const RELEASE = "fce7e4e";

export const root = join(import.meta.dirname, "../..");

export interface Checkout {
  folder: string;
  /** The source file behind each import, relative to `folder`. */
  entries: Record<string, string>;
}

/** Unpacks the release inside the package, where its imports find node_modules. */
export function checkOutRelease(): Checkout {
  mkdirSync(join(root, ".tools"), { recursive: true });
  const folder = mkdtempSync(join(root, ".tools/release-"));
  const archive = join(folder, "release.tar");
  execFileSync("git", ["archive", "--output", archive, RELEASE], { cwd: root });
  execFileSync("tar", ["-xf", archive], { cwd: folder });
  const exports: Record<string, string> = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).exports;
  const entries = Object.entries(exports)
    .filter(([, target]) => target.endsWith(".js"))
    .map(([subpath, target]) => [subpath.replace(".", "tickguard"), target.replace(/^\.\/dist\/(.*)js$/, "src/$1ts")]);
  return { folder, entries: Object.fromEntries(entries) };
}

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { root } from "./pages.ts";

/** Checks each snippet as a module of its own, and gives the errors. */
export function typeErrors(snippets: { source: string; code: string }[], options = {}) {
  // Inside the package, "tickguard" resolves through its exports to the built declarations.
  mkdirSync(join(root, ".tools"), { recursive: true });
  const folder = mkdtempSync(join(root, ".tools/snippets-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [index, { code }] of snippets.entries()) writeFileSync(join(folder, `snippet-${index}.ts`), code);
  const config = {
    extends: "../../tsconfig.json",
    compilerOptions: { moduleDetection: "force", ...options },
    include: ["*.ts"],
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));

  const tsc = spawnSync(join(root, "node_modules/.bin/tsc"), ["--pretty", "false"], { cwd: folder, encoding: "utf8" });
  if (tsc.status === 0) return "";
  const report = `tsc failed: ${tsc.error ?? tsc.stderr}\n${tsc.stdout}`;
  return report.replace(/snippet-(\d+)\.ts/g, (_, index) => `${snippets[index].source} `);
}

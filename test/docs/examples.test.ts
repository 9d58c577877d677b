import { spawnSync } from "node:child_process";
import { globSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pages, read, root, tokensOf } from "./pages.ts";

function blocksOf(page: string) {
  return tokensOf(read(page))
    .filter((token) => token.type === "code" && /^(ts|typescript)\b/.test(token.lang ?? ""))
    .map((token, index) => ({ source: `${page}, block ${index + 1}`, code: token.text }));
}

function examplesOf(file: string) {
  // An example runs to the next tag or to the end of its comment.
  return [...read(file).matchAll(/@example\b(.*?)(?=\n\s*\* @\w|\*\/)/gs)].map(([, text], index) => ({
    source: `${file}, example ${index + 1}`,
    code: text.replace(/^[ \t]*\* ?/gm, "").replace(/^```.*$/gm, ""),
  }));
}

/** Checks each snippet as a module of its own, and gives the errors. */
function typeErrors(snippets: { source: string; code: string }[]) {
  // Inside the package, "tickguard" resolves through its exports to the built declarations.
  mkdirSync(join(root, ".tools"), { recursive: true });
  const folder = mkdtempSync(join(root, ".tools/snippets-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [index, { code }] of snippets.entries()) writeFileSync(join(folder, `snippet-${index}.ts`), code);
  const config = { extends: "../../tsconfig.json", compilerOptions: { moduleDetection: "force" }, include: ["*.ts"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));

  const tsc = spawnSync(join(root, "node_modules/.bin/tsc"), ["--pretty", "false"], { cwd: folder, encoding: "utf8" });
  if (tsc.status === 0) return "";
  const report = `tsc failed: ${tsc.error ?? tsc.stderr}\n${tsc.stdout}`;
  return report.replace(/snippet-(\d+)\.ts/g, (_, index) => `${snippets[index].source} `);
}

test("every TypeScript block in the docs and every @example type-checks against the public entries", () => {
  const examples = globSync("src/**/*.ts", { cwd: root }).flatMap(examplesOf);
  expect(examples).not.toEqual([]);
  expect(typeErrors([...pages.flatMap(blocksOf), ...examples])).toBe("");
});

test("a snippet with a misspelt option or a private import is noticed", () => {
  const misspelt = `import { createGuard, memoryStore } from "tickguard";
    createGuard({ store: memoryStore(), lockAtLestFor: 1 });`;
  const errors = typeErrors([
    { source: "misspelt", code: misspelt },
    { source: "private", code: 'export * from "tickguard/dist/lease/rules.js";' },
  ]);
  expect(errors).toMatch(/^misspelt .*lockAtLestFor/m);
  expect(errors).toMatch(/^private .*Cannot find module/m);
});

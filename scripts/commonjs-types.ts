import { globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { entries } from "./entries.ts";

const RELATIVE_IMPORT = /("\.\.?\/[^"]*)\.js"/g;

/** Both builds have the same types, so copying them saves a second run of the compiler. */
function copyDeclarations(): void {
  for (const file of globSync("dist/**/*.d.ts")) {
    const declarations = readFileSync(file, "utf8").replace(RELATIVE_IMPORT, '$1.cjs"');
    writeFileSync(file.replace(/\.d\.ts$/, ".d.cts"), declarations);
  }
}

/** TypeScript 5 ignores `exports` under `module: commonjs`. `typesVersions` in package.json sends it to these. */
function writeSubpathStubs(): void {
  for (const [name, source] of Object.entries(entries)) {
    const [, ...subpath] = name.split("/");
    if (subpath.length === 0) continue;
    const stub = `dist/node10/${subpath.join("/")}.d.cts`;
    const target = posix.relative(posix.dirname(stub), source.replace(/^src\/(.*)\.ts$/, "dist/$1.cjs"));
    mkdirSync(posix.dirname(stub), { recursive: true });
    writeFileSync(stub, `export * from "${target}";\n`);
  }
}

export function writeCommonJsTypes(): void {
  copyDeclarations();
  writeSubpathStubs();
}

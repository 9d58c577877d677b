import { defineConfig } from "tsdown";
import { entries } from "./scripts/entries.ts";

export default defineConfig({
  entry: [...Object.values(entries), "src/cli/bin.ts"],
  // One output file a source file, so that a user's bundler drops whatever is not imported.
  unbundle: true,
  root: "src",
  platform: "neutral",
  target: "es2022",
  dts: true,
  // An inlined constant leaves a bare import behind, which a user's bundler would warn about.
  plugins: [{ name: "drop-bare-imports", renderChunk: (code) => code.replace(/^import "\.[^"]*";\n/gm, "") }],
  inputOptions: { optimization: { inlineConst: { mode: "all" } } },
  deps: { neverBundle: [/^cloudflare:/, /^node:/] },
});

// Writes test/release/recorded from git history. The tests need no history, so they also run in a shallow clone.

import { createHash } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "./bundle.ts";
import { checkOutRelease, root } from "./checkout.ts";
import { recordExamples, recordExports } from "./surface.ts";

const pathOf = (file: string): string => join(root, "test/release/recorded", file);
const writeJson = (file: string, value: unknown): void =>
  writeFileSync(pathOf(file), `${JSON.stringify(value, undefined, 2)}\n`);

// The release's tokens come from a counter, so that recording again changes nothing.
let tokens = 0;
Object.assign(crypto, {
  getRandomValues: (bytes: Uint8Array) =>
    createHash("sha256").update(String(++tokens)).digest().subarray(0, bytes.length),
});

const checkout = checkOutRelease();
try {
  writeJson("exports.json", recordExports(checkout));
  writeJson("examples.json", recordExamples(checkout));
  await bundle(checkout, pathOf("code.mjs"));
  // It imports the bundle, which exists only now.
  const { recordRows } = await import("./rows.ts");
  writeJson("rows.json", await recordRows());
} finally {
  rmSync(checkout.folder, { recursive: true });
}

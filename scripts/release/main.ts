// Writes test/release/recorded from git history. The tests need no history, so they also run in a shallow clone.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "./bundle.ts";
import { checkOutRelease, root } from "./checkout.ts";

const pathOf = (file: string): string => join(root, "test/release/recorded", file);
const writeJson = (file: string, value: unknown): void =>
  writeFileSync(pathOf(file), `${JSON.stringify(value, undefined, 2)}\n`);

const checkout = checkOutRelease();
try {
  await bundle(checkout, pathOf("code.mjs"));
  // It imports the bundle, which exists only now.
  const { recordRows } = await import("./rows.ts");
  writeJson("rows.json", await recordRows());
} finally {
  rmSync(checkout.folder, { recursive: true });
}

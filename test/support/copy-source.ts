import { cp } from "node:fs/promises";
import { basename } from "node:path";

// Other test files make and delete files in these meanwhile, and a copy fails on one that vanishes.
const SCRATCH = [".wrangler", "node_modules", "cdk.out"];

/** Copies a file or a folder of the checkout, without what tools leave in it. */
export const copySource = (from: string, to: string) =>
  cp(from, to, { recursive: true, filter: (path) => !SCRATCH.includes(basename(path)) });

import { expect, test } from "vitest";
import { BUDGET_BYTES, measureBundles } from "../../scripts/bundle-size.ts";

test.each(await measureBundles())("$store with $trigger stays within its gzipped size", ({ gzippedBytes }) => {
  expect(gzippedBytes).toBeLessThanOrEqual(BUDGET_BYTES);
});

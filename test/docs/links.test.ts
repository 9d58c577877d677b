import { expect, test } from "vitest";
import { allBrokenLinks, brokenLinks } from "./broken-links.ts";
import { root } from "./pages.ts";

test("every relative link and anchor in the docs resolves", () => {
  expect(allBrokenLinks(root)).toEqual([]);
});

test("a link to a missing file or heading is noticed", () => {
  const markdown = "# The `run.fence`\n\n- [a](#the-runfence) [b](#gone) [c](../LICENSE) [d](gone.md) `[e](code.md)`";
  expect(brokenLinks(root, "docs/page.md", markdown)).toEqual(["#gone", "gone.md"]);
});

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";

test("the demo shows each scene on both platforms and ends with the right stock and charges", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [join(import.meta.dirname, "../../demo/main.ts")], {
    timeout: 110_000,
  });
  const [, ...scenes] = stripVTControlCharacters(stdout).split(/^\d\. .*$/m);
  const stories = [
    /deducted 3 times(.*deducts){3}/s,
    /deducted once.*deducts.*skips: duplicate/s,
    /deducted once.*starts.*skips: running.*deducts/s,
    /deducted once.*deducts.*skips: too-soon/s,
    /deducted once.*starts.*killed.*attempt 2.*deducts.*skips: duplicate/s,
    /deducted once.*goes down.*starts.*fails: 503.*is back.*starts, attempt 3.*deducts.*succeeds/s,
    /deducted once.*starts.*killed.*attempt 2.*deducts.*succeeds/s,
    /200 tenants, each charged once.*charges 75.*killed.*attempt 2.*repeats.*goes down.*fails: 80 of 200.*attempt 3.*charges 80.*succeeds/s,
  ];
  expect(scenes.map((scene) => scene.split("Lambda handler"))).toEqual(
    stories.map((story) => [expect.stringMatching(story), expect.stringMatching(story)]),
  );
}, 120_000);

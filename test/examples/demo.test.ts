import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { beforeAll, expect, test } from "vitest";

let week: string;
let scenes: string[];

beforeAll(async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [join(import.meta.dirname, "../../demo/main.ts")], {
    timeout: 290_000,
  });
  [week, ...scenes] = stripVTControlCharacters(stdout).split(/^\d\. .*$/m);
}, 300_000);

test("the demo opens with a simulated week of a failure, an outage and two deploys, and invoices each day once", () => {
  expect(week).toMatch(/simulated.*503.*attempt 3.*outage.*moves the job to 03:00.*moves the job to 01:00/s);
  const days = week.match(/^ +\w{3} +\d+ invoice runs?.*$/gm).map((line) => line.trim().replace(/ +/g, " "));
  expect(days).toEqual([
    "Mon 1 invoice run 02:00 succeeded",
    "Tue 1 invoice run 02:00 succeeded at attempt 3",
    "Wed 1 invoice run 02:00 succeeded",
    "Thu 1 invoice run 02:00 succeeded",
    "Fri 1 invoice run 02:00 succeeded, 03:00 skipped (moved)",
    "Sat 1 invoice run 03:00 succeeded",
    "Sun 1 invoice run 01:00 succeeded",
  ]);
});

test("the demo gives a thousand customers their own schedules, edits and cancels some, and sends each mail once", () => {
  expect(week).toMatch(
    /1,000 customers.*90 move both, and 70 cancel both.*report +958 +958 +0 +0.*remind +930 +930 +0 +0/s,
  );
});

test("the demo shows each scene on both platforms and ends with the right stock and charges", () => {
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
});

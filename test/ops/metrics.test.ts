import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { nightShift } from "../../harness/night-shift.ts";
import { findProgram } from "../../harness/servers/programs.ts";
import { failing, SECOND } from "../support/world.ts";
import { operated } from "./operator.ts";
import { site } from "./site.ts";

const promtool = await findProgram({ command: "promtool", apt: "prometheus" });
const RULES = join(import.meta.dirname, "../../monitoring/alerts.yml");

const scrape = async (options) => (await site(options).get("/metrics")).text();

test("the tenants of a job share its series, and no key appears, not even of a row that cannot be read", async () => {
  const w = operated();
  await w.attempt({ key: "tenant-a" }, 2 * SECOND);
  await w.attempt({ key: "tenant-b" }, 5 * SECOND);
  await w.attempt({ key: "tenant-c" }, failing);
  await w.rows.swap("default/job/job/tenant-d", undefined, { rev: "1", state: "?" });
  const text = await scrape({ store: w.link.store });
  const labels = 'job_namespace="default",job_name="job"';
  expect(text).not.toMatch(/tenant-/);
  expect(text.split("\n")).toEqual(
    expect.arrayContaining([
      `tickguard_jobs{${labels},health="ok"} 2`,
      `tickguard_jobs{${labels},health="failing"} 1`,
      `tickguard_jobs{${labels},health="unknown"} 1`,
      `tickguard_jobs{${labels},health="stuck"} 0`,
      `tickguard_job_last_success_timestamp_seconds{${labels}} ${NOON / SECOND + 2}`,
      `tickguard_job_last_duration_seconds{${labels}} 5`,
    ]),
  );
});

test("the alert rules use only metrics that the handler gives", async () => {
  const text = await scrape({ store: await nightShift(), namespace: "prod" });
  const used = readFileSync(RULES, "utf8").match(/tickguard_\w+/g);
  expect(used.filter((metric) => !text.includes(`\n${metric}{`))).toEqual([]);
});

describe.skipIf(!promtool)("promtool", () => {
  function complaints(args: string[], input = "") {
    const { status, stdout, stderr } = spawnSync(promtool, args, { input, encoding: "utf8" });
    return status === 0 ? "" : `${status}: ${stdout}${stderr}`;
  }

  test("it accepts the metrics, also with quotes and backslashes in a name", async () => {
    const w = operated();
    await w.deliver(0, { name: 'a"} 1 \\ é', schedule: "@daily" });
    const text = await scrape({ store: w.link.store });
    expect(text).toContain('job_name="a\\"} 1 \\\\ é"');
    expect(complaints(["check", "metrics"], text)).toBe("");
    expect(complaints(["check", "metrics"], text.replaceAll('\\"', '"'))).not.toBe("");
  });

  test("it accepts the alert rules, and each fires when it should and no sooner", () => {
    expect(complaints(["check", "rules", RULES])).toBe("");
    expect(complaints(["test", "rules", join(import.meta.dirname, "alerts.test.yml")])).toBe("");
  });
});

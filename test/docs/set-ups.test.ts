import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { memoryStore } from "tickguard";
import { guardLambda } from "tickguard/lambda";
import { lambdaContext } from "tickguard/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { quietEnv } from "../../harness/quiet-env.ts";
import { findProgram } from "../../harness/servers/programs.ts";
import { writePageFiles } from "./page-files.ts";

const { folder } = writePageFiles("docs/production/deploy-aws.md");
const nodeGuide = writePageFiles("docs/guides/node.md");
const template = readFileSync(join(folder, "template.yaml"), "utf8");
const cfnLint = await findProgram({ command: "cfn-lint", conda: "cfn-lint" });

/** conda-forge's launcher names a module that the package lacks, so there its Python calls the entry point. */
function lintCommand() {
  const bin = dirname(cfnLint);
  const isFromConda = existsSync(join(bin, "../conda-meta"));
  return isFromConda ? [join(bin, "python"), "-c", "from cfnlint.runner import main; main()"] : [cfnLint];
}

test.skipIf(!cfnLint)("cfn-lint passes the SAM template, and faults a copy that names no table", () => {
  writeFileSync(join(folder, "broken.yaml"), template.replace("!Ref Leases", "!Ref Missing"));
  const [command, ...args] = [...lintCommand(), "--format", "json", "--template", "template.yaml", "broken.yaml"];
  const { stdout } = spawnSync(command, args, {
    cwd: folder,
    env: { ...quietEnv, HOME: folder },
    encoding: "utf8",
  });
  expect([...new Set(JSON.parse(stdout).map(({ Filename }) => Filename))]).toEqual(["broken.yaml"]);
});

test("the SAM template's payload gives the handler its tick", async () => {
  const time = "2026-01-05T03:00:00Z";
  const payload = /Input: '(.*)'/.exec(template)[1].replace("<aws.scheduler.scheduled-time>", time);
  const handler = guardLambda({ name: "billing", store: memoryStore(), log: false }, (_, __, run) => run.tick);
  expect(await handler(JSON.parse(payload), lambdaContext())).toEqual(new Date(time));
});

test("two replicas under node-cron run each tick once", async () => {
  vi.useFakeTimers({ now: Date.parse("2026-01-05T01:59:00.300Z"), toFake: ["Date", "setTimeout", "clearTimeout"] });
  onTestFinished(vi.useRealTimers);
  onTestFinished(vi.unstubAllGlobals);
  const [ticks, outcomes] = [[], []];
  vi.stubGlobal("store", memoryStore());
  vi.stubGlobal("sendReport", async (run) => ticks.push(run.tick.toISOString()));
  for (const replica of [1, 2]) {
    const { task } = await import(`${join(nodeGuide.folder, "report.ts")}?replica=${replica}`);
    task.on("execution:finished", ({ execution }) => outcomes.push(execution.result.status));
    onTestFinished(() => task.destroy());
  }

  await vi.advanceTimersByTimeAsync(25 * 3_600_000);
  expect(ticks).toEqual(["2026-01-05T02:00:00.000Z", "2026-01-06T02:00:00.000Z"]);
  expect(outcomes.toSorted()).toEqual(["ran", "ran", "skipped", "skipped"]);
});

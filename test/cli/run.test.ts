import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { adminHandler } from "tickguard/admin";
import { redisStore } from "tickguard/redis";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import { tickOfRun } from "../../src/cli/run/tick.ts";
import { root } from "../docs/pages.ts";
import { onCall, TOKEN, terminal, wordsOf } from "./terminal.ts";

const folder = mkdtempSync(join(tmpdir(), "tickguard-run-"));
afterAll(() => rmSync(folder, { recursive: true }));

const HOUR = 3_600_000;
const YEARLY = "--schedule @yearly";
const THIS_YEAR = `${new Date().getUTCFullYear()}-01-01T00:00:00.000Z`;
const SOON = { timeout: 30_000 };
// A shell and its child, which both ignore SIGTERM. It prints their ids.
const STUBBORN = ["sh", "-c", "trap '' TERM; sleep 100 & echo $$ $!; wait"];

/** An orphan that nobody has reaped yet has ended too. */
function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z");
  } catch {
    return false;
  }
}

describe.skipIf(!(await findRedis()))("on Redis", () => {
  const env = { PATH: process.env.PATH, TICKGUARD_STORE: "" };
  const cli = (line) => terminal(env)(line);
  const results = async (name) => (await cli(`history ${name} --json`)).json.runs.map(({ result }) => result);

  beforeAll(async () => {
    const { url, stop } = await startRedis();
    env.TICKGUARD_STORE = url;
    return stop;
  });

  /** The built CLI, in a process of its own. */
  function start(line: string, command: string[]) {
    const args = [join(root, "dist/cli/bin.js"), "run", ...wordsOf(line), "--timeout", "30s", "--", ...command];
    const child = spawn(process.execPath, args, { env, cwd: folder });
    onTestFinished(() => void child.kill("SIGKILL"));
    const text = { out: "", err: "" };
    child.stdout.on("data", (chunk) => (text.out += chunk));
    child.stderr.on("data", (chunk) => (text.err += chunk));
    const printed = once(child.stdout, "data");
    return {
      child,
      pids: () => printed.then(([chunk]) => String(chunk).trim().split(" ").map(Number)),
      ended: once(child, "close").then(([code]) => ({ code, ...text })),
    };
  }

  test("of three hosts one runs the tick, with its identity in the environment, and the others say why not", async () => {
    const command = ["sh", "-c", "echo $TICKGUARD_TICK $TICKGUARD_ATTEMPT $TICKGUARD_IDEMPOTENCY_KEY $TICKGUARD_FENCE"];
    const ends = await Promise.all([1, 2, 3].map(() => start(`backup ${YEARLY}`, command).ended));
    const { fence } = (await cli("status backup --json")).json.jobs[0];
    const skip = { code: 0, out: "", err: expect.stringMatching(/^tickguard: Skipped "backup": .*\n$/) };
    expect(ends.toSorted((a, b) => b.out.length - a.out.length)).toEqual([
      { code: 0, out: `${THIS_YEAR} 1 default/job/backup@${THIS_YEAR} ${fence}\n`, err: "" },
      skip,
      skip,
    ]);
  });

  test("the arguments and standard input reach the command as they are", async () => {
    const args = ["a b", "$HOME", "; echo no", "*", "--", "--JSON", "-v", "postgres://app:pw@db/shop", ""];
    const { child, ended } = start("words", ["sh", "-c", 'printf "%s\\n" "$@"; cat', "sh", ...args]);
    child.stdin.end("input");
    expect(await ended).toEqual({ code: 0, out: `${args.join("\n")}\ninput`, err: "" });
  });

  test("twenty runs later, the CLI and the page still show why a tick failed, without its secrets", async () => {
    const tickAt = (hour) => new Date(Date.now() - (Date.now() % HOUR) - (30 - hour) * HOUR).toISOString();
    const ticks = Array.from({ length: 21 }, (_, hour) => tickAt(hour));
    const said = "copying to postgres://app:hunter2@db/shop\nNo space left on device\n";
    const script = 'seq 20000 >&2; printf "$0" > /dev/stderr; exit 2';
    const { code, err } = await start(`night --tick ${ticks[0]}`, ["sh", "-c", script, said]).ended;
    expect([code, err.split("\n").length]).toEqual([2, 20_004]);
    expect(err.endsWith(`20000\n${said}tickguard: "sh" exited with 2.\n`)).toBe(true);
    for (const tick of ticks.slice(1)) await cli(`run night --tick ${tick} -- true`);

    const client = new Redis(env.TICKGUARD_STORE);
    onTestFinished(() => client.disconnect());
    const page = await adminHandler({ store: redisStore(client), token: TOKEN })(
      new Request("http://localhost/admin/?name=night", { headers: { authorization: `Bearer ${TOKEN}` } }),
    );
    for (const shown of [(await cli("ticks night")).out, await page.text()]) {
      expect(shown).toMatch(/exited with 2: .*db\/shop \| No space left on device/);
      expect(shown).not.toContain("hunter2");
    }
  });

  test("with --private-stderr none of it is stored", async () => {
    const { err } = await start(`private ${YEARLY} --private-stderr --history off`, [
      "sh",
      "-c",
      "echo why >&2; exit 1",
    ]).ended;
    expect(err).toMatch(/^why\n/);
    expect((await cli("ticks private --json")).json.ticks[0].error.message).toBe('"sh" exited with 1.');
  });

  test("with --json, standard output is one object", async () => {
    const { out, err } = await start("json --json", ["echo", "hi"]).ended;
    expect([JSON.parse(out).status, err]).toEqual(["ran", "hi\n"]);
  });

  test("a reader of standard error that stalls stops no heartbeat, and one that leaves fails no run", async () => {
    const { child, ended } = start("stalls --heartbeat 1s", ["sh", "-c", "seq 500000 >&2"]);
    child.stderr.pause();
    const expiry = async () => (await cli("status stalls --json")).json.jobs[0].lease.expiresAt;
    const first = await vi.waitFor(expiry, SOON);
    await vi.waitFor(async () => expect(await expiry()).not.toBe(first), SOON);
    child.stderr.destroy();
    expect((await ended).code).toBe(0);
  });

  test("a failure passes its exit code on, and a later skip of that tick fails too", async () => {
    const line = `run fails ${YEARLY} --max-attempts 2 -- sh -c 'exit 42'`;
    expect([(await cli(line)).code, (await cli(line)).code]).toEqual([42, 42]);
    expect(await cli(line)).toMatchObject({
      code: 1,
      err: expect.stringMatching(/maxAttempts.*not known to have succeeded/s),
    });
  });

  test.each([
    ["no-such-program", 127, '"no-such-program" does not exist'],
    ["'echo hello'", 127, "sh -c"],
    [folder, 126, "cannot be started"],
  ])("the command %s exits with %i, and the tick is left to do", async (command, code, words) => {
    const name = `missing${words.length}`;
    expect(await cli(`run ${name} ${YEARLY} -- ${command}`)).toMatchObject({
      code,
      err: expect.stringContaining(words),
    });
    expect(await cli(`run ${name} ${YEARLY} -- true`)).toMatchObject({ code: 0, out: "", err: "" });
    expect(await results(name)).toEqual(["succeeded", "failed"]);
  });

  test.each([
    ["SIGTERM", "echo $$; exec sleep 100", 143],
    ["SIGHUP", "trap 'exit 9' HUP; echo $$; while :; do sleep 0.1; done", 9],
  ])("%s is passed on, and the run is recorded", async (signal, script, code) => {
    const { child, pids, ended } = start(signal, ["sh", "-c", script]);
    await pids();
    child.kill(signal);
    expect([(await ended).code, await results(signal)]).toEqual([code, ["failed"]]);
  });

  test("when the lease is lost, the whole group is killed though it ignores SIGTERM", async () => {
    const { pids, ended } = start("lost --heartbeat 1s", STUBBORN);
    const group = await pids();
    const { fence } = (await cli("status lost --json")).json.jobs[0];
    await cli(`release lost --fence ${fence}`);
    expect(await ended).toMatchObject({ code: 1, err: expect.stringContaining("its lease was lost") });
    await vi.waitFor(() => expect(group.filter(isAlive)).toEqual([]), SOON);
  });

  test("a command that is stopped for its time has failed, though it exits with 0", async () => {
    const result = await cli(
      `run slow --lock-at-most-for 1s -- sh -c 'trap "exit 0" TERM; while :; do sleep 0.05 & wait; done'`,
    );
    expect([result.code, await results("slow")]).toEqual([1, ["failed"]]);
  });

  test("when tickguard itself is killed, so is the group", async () => {
    const { child, pids } = start("killed --heartbeat 1s", STUBBORN);
    const group = await pids();
    const expiry = async () => (await cli("status killed --json")).json.jobs[0].lease.expiresAt;
    const first = await expiry();
    await vi.waitFor(async () => expect(await expiry()).not.toBe(first), SOON);
    expect(group.filter(isAlive)).toHaveLength(2);
    child.kill("SIGKILL");
    await vi.waitFor(() => expect(group.filter(isAlive)).toEqual([]), SOON);
  });

  test("what the command leaves in the background ends with it", async () => {
    const { pids, ended } = start("leaves --heartbeat 3s", ["sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!"]);
    expect((await ended).code).toBe(0);
    await vi.waitFor(async () => expect((await pids()).filter(isAlive)).toEqual([]), SOON);
  });

  test.each([
    ["run bad", "after --"],
    ["run bad --", "after --"],
    ["run bad -- ''", "after --"],
    ["run bad tar -v", "after --"],
    ["run bad df -h", "after --"],
    ["run -- true", "needs a name"],
    ["run bad --schedule '0 25 * * *' -- true", "hour field of --schedule"],
    ["run bad --schedule 0 2 * * * -- true", "Put quotes"],
    ["run bad --schedule 'rate(5 minutes)' -- true", "give --tick"],
    ["run bad --schedule @daily --time-zone Mars -- true", "--time-zone must"],
    ["run bad --time-zone UTC -- true", "goes with --schedule"],
    ["run bad --history long -- true", "--history must"],
    ["run bad --heartbeat soon -- true", "--heartbeat must"],
  ])("%s is refused with %j, and nothing is written", async (line, words) => {
    expect(await cli(line)).toMatchObject({ code: 2, err: expect.stringContaining(words) });
    expect((await cli("history bad")).code).toBe(1);
  });
});

test("an admin handler is refused as the store", async () => {
  const { cli } = await onCall();
  expect(await cli("run backup -- true")).toMatchObject({ code: 2, err: expect.stringContaining("needs --store") });
});

describe("the zone of --schedule", () => {
  const schedule = "0 9 * * *";
  function hostIn(zone) {
    vi.stubEnv("TZ", zone);
    onTestFinished(vi.unstubAllEnvs);
  }

  test("is the host's, so no day is lost when its clocks go forward", () => {
    hostIn("Europe/London");
    for (const tick of ["2026-03-28T09:00Z", "2026-03-29T08:00Z"].map(Date.parse)) {
      expect(tickOfRun({ schedule }, tick + 1000)).toEqual({
        schedule: { cron: schedule, timeZone: "Europe/London" },
        tick,
      });
    }
  });

  test.each([
    { schedule, "time-zone": "UTC" },
    { schedule: `CRON_TZ=UTC ${schedule}` },
    { schedule: "cron(0 9 * * ? *)" },
    { schedule: "@every 1h30m" },
  ])("is not the host's for %o", (flags) => {
    hostIn("Asia/Tokyo");
    expect(tickOfRun(flags, Date.parse("2026-07-01T09:00:01Z")).tick).toBe(Date.parse("2026-07-01T09:00Z"));
  });

  test("is left out on a host in UTC", () => {
    hostIn("Etc/UTC");
    expect(tickOfRun({ schedule }, Date.parse("2026-07-01T09:00Z")).schedule).toEqual({ cron: schedule });
  });
});

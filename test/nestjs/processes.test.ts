import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import { root } from "../docs/pages.ts";
import { compilerOptions } from "./template.ts";

const until = (condition) => vi.waitUntil(condition, { timeout: 25_000 });

async function buildApp() {
  const app = await mkdtemp(join(tmpdir(), "tickguard-nest-"));
  onTestFinished(() => rm(app, { recursive: true }));
  await cp(join(import.meta.dirname, "app"), app, { recursive: true });
  await writeFile(join(app, "package.json"), "{}");
  await writeFile(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await mkdir(join(app, "node_modules"));
  await symlink(root, join(app, "node_modules/tickguard"));
  for (const name of ["@nestjs", "@types", "ioredis"]) {
    await symlink(join(root, "node_modules", name), join(app, "node_modules", name));
  }
  await promisify(execFile)(join(root, "node_modules/.bin/tsc"), { cwd: app }).catch(({ stdout }) =>
    expect.fail(stdout),
  );
  return join(app, "dist/main.js");
}

test.skipIf(!(await findRedis()))(
  "three Nest processes charge each tick once and in order, though one is stopped in a run and one is killed",
  async () => {
    const { url, stop } = await startRedis();
    onTestFinished(stop);
    const main = await buildApp();
    const [started, victims, signals] = [[], [], []];
    let [ready, log] = [0, ""];

    for (const _ of [1, 2, 3]) {
      const child = fork(main, [url], { execArgv: [], silent: true });
      onTestFinished(() => void child.kill("SIGKILL"));
      child.stdout.on("data", (chunk) => (log += chunk));
      child.on("message", (message) => {
        if (message === "ready") return ready++;
        if (message !== "stopping") started.push(message.tick);
        const signal = message.tick && signals.shift();
        if (!signal) return child.send("finish", () => {});
        victims.push({ tick: message.tick, exit: once(child, "exit") });
        return child.kill(signal);
      });
    }

    await until(() => ready === 3 && started.length > 0);
    for (const [index, signal] of ["SIGTERM", "SIGKILL"].entries()) {
      signals.push(signal);
      await until(() => victims[index]);
      expect(await victims[index].exit).toEqual([null, signal]);
    }
    const [stopped, killed] = victims.map(({ tick }) => tick);
    await until(() => started.at(-1) > killed);

    const redis = new Redis(url);
    onTestFinished(() => redis.disconnect());
    const charged = (await redis.lrange("charged", 0, -1)).map(Number);
    expect(charged).toEqual(charged.map((_, index) => started[0] + index * 1000));
    expect(charged).toEqual(expect.arrayContaining([stopped, killed]));
    // The stopped replica finished its run before its client closed. Another took the killed one's.
    expect([stopped, killed].map((tick) => started.filter((each) => each === tick).length)).toEqual([1, 2]);
    expect(log).toMatch(/\[Tickguard\].*Billing\.charge ran/);
  },
);

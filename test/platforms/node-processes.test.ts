import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findRedis } from "../../harness/servers/redis.ts";
import { startUpstash } from "../../harness/servers/upstash-bridge.ts";

const until = (condition) => vi.waitUntil(condition, { timeout: 25_000 });

test.skipIf(!(await findRedis()))(
  "three processes on one Redis run each tick of a one-second schedule once, and go on when one is killed in a run",
  async () => {
    const { url, token, stop } = await startUpstash();
    onTestFinished(stop);
    const [ran, asked, heard] = [[], [], new Set()];
    let killsNext = false;
    let victim: unknown;
    const replicas = [1, 2, 3].map(() => {
      const child = fork(join(import.meta.dirname, "fixtures/replica.ts"), [url, token], { execArgv: [] });
      onTestFinished(() => void child.kill("SIGKILL"));
      return child.on("message", (message) => {
        heard.add(child);
        if (message.askedAt) return asked.push({ child, at: message.askedAt });
        ran.push(message.ran);
        if (!killsNext || victim) return child.send("finish", () => {});
        victim = child;
        return child.kill("SIGKILL");
      });
    });

    await until(() => heard.size === 3 && ran.length >= 3);
    killsNext = true;
    await until(() => victim);
    const runsAtKill = ran.length;
    await until(() => ran.length >= runsAtKill + 2);
    // Replicas have met at the same ticks, so it is the store that keeps them apart.
    const askersAt = (tick) => new Set(asked.filter(({ at }) => at === tick).map(({ child }) => child)).size;
    await until(() => ran.filter((tick) => askersAt(tick) > 1).length > 1);

    const survivors = replicas.filter((child) => child !== victim);
    const exits = survivors.map((child) => once(child, "exit"));
    for (const child of survivors) child.disconnect();
    expect(await Promise.all(exits)).toEqual([
      [0, null],
      [0, null],
    ]);

    expect(ran).toEqual([...new Set(ran)].sort());
    expect(ran.filter((tick) => tick % 1000)).toEqual([]);
  },
);

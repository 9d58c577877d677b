import { execFileSync } from "node:child_process";
import { LockFactory } from "@verrou/core";
import { memoryStore as verrouMemoryStore } from "@verrou/core/drivers/memory";
import { createGuard, memoryStore } from "../../dist/index.js";
import {
  block,
  cpuMs,
  expectReport,
  FIRST_TICK,
  FULL_HISTORY_RUNS,
  interleave,
  median,
  noWork,
  repeat,
  ticker,
} from "../measure.ts";
import { table } from "../report.ts";

const BATCH = 1000;
const NEW_PROCESSES = 9;
const WAIT_MS = 5;

const FIRST_RUN = `
  import { createGuard, memoryStore } from ${JSON.stringify(import.meta.resolve("../../dist/index.js"))};
  // Node loads these on first use, which is not the library's work.
  void [crypto.getRandomValues(new Uint8Array(1)), performance.now(), new AbortController().signal, btoa("")];
  const before = process.cpuUsage();
  await createGuard({ store: memoryStore() }).run({ name: "job", tick: ${FIRST_TICK}, lockAtMostFor: "10m" }, () => {});
  const { user, system } = process.cpuUsage(before);
  console.log((user + system) / 1000);`;

const firstRunMs = (): number =>
  Number.parseFloat(execFileSync(process.execPath, ["--input-type=module", "-e", FIRST_RUN], { encoding: "utf8" }));

/** The time outside the waits, for a run whose process sleeps during each swap, as it would for a network. */
async function betweenWaitsMs(): Promise<number> {
  const rows = memoryStore();
  let waitedMs = 0;
  function swap(...call: Parameters<typeof rows.swap>) {
    const from = performance.now();
    block(WAIT_MS);
    waitedMs += performance.now() - from;
    return rows.swap(...call);
  }
  const guard = createGuard({ store: { ...rows, swap }, lockAtMostFor: "10m" });
  const nextTick = ticker();
  const run = () => guard.run({ name: "job", tick: nextTick() }, noWork);
  const clock = (): number => performance.now() - waitedMs;
  const [samples = []] = await interleave([run], { rounds: 100, warmUp: FULL_HISTORY_RUNS, clock });
  return median(samples);
}

export async function cpu(): Promise<string> {
  const guard = createGuard({ store: memoryStore() });
  const call = async (name: string, tick: number) =>
    (await guard.run({ name, tick, lockAtMostFor: "10m" }, noWork)).status;
  const nextTick = ticker();
  // Both rows get a full history.
  await repeat(10, () => call("done", nextTick()));
  const doneTick = nextTick();
  await call("done", doneTick);
  const locks = new LockFactory(verrouMemoryStore().factory());

  const batches = await interleave(
    [
      () => repeat(BATCH, () => expectReport("ran", call("job", nextTick()))),
      () => repeat(BATCH, () => expectReport("skipped", call("done", doneTick))),
      () => repeat(BATCH, () => locks.createLock("job", "10m").runImmediately(noWork)),
    ],
    { rounds: 21, warmUp: 3, clock: cpuMs },
  );
  const [run = NaN, skip = NaN, lock = NaN] = batches.map((samples) => median(samples) / BATCH);
  const firstRun = median(Array.from({ length: NEW_PROCESSES }, firstRunMs));
  return table(
    ["A run", `With a wait of ${WAIT_MS} ms at each write`, "A skip", "A process's first run", "Verrou's lock"],
    [[run.toFixed(3), (await betweenWaitsMs()).toFixed(2), skip.toFixed(3), firstRun.toFixed(1), lock.toFixed(3)]],
  );
}

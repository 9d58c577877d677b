import { setImmediate } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import { startTcpProxy, type TcpProxy } from "../harness/proxies/tcp-proxy.ts";

export const FIRST_TICK = Date.parse("2025-01-01T00:00:00Z");

/** Gives a later tick each time. They stay in the past for some tens of millions of calls. */
export function ticker(): () => number {
  let tick = FIRST_TICK;
  return () => (tick += 1000);
}

/** Enough for a full history, open connections and cached scripts. */
export const FULL_HISTORY_RUNS = 12;

export const noWork = async (): Promise<void> => {};

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? NaN;
}

export const median = (values: number[]): number => quantile(values, 0.5);

export async function repeat(times: number, work: (at: number) => unknown): Promise<void> {
  for (let at = 0; at < times; at++) await work(at);
}

export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** What is live, once everything that is due has run. */
export async function heapBytes(): Promise<number> {
  if (!globalThis.gc) throw new Error("Run node with --expose-gc, as npm run bench does.");
  await setImmediate();
  globalThis.gc();
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

/** Takes one sample of each in every round, in a new order, so that the machine's moods fall on all alike. */
export async function interleave(
  works: (() => Promise<unknown>)[],
  { rounds, warmUp, clock = () => performance.now() }: { rounds: number; warmUp: number; clock?: () => number },
): Promise<number[][]> {
  const all = works.map((work) => ({ work, samples: [] as number[] }));
  for (let round = -warmUp; round < rounds; round++) {
    const order = all.map((each) => ({ ...each, place: Math.random() })).sort((a, b) => a.place - b.place);
    for (const { work, samples } of order) {
      const startedAt = clock();
      await work();
      if (round >= 0) samples.push(clock() - startedAt);
    }
  }
  return all.map(({ samples }) => samples);
}

const neverSet = new Int32Array(new SharedArrayBuffer(4));

/** It blocks, since a timer fires on whole milliseconds and would blur what is measured. */
export const block = (ms: number): void => void Atomics.wait(neverSet, 0, 0, ms);

/** For one request at a time. */
export function startDelayingProxy(port: number, distance: { addedMs: number }): Promise<TcpProxy> {
  return startTcpProxy(port, () => {
    block(distance.addedMs);
    return undefined;
  });
}

/** A figure for a call that did something else would be worthless. */
export async function expectReport(wanted: string, report: Promise<string>): Promise<void> {
  const got = await report;
  if (got !== wanted) throw new Error(`A call that should have been "${wanted}" was "${got}".`);
}

/** Gives the function that ends the watch, and tells the most that the heap held, garbage included. */
export function watchHeap(): () => number {
  let most = 0;
  const look = (): number => {
    most = Math.max(most, getHeapStatistics().used_heap_size);
    return most;
  };
  const timer = setInterval(look, 5);
  return () => {
    clearInterval(timer);
    return look();
  };
}

import { StoreError } from "../../../src/index.ts";
import type { BurstHistory, KeyCall } from "../bursts/play.ts";

const isRecorded = ({ settled }: KeyCall): boolean =>
  settled?.outcome?.status === "ran" && settled.outcome.lease === "released";

/** On a healthy store, neither a queue of our own calls nor a blocked event loop costs a tick. */
export function* loadIsNoOutage({ plan, calls }: BurstHistory): Iterable<string> {
  if (plan.weather !== "calm") return;
  const done = new Set(calls.filter(isRecorded).map(({ key }) => key));
  for (const { name, key, settled } of calls) {
    if (settled?.error) yield `${name} failed on a healthy store: ${settled.error}`;
    else if (!done.has(key)) yield `The tick of ${key} has no recorded success, on a healthy store.`;
  }
}

/** Every caller gets an answer. Queued or not, it waits no longer than `storeTimeout` for a store that is silent. */
export function* outageIsQuick({ plan, calls }: BurstHistory): Iterable<string> {
  for (const { name, process, traffic, calledAt, endedAt = calledAt, settled } of calls) {
    if (!settled) {
      if (!process.diedAt) yield `${name} never returned.`;
      continue;
    }
    if (settled.error && !(settled.error instanceof StoreError)) yield `${name} got ${settled.error}.`;
    if (plan.weather !== "down" || process.freeze) continue;
    const answers = [...traffic.replies, ...traffic.refusals].filter((at) => at <= settled.at);
    const silentMs = settled.at - Math.max(endedAt, ...answers);
    if (silentMs > plan.options.storeTimeout) yield `${name} waited ${silentMs} ms for a store that was down.`;
  }
}

/** No lease runs out in these histories, so a job that started must be the only one for its key. */
export function* eachKeyOnce({ calls }: BurstHistory): Iterable<string> {
  const first = new Map<string, KeyCall>();
  for (const call of calls.filter(({ startedAt }) => startedAt !== undefined)) {
    const other = first.get(call.key);
    if (other) yield `${call.name} and ${other.name} both ran the tick of ${call.key}.`;
    first.set(call.key, other ?? call);
  }
}

import { hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { type FakeTime, fakeTime as fakeTimeOn } from "../src/testing/fake-time.ts";

export type { FakeHost, FakeTime } from "../src/testing/fake-time.ts";

/** Where fake time starts. */
export const NOON = Date.parse("2026-01-05T12:00:00Z");

let ids = 0;

/** Ids decide how keys are shuffled and how long waiters pause, so they are the same in each run of a test file. */
const randomId = (): string => hash("sha256", String(ids++), "base64").slice(0, 12);

export function fakeTime(start = NOON): FakeTime {
  // Faster than the timer that the published kit must use to run on every runtime.
  const time = fakeTimeOn(start, setImmediate);
  return { ...time, host: (options) => ({ ...time.host(options), randomId }) };
}

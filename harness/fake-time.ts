import { setImmediate } from "node:timers/promises";
import { type FakeTime, fakeTime as fakeTimeOn } from "../src/testing/fake-time.ts";

export type { FakeHost, FakeTime } from "../src/testing/fake-time.ts";

/** Where fake time starts. */
export const NOON = Date.parse("2026-01-05T12:00:00Z");

// Faster than the timer that the published kit must use to run on every runtime.
export const fakeTime = (start = NOON): FakeTime => fakeTimeOn(start, setImmediate);

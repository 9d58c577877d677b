import type { Fault } from "../src/testing/fake-store.ts";

export * from "../src/testing/fake-store.ts";

export const OUTAGE: Fault = { error: new Error("connect ECONNREFUSED") };

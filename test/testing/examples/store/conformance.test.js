import { describe, test } from "node:test";
import { memoryStore } from "tickguard";
import { storeConformance } from "tickguard/testing";

const store = memoryStore();

describe("my store", { concurrency: true }, () => {
  for (const { name, run } of storeConformance) test(name, () => run(() => store));
});

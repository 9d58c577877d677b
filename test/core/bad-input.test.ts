import { ConfigError, createGuard, memoryStore } from "tickguard";
import { describe, expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { NOON } from "../../harness/fake-time.ts";
import { DAY, failing, MINUTE, world } from "../support/world.ts";

async function refusal(options) {
  const { store, calls } = world().process();
  const error = await createGuard({ store })
    .run({ name: "job", ...options }, failing)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.code).toBe("TICKGUARD_CONFIG");
  expect(calls).toEqual([]);
  return error.message;
}

describe("durations", () => {
  test.each([
    [30_000, 30_000],
    ["30000", 30_000],
    [" 30000\n", 30_000],
    ["250ms", 250],
    ["30s", 30_000],
    [" 30 S ", 30_000],
    ["30\u00a0sec", 30_000],
    ["5 minutes", 300_000],
    ["5 MIN", 300_000],
    ["1h30m", 5_400_000],
    ["1h 30m", 5_400_000],
    ["1 hour and 30 minutes", 5_400_000],
    ["1.5h", 5_400_000],
    [".5s", 500],
    ["1.1s", 1100],
    ["2 days", 2 * DAY],
    ["1w", 7 * DAY],
    ["PT30S", 30_000],
    [" pt1h30m ", 5_400_000],
    ["PT0.5S", 500],
    ["P1DT1M", DAY + MINUTE],
  ])("%j is %i ms", async (lockAtLeastFor, ms) => {
    const { start, attempt } = world();
    await attempt({ lockAtLeastFor });
    expect((await start().finish()).until).toEqual(new Date(NOON + ms));
  });

  test.each([
    "P1M",
    "P1Y",
    "1 month",
    "",
    " ",
    "P",
    "PT",
    "s",
    -1,
    "-5s",
    "-5",
    Number.NaN,
    Number.POSITIVE_INFINITY,
    "1.5",
    "1,5h",
    "1h30",
    "1e3",
    "00:30",
    "5 parsecs",
    "99999d",
    null,
    true,
    {},
  ])("%o is refused, with the option and a right value", async (lockAtLeastFor) => {
    expect(await refusal({ lockAtLeastFor })).toMatch(/lockAtLeastFor.*"30s"/);
  });

  test("a megabyte of text is refused, and not repeated", async () => {
    expect((await refusal({ lockAtMostFor: "1s".repeat(500_000) })).length).toBeLessThan(400);
  });
});

describe("ticks", () => {
  test.each([
    NOON,
    new Date(NOON),
    String(NOON),
    "2026-01-05T12:00:00Z",
    " 2026-01-05t12:00:00.000z ",
    "2026-01-05T12:00Z",
    "2026-01-05 12:00:00 UTC",
    "2026-01-05T21:00:00+09:00",
    "2026-01-05T06:30:00-0530",
    "2026-01-05 13:00:00+01",
    "2026-01-05T12:00:00.000000Z",
    "Mon, 05 Jan 2026 12:00:00 GMT",
    "Mon Jan 05 2026 13:00:00 GMT+0100 (Central European Standard Time)",
  ])("%o is the same tick as any other spelling", async (tick) => {
    const { attempt } = world();
    await attempt({ tick: NOON });
    expect(await attempt({ tick })).toBe("duplicate");
  });

  test.each([
    NOON / 1000,
    String(NOON / 1000),
    new Date(NOON / 1000),
    NOON * 1000,
    "2026-01-05T12:00:00",
    "2026-01-05",
    "05/01/2026 12:00 UTC",
    "Jan 5 2026 12:00:00",
    "2026-02-30T12:00:00Z",
    "30 Feb 2026 12:00:00 GMT",
    "2026-01-05T25:00:00Z",
    new Date(Number.NaN),
    Number.NaN,
    0,
    -1,
    "",
    null,
  ])("%o is refused, with a right value", async (tick) => {
    expect(await refusal({ tick })).toMatch(/tick.*\d{4}-\d\d-\d\dT/);
  });
});

describe("names", () => {
  test.each([undefined, "", "  ", 7, "a\nb", "a\0b", "\ud800", "x".repeat(257), "é".repeat(129)])(
    "bad name %# is refused",
    async (name) => expect(await refusal({ name })).toMatch(/name.*"sync-stock"/),
  );

  test.each(["", " a", "a\tb", 1.5, null, {}])("the key %o is refused", async (key) => {
    expect(await refusal({ key })).toContain("key");
  });

  test("name and key have 256 bytes together", async () => {
    const name = "é".repeat(100);
    expect(await world().attempt({ name, key: "k".repeat(56) })).toBe("ran");
    expect(await refusal({ name, key: "k".repeat(57) })).toMatch(/name.*key.*256/);
  });

  test("stray spaces, the encoding of an accent and the type of a key make no new job", async () => {
    const { attempt } = world();
    await attempt({ namespace: "prod", name: "caf\u00e9", key: 42, tick: NOON });
    expect(await attempt({ namespace: "prod\n", name: " cafe\u0301 ", key: "42", tick: NOON })).toBe("duplicate");
  });
});

describe("options", () => {
  test.each([
    ["lockAtMostfor", "lockAtMostFor"],
    ["lockAtLeast", "lockAtLeastFor"],
    ["lock_at_most_for", "lockAtMostFor"],
    ["heartBeat", "heartbeat"],
    ["maxAttemps", "maxAttempts"],
  ])("the misspelt %s points to %s", async (typed, meant) => {
    expect(await refusal({ [typed]: 1 })).toMatch(new RegExp(`"${typed}".*${meant}`));
  });

  test.each([
    [{ lockAtMostFor: 0 }],
    [{ idleAtLeastFor: "soon" }],
    [{ heartbeat: true }],
    [{ heartbeat: 0 }],
    [{ abortBefore: -1 }],
    [{ maxAttempts: 0 }],
    [{ maxAttempts: 1.5 }],
    [{ maxAttempts: "many" }],
    [{ onStoreError: "ignore" }],
    [{ schedule: "" }],
    [{ schedule: {} }],
    [{ schedule: { cron: "* * * * *", fixedRate: "1m" } }],
    [{ schedule: { cron: "* * * * *", dialect: "aws" } }],
    [{ lockAtMostFor: "1m", lockAtLeastFor: "2m" }],
    [{ lockAtMostFor: "1m", abortBefore: "1m" }],
    [{ constructor: 1 }],
  ])("%j is refused by name, for a job and as a guard's default", async (options) => {
    const message = await refusal(options);
    for (const option of Object.keys(options)) {
      expect(message).toContain(option);
      expect(() => createGuard({ store: memoryStore(), ...options })).toThrow(option);
    }
  });

  test.each([
    ["store", undefined],
    ["store", {}],
    ["namespace", ""],
    ["storeTimeout", 0],
    ["retainFor", "P1Y"],
    ["holder", "a\nb"],
    ["onEvent", "log"],
    ["onEvent", [null]],
    ["namspace", "prod"],
  ])("a guard with %s: %j is refused when it is made", (option, value) => {
    const make = () => createGuard({ store: memoryStore(), [option]: value });
    expect(make).toThrow(ConfigError);
    expect(make).toThrow(option);
  });

  test("missing options and a missing job are refused", async () => {
    const guard = createGuard({ store: memoryStore() });
    expect(() => createGuard()).toThrow(ConfigError);
    await expect(guard.run("job", failing)).rejects.toThrow(/name/);
    await expect(guard.run({ name: "job" })).rejects.toThrow(ConfigError);
  });

  test("a misplaced URL or client is not shown", async () => {
    expect(() => createGuard({ store: "redis://:hunter2@127.0.0.1" })).toThrow(/^(?!.*hunter2)/s);
    expect(await refusal({ key: { token: "hunter2" } })).not.toContain("hunter2");
    expect(await refusal({ token: "hunter2" })).not.toContain("hunter2");
  });

  test("values from environment variables work", async () => {
    const { attempt } = world();
    const options = { tick: NOON, maxAttempts: " 1 ", onStoreError: " RUN " };
    expect(await attempt(options, failing)).toBe("threw");
    expect(await attempt(options)).toBe("exhausted");
    expect(await attempt({ ...options, faulty: OUTAGE })).toBe("ran");
  });

  test("a job's option overrides the guard's default, unless it is undefined", async () => {
    const { process, time } = world();
    const { store, calls, sleep } = process();
    const guard = createGuard({ store, lockAtMostFor: "20s", heartbeat: "1s" });
    const deadline = async (lockAtMostFor) =>
      (await guard.run({ name: "job", lockAtMostFor, heartbeat: false }, (run) => run.deadline - NOON)).value;
    expect([await deadline(undefined), await deadline("10s")]).toEqual([18_000, 9000]);
    await time.finish(guard.run({ name: "job" }, () => sleep(1500)));
    expect(calls).toHaveLength(3 + 2 + 3);
    await expect(guard.run({ name: "job", lockAtLeastFor: "1m" }, failing)).rejects.toThrow(/lockAtMostFor/);
  });
});

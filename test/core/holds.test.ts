import { describe, expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { failing, MINUTE, never, SECOND, world } from "../support/world.ts";

describe("lockAtLeastFor", () => {
  test.each([
    ["succeeded", 0],
    ["failed", failing],
    ["died", never],
  ])("holds from the grant of a run that %s", async (_, work) => {
    const { start, attempt, at } = world();
    const options = { lockAtLeastFor: "1m", heartbeat: "1s" };
    const first = start(options, work);
    await at(10);
    first.crash();
    await at(MINUTE - 1);
    expect(await attempt(options)).toBe("too-soon");
    await at(MINUTE);
    expect(await attempt(options)).toBe("ran");
  });

  test("binds a caller that does not set it", async () => {
    const { attempt } = world();
    await attempt({ lockAtLeastFor: "1m" });
    expect(await attempt()).toBe("too-soon");
  });

  test("is not needed for a late tick and a punctual one to both run", async () => {
    const { attempt, at } = world();
    await at(90 * SECOND);
    expect(await attempt({ tick: NOON })).toBe("ran");
    await at(15 * MINUTE);
    expect(await attempt({ tick: NOON + 15 * MINUTE })).toBe("ran");
  });

  test.each([
    ["warns when the scheduled times satisfy it", "14m", 14, ["hold-too-tight"]],
    ["warns when it equals the period", "15m", 15, ["hold-too-tight"]],
    ["does not warn when it is longer than the period", "20m", 20, []],
  ])("refuses a tick after a late one, and %s", async (_, lockAtLeastFor, minutes, warnings) => {
    const { start, attempt, at } = world();
    await at(90 * SECOND);
    await attempt({ tick: NOON, lockAtLeastFor });
    await at(15 * MINUTE);
    const second = start({ tick: NOON + 15 * MINUTE, lockAtLeastFor });
    expect(await second.finish()).toMatchObject({
      reason: "too-soon",
      message: expect.stringContaining("lockAtLeastFor"),
      until: new Date(NOON + 90 * SECOND + minutes * MINUTE),
    });
    expect(second.events.flatMap(({ code }) => code ?? [])).toEqual(warnings);
  });

  test("has passed at 70 s for a run from 0 to 50 s", async () => {
    const { attempt, at } = world();
    await attempt({ lockAtLeastFor: "60s" }, 50 * SECOND);
    await at(70 * SECOND);
    expect(await attempt({ lockAtLeastFor: "60s" })).toBe("ran");
  });
});

describe("idleAtLeastFor", () => {
  const options = { idleAtLeastFor: "60s" };

  test.each([
    ["succeeded", 50 * SECOND],
    ["failed", (_run, self) => self.sleep(50 * SECOND).then(failing)],
  ])("holds from the end of a run that %s", async (_, work) => {
    const { start, attempt, at } = world();
    await attempt(options, work);
    await at(110 * SECOND - 1);
    expect(await start(options).finish()).toMatchObject({
      reason: "too-soon",
      message: expect.stringContaining("idleAtLeastFor"),
      until: new Date(NOON + 110 * SECOND),
    });
    await at(110 * SECOND);
    expect(await attempt(options)).toBe("ran");
  });

  test("holds from the end of the last renewed lease of a run that died", async () => {
    const { start, attempt, at } = world();
    const first = start({ ...options, heartbeat: "10s" }, never);
    await at(25 * SECOND);
    first.crash();
    await at(110 * SECOND - 1);
    expect(await attempt(options)).toBe("too-soon");
    await at(110 * SECOND);
    expect(await attempt(options)).toBe("ran");
  });

  test("is not shortened by a monotonic clock that stood still during the run", async () => {
    const { start, at } = world();
    const first = start(options, SECOND);
    await at(0);
    const thaw = first.freeze({ clockStops: true });
    await at(50 * SECOND);
    thaw();
    await first.finish();
    expect(await start(options).finish()).toMatchObject({ until: new Date(NOON + 110 * SECOND) });
  });
});

describe("on a store whose time is a second wide", () => {
  test.each([0, 1, 500, 999])("a lease taken at %i ms lasts up to 2 s longer, never shorter", async (startMs) => {
    const { start, attempt, at } = world({ widthMs: SECOND });
    await at(startMs);
    const first = start({ lockAtMostFor: 10_500 }, never);
    await at(startMs + 10_499);
    expect(await attempt()).toBe("running");
    await at(startMs + 12_500);
    expect(await attempt()).toBe("ran");
    expect(first.abortedAt).toBeLessThan(startMs + 10_500);
  });

  test.each(["lockAtLeastFor", "idleAtLeastFor"].flatMap((option) => [0, 1, 999].map((ms) => [option, ms])))(
    "%s from %i ms lasts up to 2 s longer, never shorter",
    async (option, startMs) => {
      const { attempt, at } = world({ widthMs: SECOND });
      await at(startMs);
      await attempt({ [option]: 10_500 });
      await at(startMs + 10_499);
      expect(await attempt()).toBe("too-soon");
      await at(startMs + 12_500);
      expect(await attempt()).toBe("ran");
    },
  );

  test("a hold of 0 is none", async () => {
    const { attempt } = world({ widthMs: SECOND });
    for (let n = 0; n < 2; n++) expect(await attempt({ lockAtLeastFor: 0, idleAtLeastFor: 0 })).toBe("ran");
  });

  test("the jump to the next second does not abort a healthy job", async () => {
    const { start, at } = world({ widthMs: SECOND });
    await at(990);
    const job = start({ heartbeat: 300, faulty: { requestMs: 10, replyMs: 10 } }, 20 * SECOND);
    expect(await job.finish()).toMatchObject({ lease: "released" });
    expect(job.abortedAt).toBeUndefined();
  });
});

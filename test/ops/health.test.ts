import { describe, expect, test } from "vitest";
import { NOON } from "../../harness/fake-time.ts";
import { DAY, failing, HOUR, MINUTE, never, SECOND } from "../support/world.ts";
import { operated, tickAt } from "./operator.ts";

const EVERY_5 = { schedule: "*/5 * * * *" };

async function healthAt(w, minutes) {
  await w.at(minutes * MINUTE);
  return (await w.status()).health;
}

test("a status has the lease and the runs, newest first, and an unknown job has none", async () => {
  const w = operated();
  expect(await w.status()).toBeUndefined();
  await w.deliver(0, EVERY_5, 2 * SECOND);
  await w.at(5 * MINUTE);
  w.start({ tick: tickAt(5), lockAtMostFor: "1m" }, never);
  await w.at(6 * MINUTE);
  const second = w.start({ tick: tickAt(5), holder: "B" }, never);
  await w.at(7 * MINUTE);
  const at = (minutes) => new Date(tickAt(minutes));
  expect(await w.status()).toMatchObject({
    name: "job",
    state: "running",
    nextDue: at(10),
    asOf: at(7),
    lease: { holder: "B", fence: second.run.fence, tick: at(5), attempt: 2, startedAt: at(6), expiresAt: at(21) },
    runs: [
      { result: "abandoned", tick: at(5), attempt: 1, durationMs: MINUTE },
      { result: "succeeded", tick: at(0), attempt: 1, durationMs: 2 * SECOND },
    ],
  });
});

describe("overdue", () => {
  test.each([0, 1000])("a cron that stops firing is noticed after the grace (clock to %s ms)", async (widthMs) => {
    const w = operated({ grace: "5m", widthMs });
    await w.deliver(35, EVERY_5);
    expect([await healthAt(w, 44.9), await healthAt(w, 46)]).toEqual(["ok", "overdue"]);
    expect(await w.status()).toMatchObject({
      nextDue: new Date(tickAt(40)),
      explanation: expect.stringContaining("tick due at 2026-01-05T12:40:00Z, 6m ago"),
    });
  });

  test("with no schedule, the explanation says that silence cannot be noticed", async () => {
    const w = operated();
    await w.deliver(0);
    await w.at(100 * DAY);
    expect(await w.status()).toMatchObject({ health: "ok", explanation: expect.stringMatching(/silence cannot be/) });
  });

  test.each([
    ["an EventBridge rate counts from the known tick", "rate(1 hour)", 80],
    ["a fixed rate counts from the known tick", { fixedRate: "1h" }, 80],
    ["a fixed delay counts from the last end", { fixedDelay: "1h" }, 90],
    ["ticks that came during the run are not missed", "* * * * *", 31],
    ["a weekday is numbered by its dialect", { cron: "0 12 * * 3", dialect: "cloudflare" }, 24 * 60],
  ])("%s", async (_, schedule, due) => {
    const w = operated();
    await w.deliver(20, { schedule }, 10 * MINUTE);
    expect((await w.status()).nextDue).toEqual(new Date(tickAt(due)));
    expect([await healthAt(w, due + 2), await healthAt(w, due + 4)]).toEqual(["ok", "overdue"]);
  });

  test.each([
    ["cron(30 2 * * ? *)", "2026-03-07T07:30Z", "2026-03-09T06:30Z"],
    ["cron(30 1 * * ? *)", "2026-11-01T05:30Z", "2026-11-02T06:30Z"],
    ["cron(0/5 * * * ? *)", "2026-11-01T05:55Z", "2026-11-01T07:00Z"],
  ])("EventBridge is not expected to fire %s at a time that is jumped over or repeated", async (cron, last, next) => {
    const w = operated();
    await w.deliver((Date.parse(last) - NOON) / MINUTE, { schedule: { cron, timeZone: "America/New_York" } });
    expect((await w.status()).nextDue).toEqual(new Date(next));
  });

  test("a call with no tick that comes a moment early stands for that time", async () => {
    const w = operated();
    await w.at(HOUR - 140);
    await w.attempt({ schedule: "0 13 * * *" });
    expect(await healthAt(w, 120)).toBe("ok");
  });

  test("a test event far ahead does not hide a cron that stopped", async () => {
    const w = operated();
    await w.attempt({ ...EVERY_5, tick: NOON + 300 * DAY });
    expect(await healthAt(w, 10)).toBe("overdue");
  });

  test("a paused job is not overdue, and after it resumes only later ticks count", async () => {
    const w = operated();
    await w.deliver(0, EVERY_5);
    await w.admin.pause("job");
    await w.at(61 * MINUTE);
    expect(await w.status()).toMatchObject({ health: "ok", explanation: expect.stringMatching(/paused since/) });
    await w.admin.resume("job");
    expect([await healthAt(w, 67), await healthAt(w, 69)]).toEqual(["ok", "overdue"]);
  });

  test("a job between legs says so, hides its checkpoint, and is overdue if no leg follows", async () => {
    const w = operated();
    await w.deliver(0, EVERY_5, (run) => run.continueLater("a customer's address"));
    const status = await w.status();
    expect(status).toMatchObject({ state: "idle", health: "ok", progress: { legs: 1, tick: new Date(NOON) } });
    expect(status.explanation).toMatch(/after leg 1/);
    expect(JSON.stringify(status)).not.toMatch(/address/);
    expect(await healthAt(w, 9)).toBe("overdue");
  });
});

describe("stuck", () => {
  test("a run that hangs while five ticks skip is stuck, and no skip counts as a success", async () => {
    const w = operated();
    const schedule = "* * * * *";
    w.start({ tick: NOON, schedule, holder: "A" }, never);
    expect(await healthAt(w, 0.5)).toBe("ok");
    for (let at = 1; at <= 5; at++) expect(await w.deliver(at, { schedule })).toBe("running");
    expect(await w.status()).toMatchObject({ state: "running", health: "stuck", runs: [], lease: { holder: "A" } });
  });

  test("a lease that ended and was not replaced is stuck, even with no schedule", async () => {
    const w = operated();
    w.start({ lockAtMostFor: "1m" }, never);
    await w.at(2 * MINUTE);
    expect(await w.status()).toMatchObject({ state: "idle", health: "stuck", lease: { expired: true } });
  });

  test("a hold of minutes skips ticks on purpose, but one of weeks is stuck", async () => {
    const [short, long] = [operated(), operated()];
    await short.deliver(0, { ...EVERY_5, idleAtLeastFor: "32m" });
    await long.deliver(0, { ...EVERY_5, idleAtLeastFor: "32d" });
    expect([await healthAt(short, 37), await healthAt(short, 39)]).toEqual(["ok", "overdue"]);
    expect([await healthAt(long, 7), await healthAt(long, 9)]).toEqual(["ok", "stuck"]);
  });
});

describe("failing", () => {
  test("a job fails until a run succeeds, through a pause and through the next attempt", async () => {
    const w = operated();
    await w.deliver(0, EVERY_5, failing);
    expect((await w.admin.pause("job")).health).toBe("failing");
    await w.admin.resume("job");
    w.start({ tick: NOON }, MINUTE);
    expect([await healthAt(w, 0.5), await healthAt(w, 2)]).toEqual(["failing", "ok"]);
  });

  test("the late success of an old tick does not hide a newer failure", async () => {
    const w = operated();
    await w.deliver(0, {}, failing);
    await w.deliver(5, {}, failing);
    await w.admin.retry("job", { tick: NOON });
    expect([await w.attempt({ tick: NOON }), await healthAt(w, 6)]).toEqual(["ran", "failing"]);
  });
});

describe("unknown", () => {
  test("a schedule that cannot be read is not called healthy, and the job's runs still show", async () => {
    const w = operated();
    await w.deliver(0, { schedule: "61 * * * *" });
    expect(await w.listed()).toMatchObject([
      { health: "unknown", explanation: expect.stringMatching(/minute field/), runs: [{ result: "succeeded" }] },
    ]);
  });

  test.each([
    ["plain text", /not tickguard's/],
    ['{"tickguard":99}', /Upgrade tickguard/],
    ['{"tickguard":1,"fence":1,"runs":[[]]}', /not tickguard's/],
    ['{"tickguard":1,"fence":1,"runs":[],"reopened":7}', /not tickguard's/],
    ['{"tickguard":1,"fence":1,"runs":[],"lease":{"expiresAt":1e300}}', /not tickguard's/],
  ])("the row %s shows as unknown, beside the others", async (text, explanation) => {
    const w = operated();
    await w.write(text);
    await w.attempt({ name: "other" });
    const unknown = {
      name: "job",
      state: "unknown",
      health: "unknown",
      explanation: expect.stringMatching(explanation),
    };
    expect(await w.listed()).toMatchObject([unknown, { name: "other", health: "ok" }]);
    expect(await w.status()).toMatchObject(unknown);
  });
});

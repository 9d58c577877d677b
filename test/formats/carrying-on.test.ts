import { describe, expect, test } from "vitest";
import { expectedOf } from "./changes.ts";
import { at, clockOf } from "./clock.ts";
import { fixtureOf, fixtures, isOld, open, titled } from "./fixtures.ts";
import { look } from "./look.ts";
import { NAME } from "./player.ts";

const statusOf = (shown = "") => shown.split(" ")[0];

describe.for(titled(fixtures))("%s", ([, fixture]) => {
  test("it goes on with the release's ticks, attempts, checkpoints and keys, in format 3", async () => {
    const job = await open(fixture);
    await job.play(...fixture.after);
    expect(job.happened).toEqual(expectedOf(fixture).happened);
    if (job.happened.some(({ attempt }) => attempt)) expect(await job.format()).toBe(3);
  });
});

const old = fixtures.filter(isOld);

describe.for(titled(old))("%s", ([, fixture]) => {
  test("its first write gives format 3, and the job looks as it did", async () => {
    const job = await open(fixture);
    const { lease, state } = fixture.status;
    if (lease) await job.play(["idle", lease.expiresAt]);
    const before = await look(job);
    await job.play(...(state === "paused" ? [["resume"], ["pause"]] : [["pause"]]));
    const after = await look(job);

    expect(await job.format()).toBe(3);
    expect(after.status.needsMigration).toBeFalsy();
    const lasting = ({ status: { fence, lost, reopened, fanOut, progress }, ticks, failedIds }) => ({
      ...{ fence, lost, reopened, fanOut, progress, failedIds },
      // A row keeps as many errors as it has room for.
      closed: Object.entries(ticks)
        .filter(([, shown]) => /^(succeeded|failed|resolved)/.test(shown))
        .map(([tick, shown]) => `${tick} ${shown.split(" (")[0]}`),
    });
    expect(lasting(after)).toEqual(lasting(before));
  });
});

const live = old.filter(({ status }) => status.lease?.expired === false);

describe.for(titled(live))("%s", ([, fixture]) => {
  const { program, status } = fixture;

  test("it is left alone until its lease ends, so that the old run can record its result", async () => {
    const job = await open(fixture);
    const before = await job.readRows();
    const lastMoment = clockOf(at(status.lease.expiresAt) - 1);
    const { tick } = status.lease;
    const ofTick = tick
      ? [
          ["retry", { tick, force: true }],
          ["resolve", { tick }],
        ]
      : [];
    const changes = [[status.state === "paused" ? "resume" : "pause"], ...ofTick];

    await job.play(...changes);
    expect(job.happened).toEqual(changes.map(([action]) => ({ refused: `${action}: running` })));
    if (program.entry === "guard") await job.play(["deliver", tick], ["idle", lastMoment], ["deliver", lastMoment]);
    else if (program.entry === "scheduler") await job.play(["until", lastMoment], ["until", lastMoment]);
    else await job.play(["until", clockOf(at(lastMoment) - 5000)]);

    expect(job.happened.filter(({ attempt }) => attempt)).toEqual([]);
    expect(await job.readRows()).toEqual(before);
  });

  test("an operator can release its lease", async () => {
    const job = await open(fixture);
    await job.play(["release"]);
    expect([job.happened, (await look(job)).status.lease, await job.format()]).toEqual([[], undefined, 3]);
  });
});

const withTicks = fixtures.filter(({ happened }) => happened.every(({ tick, refused }) => tick ?? refused));

// From here on, the measure is the work that was really done, and not what the release made of it.
describe.for(titled(withTicks))("%s", ([, fixture]) => {
  test("no success is called lost, and no other tick is called a success", async () => {
    const job = await open(fixture);
    for (const steps of [[], fixture.after]) {
      await job.play(...steps);
      const done = new Set([...fixture.succeeded, ...job.succeeded]);
      const wrong = Object.entries((await look(job)).ticks).filter(([tick, shown]) =>
        done.has(tick) ? /^(failed|missed|skipped)/.test(shown) : statusOf(shown) === "succeeded",
      );
      expect(wrong).toEqual([]);
    }
  });
});

const scheduled = fixtures.filter(({ program }) => program.entry === "scheduler");

describe.for(titled(scheduled))("%s", ([, fixture]) => {
  test("a backfill of its whole life repeats no success, and each lost tick runs or keeps the job failing", async () => {
    const job = await open(fixture);
    await job.play(...fixture.after, ["succeed"]);
    const done = new Set([...fixture.succeeded, ...job.succeeded]);
    const end = job.store.now().getTime();
    job.happened.length = 0;
    await job.play(["backfill", { from: "00:00", to: clockOf(end) }], ["until", clockOf(end + 20 * 60_000)]);
    expect(job.happened.filter(({ tick }) => done.has(tick))).toEqual([]);

    const { lost, health } = await job.admin.status(NAME, job.tenant);
    const isStillLost = (tick) =>
      health === "failing" && lost.some(({ from, to }) => from <= at(tick) && at(tick) <= to);
    const endsOfLostRanges = fixture.status.lost.flatMap(({ from, to }) => [from, to]);
    expect(endsOfLostRanges.filter((tick) => !job.succeeded.has(tick) && !isStillLost(tick))).toEqual([]);
  });
});

describe("an incident that sendAlerts told of an old row", () => {
  async function told(title) {
    const job = await open(fixtureOf(`10559f9/${title}`));
    const send = async () => (await job.store.advanceUntil(job.admin.sendAlerts(() => {}))).map(({ type }) => type);
    return { job, send, first: await send() };
  }

  test.each([
    ["guard: retrying", ["failing"]],
    ["scheduler: lost ranges", ["gave-up"]],
  ])("is not told again after the migration of %s", async (title, types) => {
    const { job, send, first } = await told(title);
    await job.play(["pause"]);
    expect([first, await job.format(), await send()]).toEqual([types, 3, []]);
  });

  test("ends with one recovered, though the run that mends the job is the one that migrates it", async () => {
    const { job, send } = await told("guard: retrying");
    await job.play(["succeed"], ["deliver", "01:00"]);
    expect([await job.format(), await send(), await send()]).toEqual([3, ["recovered"], []]);
  });
});

test("a migrated row is written once more by sendAlerts, and then left alone", async () => {
  const job = await open(fixtureOf("10559f9/guard: succeeded"));
  const send = () => job.store.advanceUntil(job.admin.sendAlerts(() => {}));
  await job.play(["pause"]);
  expect(await send()).toEqual([]);
  const before = await job.readRows();
  await send();
  expect(await job.readRows()).toEqual(before);
});

import { workersQueue } from "tickguard/workers";
import { expect, test } from "vitest";
import { on, overDays, stampOf } from "../support/calendar.ts";
import { keyed } from "../support/keyed.ts";
import { today } from "../support/scheduled.ts";
import { failing, MINUTE, SECOND } from "../support/world.ts";

test("a moved tick that has not come is dropped by the next change, also if the day before had one", async () => {
  const job = overDays({ schedule: "0 3 * * *", missedTicks: "every" });
  await job.wakeAt("1 03:00");
  for (const [hour, stamp] of [
    [4, "1 03:30"],
    [2, "2 02:15"],
    [4, "2 02:20"],
    [2, "2 02:25"],
  ]) {
    job.deploy({ schedule: `0 ${hour} * * *` });
    await job.wakeAt(stamp);
  }
  await job.wakeAt("2 12:00");
  expect(await job.outcomes()).toEqual(["1 03:00 succeeded", "1 04:00 skipped moved", "2 02:00 succeeded"]);
});

test("a range of lost ticks takes in no success of an earlier schedule", async () => {
  const run = ({ tick }) => stampOf(tick) !== "1 01:00" && failing();
  const job = overDays({ schedule: "0 * * * *", missedTicks: "every", maxAttempts: 1, run });
  await job.wakeAt("1 00:00", "1 01:00");
  job.deploy({ schedule: "0 */2 * * *" });
  await job.wakeAt("1 02:00");
  const { lost } = await job.status();
  expect(lost.map(({ from, to }) => `${stampOf(from)} to ${stampOf(to)}`)).toEqual([
    "1 00:00 to 1 00:00",
    "1 02:00 to 1 02:00",
  ]);
});

test("with no onAlert, an alert is in the log before it is recorded as told", async () => {
  const rowsWhenLogged = [];
  const log = ({ status }) => status === "alert" && rowsWhenLogged.push(job.state());
  const job = overDays({ schedule: "0 * * * *" }, { onAlert: undefined, log });
  await job.wakeAt("1 00:00", "1 02:00");
  expect(rowsWhenLogged).toHaveLength(1);
  // The claim on the alert is still in the row, so a process that dies here leaves it to the next.
  expect(await rowsWhenLogged[0]).toContain("claim");
  expect(await job.state()).not.toContain("claim");
});

test("stop waits for the look that a replica takes at its job during a run", async () => {
  const run = ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const job = overDays({ schedule: "0 * * * *", heartbeat: "10m", run });
  const replica = job.replica();
  await job.skipTo(on("1 00:01") - SECOND);
  replica.failNext("lost-request");
  await job.skipTo(on("1 00:00") + MINUTE);
  await job.time.finish(replica.stop());
  expect(replica.timers()).toBe(0);
});

test("a job that was made while the store's clock was ahead is stuck until its hold is cleared", async () => {
  const job = overDays({ schedule: "0 * * * *" });
  const ahead = overDays({ schedule: "0 * * * *" }, { start: on("1 06:30") });
  await ahead.wake();
  await job.rows.swap("default/job/job", undefined, { rev: "copy", state: await ahead.state() });
  expect(await job.status()).toMatchObject({ health: "stuck", fence: 0 });
  await job.admin.release("job", { fence: 0, clearHold: true });
  await job.wakeAt("1 01:00");
  expect([job.newRuns(), await job.health()]).toEqual([["1 01:00"], "ok"]);
});

test('under "skip", a new schedule\'s tick is skipped if it came during a run, though another run has followed', async () => {
  const run = ({ attempt }, self) => attempt === 1 && self.sleep(65 * SECOND).then(failing);
  const job = overDays({ schedule: "3 * * * *", missedTicks: "skip", backoff: "10s", run });
  await job.wakeAt("1 00:03", "1 00:04:20");
  job.deploy({ schedule: "4 * * * *" });
  await job.wakeAt("1 00:04:40");
  expect(await job.outcomes()).toEqual(["1 00:03 succeeded", "1 00:04 skipped running"]);
});

test('under "skip", a tick that came during a rerun still runs, though another run has followed', async () => {
  async function run({ tick, checkpoint, continueLater }, self) {
    if (stampOf(tick) === "1 00:00" && job.time.now() > on("1 01:00")) await self.sleep(2 * MINUTE);
    return stampOf(tick) === "1 01:00" && !checkpoint && continueLater("half", { after: "1h" });
  }
  const job = overDays({ schedule: "0 * * * *", missedTicks: "skip", run });
  await job.wakeAt("1 00:00", "1 01:00", "1 01:59");
  await job.admin.trigger("job", { tick: on("1 00:00"), force: true });
  await job.wakeAt("1 01:59", "1 02:02");
  expect(job.newRuns()).toEqual(["1 00:00", "1 01:00", "1 00:00", "1 01:00", "1 02:00"]);
});

test("a tick that was due before the one ahead of it began its legs makes the job overdue after grace", async () => {
  const run = ({ continueLater }) => continueLater("more", { after: "1m" });
  const job = overDays({ schedule: "1,2 0 * * *", missedTicks: "every", run });
  await job.wakeAt("1 00:00", "1 00:02:30", "1 00:04");
  expect(await job.health()).toBe("ok");
  await job.wakeAt("1 00:06");
  expect(await job.health()).toBe("overdue");
});

test("a second incident is told, though the end of the first could not be", async () => {
  const heard = [];
  const onAlert = ({ type }) => (type === "gave-up" ? failing() : void heard.push(type));
  const run = ({ tick }) => stampOf(tick) !== "1 02:00" && failing();
  const job = overDays({ schedule: "0 * * * *", missedTicks: "latest", maxAttempts: 1, run }, { onAlert });
  await job.wakeAt("1 00:00", "1 01:00", "1 02:00", "1 03:00", "1 04:00");
  expect(heard).toEqual(["failing", "failing"]);
});

test("a wake-up that listed the failing keys before one was given up does not say that the job has recovered", async () => {
  const job = keyed({ maxAttempts: 1, run: failing }, { storeTimeout: "5m" });
  const slow = job.process();
  const { keys } = slow.store;
  const { firstWakeAts } = keys;
  keys.firstWakeAts = (...args) => slow.sleep(2 * MINUTE).then(() => firstWakeAts(...args));
  // One that only sends to a queue always asks the index.
  job.launch(job.build({ queue: workersQueue({ send() {}, sendBatch() {} }) }), slow);
  await job.skipTo("12:01");
  await job.set("b", { at: today("12:01") });
  await job.wake();
  await job.skipTo("12:03");
  expect([job.reports.length, job.told().join(), await job.health()]).toEqual([1, "gave-up", "failing"]);
});

test("a moved tick whose forced rerun fails stays moved", async () => {
  const run = ({ tick }) => stampOf(tick) === "1 03:00" && failing();
  const job = overDays({ schedule: "0 2 * * *", missedTicks: "every", maxAttempts: 1, run });
  await job.wakeAt("1 02:00");
  job.deploy({ schedule: "0 3 * * *" });
  await job.wakeAt("1 02:30", "1 03:30");
  await job.admin.trigger("job", { tick: on("1 03:00"), force: true });
  await job.wakeAt("1 03:31");
  expect(job.newRuns()).toEqual(["1 02:00", "1 03:00"]);
  expect(await job.outcomes()).toEqual(["1 02:00 succeeded", "1 03:00 skipped moved"]);
  expect(job.told("gave-up")).toHaveLength(1);
});

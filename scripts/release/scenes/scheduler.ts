import type { Program } from "../../../test/formats/player.ts";
import { commitThenDie, continueLater, die, everyThirdHour, only, type Scene, saveThen, where } from "./scene.ts";
import { backfill, deploy, fail, idle, pause, resolve, resume, sendAlerts, succeed, trigger, until } from "./steps.ts";

const latest: Program = { entry: "scheduler", schedule: "0 * * * *" };
const every: Program = { ...latest, missedTicks: "every" };
const oneAttempt: Program = { ...every, maxAttempts: 1 };
const HALF_PAST = { schedule: "30 * * * *" };
const FIRST_FIFTEEN_HOURS = where((clock) => clock > "00:00" && clock <= "15:00");

export const schedulerScenes: Record<string, Scene> = {
  "new, before its first tick": {
    program: every,
    before: [idle("00:20"), until("00:30")],
    after: [until("02:00")],
  },
  succeeded: {
    program: latest,
    before: [until("02:00")],
    after: [until("03:00"), trigger("01:00")],
  },
  "a tenant on two crons, in a time zone": {
    program: { ...every, key: "acme/eu", schedule: [{ cron: "0 2 * * *", timeZone: "Europe/Berlin" }, "30 */2 * * *"] },
    before: [until("01:00"), idle("04:00")],
    after: [until("05:00")],
  },
  "at a fixed rate, with jitter and grace": {
    program: { ...every, schedule: { fixedRate: "1h" }, jitter: "15m", grace: "20m" },
    before: [until("01:30"), idle("03:00")],
    after: [until("03:30")],
  },
  running: {
    program: every,
    before: [until("00:00"), die, until("01:00")],
    after: [until("02:00")],
  },
  "running with a checkpoint": {
    program: latest,
    before: [until("00:00"), saveThen(die), until("01:00")],
    after: [until("02:00")],
  },
  dead: {
    program: every,
    before: [until("00:00"), die, until("01:00"), idle("02:30")],
    after: [until("03:00")],
  },
  "dead, with a newer tick due": {
    program: latest,
    before: [until("00:00"), die, until("01:00"), idle("02:30")],
    after: [until("03:00")],
  },
  "dead in its last attempt": {
    program: oneAttempt,
    before: [until("00:00"), saveThen(die), until("01:00"), idle("01:30")],
    after: [until("02:00"), trigger("01:00"), until("02:10")],
  },
  "committed and not released": {
    program: every,
    before: [until("00:00"), commitThenDie, until("01:00")],
    after: [until("02:00")],
  },
  "committed and dead": {
    program: every,
    before: [until("00:00"), commitThenDie, until("01:00"), idle("01:30")],
    after: [until("02:00")],
  },
  retrying: {
    program: { ...every, maxAttempts: 4, backoff: "15m" },
    before: [until("00:00"), fail, until("01:20")],
    after: [fail, until("03:00"), succeed, until("04:00")],
  },
  "retrying with a checkpoint": {
    program: latest,
    before: [until("00:00"), only(["01:00"], saveThen(only(["01:00"]))), until("02:10")],
    after: [until("04:00")],
  },
  "retrying after a leg that went well": {
    program: { ...every, maxAttempts: 3 },
    before: [fail, until("00:10"), continueLater, idle("00:20"), until("00:20"), fail, idle("00:30"), until("00:30")],
    after: [fail, until("00:50"), succeed, until("01:00")],
  },
  continuing: {
    program: every,
    before: [until("00:00"), continueLater, until("02:10")],
    after: [until("03:00")],
  },
  "continuing after a wait": {
    program: latest,
    before: [(run) => run.continueLater("later", { after: "90m" }), until("00:00")],
    after: [until("01:20"), until("02:00")],
  },
  "given up": {
    program: { ...latest, maxAttempts: 2 },
    before: [until("00:00"), fail, until("01:30")],
    after: [until("01:40"), trigger("01:00"), until("02:00")],
  },
  "with replaced ticks and retries": {
    program: latest,
    before: [only(["01:00"]), until("02:00"), idle("05:30"), until("05:30")],
    after: [until("06:00"), backfill("00:00", "06:00"), until("06:10")],
  },
  "skipping, with ticks that were too old": {
    program: { ...latest, missedTicks: "skip" },
    before: [until("00:00"), idle("02:30"), until("03:00")],
    after: [until("04:00"), backfill("00:00", "04:00"), until("04:10")],
  },
  behind: {
    program: every,
    before: [until("00:00"), idle("03:30")],
    after: [until("04:00")],
  },
  "behind, where the newest tick wins": {
    program: latest,
    before: [until("00:00"), idle("03:30")],
    after: [until("04:00")],
  },
  "a lost tick with its checkpoint": {
    program: oneAttempt,
    before: [only(["01:00"], saveThen(only(["01:00"]))), until("03:00")],
    after: [until("04:00"), trigger("01:00"), until("04:10")],
  },
  "lost ranges": {
    program: { ...oneAttempt, maxAge: "2h" },
    before: [only(["01:00", "02:00", "03:00"]), until("04:00"), idle("09:30"), until("09:30")],
    after: [backfill("00:00", "09:00"), until("10:00")],
  },
  "lost ranges that merged": {
    program: oneAttempt,
    before: [everyThirdHour, until("48:00")],
    after: [until("49:00"), trigger("46:00"), until("49:10")],
  },
  "lost ranges that merged, with no history": {
    program: { ...oneAttempt, history: false },
    before: [everyThirdHour, until("48:00")],
    after: [until("49:00"), trigger("46:00"), until("49:10")],
  },
  "lost ticks whose checkpoints were dropped": {
    program: oneAttempt,
    before: [saveThen(FIRST_FIFTEEN_HOURS), until("13:00")],
    after: [trigger("01:00"), trigger("12:00"), until("13:10")],
  },
  "failed ticks that were forgotten": {
    program: { ...latest, maxAttempts: 1, history: false },
    before: [everyThirdHour, until("48:00")],
    after: [trigger("01:00"), trigger("02:00"), trigger("46:00"), until("49:00")],
  },
  resolved: {
    program: oneAttempt,
    before: [only(["01:00", "02:00", "04:00"]), until("05:00"), resolve("01:00", "02:00"), resolve("04:00")],
    after: [trigger("01:00"), until("06:00")],
  },
  "resolved ahead of its backlog": {
    program: every,
    before: [until("00:00"), idle("04:30"), resolve("02:00", "03:00")],
    after: [until("05:00")],
  },
  "a merged range resolved": {
    program: oneAttempt,
    before: [everyThirdHour, until("48:00"), resolve("00:00", "48:00")],
    after: [until("49:00")],
  },
  "a lost tick triggered": {
    program: oneAttempt,
    before: [only(["01:00"], saveThen(only(["01:00"]))), until("02:00"), trigger("01:00")],
    after: [until("03:00")],
  },
  "a success triggered by force": {
    program: every,
    before: [until("02:00"), trigger("01:00", true)],
    after: [until("03:00")],
  },
  "a tick triggered ahead of its backlog": {
    program: every,
    before: [until("00:00"), idle("03:30"), trigger("02:00")],
    after: [until("04:00")],
  },
  "a backfill asked for": {
    program: latest,
    before: [until("00:00"), idle("05:30"), until("05:30"), backfill("01:00", "04:00")],
    after: [until("06:00")],
  },
  "backfilling, with a retry": {
    program: latest,
    before: [
      until("00:00"),
      idle("05:30"),
      until("05:30"),
      backfill("01:00", "04:00"),
      only(["02:00"]),
      until("05:30"),
    ],
    after: [until("06:00")],
  },
  "backfilling, and running": {
    program: latest,
    before: [
      until("00:00"),
      idle("05:30"),
      until("05:30"),
      backfill("01:00", "04:00"),
      only(["02:00"], die),
      until("05:30"),
    ],
    after: [until("06:00")],
  },
  "an extra run asked for": {
    program: every,
    before: [until("00:25"), trigger()],
    after: [until("01:00")],
  },
  "an extra run retrying": {
    program: every,
    before: [until("00:25"), trigger(), fail, until("00:25")],
    after: [until("01:00")],
  },
  "an extra run done, and one lost": {
    program: oneAttempt,
    before: [until("00:25"), trigger(), until("00:45"), trigger(), fail, until("00:45")],
    after: [until("01:00"), trigger("00:25"), trigger("00:45"), until("01:10")],
  },
  "paused, with ticks to make up": {
    program: every,
    before: [until("00:00"), pause, until("02:30")],
    after: [until("03:00"), resume, until("04:00")],
  },
  "paused, with ticks to skip": {
    program: latest,
    before: [until("00:00"), pause, until("02:30")],
    after: [until("03:00"), resume, until("04:00")],
  },
  "paused in a run": {
    program: every,
    before: [die, until("00:00"), pause],
    after: [until("00:30"), resume, until("01:00")],
  },
  "resumed, with ticks to make up": {
    program: every,
    before: [until("00:00"), pause, until("02:30"), resume],
    after: [until("03:00")],
  },
  "resumed, with ticks skipped": {
    program: latest,
    before: [until("00:00"), pause, until("02:30"), resume],
    after: [until("03:00")],
  },
  held: {
    program: { ...every, lockAtLeastFor: "85m" },
    before: [until("01:10")],
    after: [until("01:20"), until("01:30")],
  },
  "failing, and told": {
    program: every,
    before: [until("00:00"), fail, until("01:20"), sendAlerts],
    after: [until("02:00")],
  },
  "a lost tick, and told": {
    program: oneAttempt,
    before: [only(["01:00"]), until("02:00"), sendAlerts],
    after: [until("03:00")],
  },
  "given up and well again, and not told": {
    program: { ...latest, maxAttempts: 1, cannotAlert: true },
    before: [only(["01:00"]), until("02:00"), deploy({ cannotAlert: false })],
    after: [until("03:00")],
  },
  "taken over from a guard": {
    program: { ...every, entry: "guard", missedTicks: undefined },
    before: [only(["01:00", "03:00"]), until("03:00"), deploy(every), until("03:10")],
    after: [until("04:00")],
  },
  "kept by a guard, with a scheduler deployed": {
    program: { entry: "guard" },
    before: [until("00:00"), saveThen(only(["01:00"])), until("01:00"), idle("03:30"), deploy(every)],
    after: [until("04:00")],
  },
  "a changed schedule": {
    program: every,
    before: [until("02:10"), deploy(HALF_PAST), until("04:00")],
    after: [until("05:00")],
  },
  "a changed schedule, with ticks still due": {
    program: every,
    before: [until("00:00"), fail, until("04:10"), deploy({ schedule: "0 */2 * * *" }), until("04:20")],
    after: [until("06:00")],
  },
  "a changed schedule, with lost ticks": {
    program: oneAttempt,
    before: [only(["01:00", "02:00", "03:00"]), until("04:10"), deploy(HALF_PAST), until("05:00")],
    after: [trigger("02:00"), until("06:00")],
  },
  "a changed schedule, with a lost range too long to name": {
    program: { ...oneAttempt, history: false },
    before: [FIRST_FIFTEEN_HOURS, until("16:10"), deploy(HALF_PAST), until("17:00")],
    after: [until("18:00")],
  },
  "a changed schedule, with a long lost range in its history": {
    program: oneAttempt,
    before: [FIRST_FIFTEEN_HOURS, until("16:10"), deploy(HALF_PAST), until("17:00")],
    after: [until("18:00")],
  },
  "a changed schedule, with requested ticks": {
    program: latest,
    before: [
      until("00:00"),
      idle("04:10"),
      until("04:10"),
      backfill("01:00", "03:00"),
      deploy(HALF_PAST),
      only(["01:00"], die),
      until("04:10"),
      idle("04:40"),
    ],
    after: [until("05:00")],
  },
  "a changed schedule, with failed ticks that kept checkpoints": {
    program: { ...latest, maxAttempts: 1 },
    before: [
      only(["01:00", "02:00", "03:00"], saveThen(FIRST_FIFTEEN_HOURS)),
      until("04:10"),
      deploy(HALF_PAST),
      until("05:00"),
    ],
    after: [trigger("02:00"), until("06:00")],
  },
  "lost ticks in a backfill": {
    program: oneAttempt,
    before: [only(["01:00", "02:00"]), until("03:00"), sendAlerts, backfill("00:00", "03:00")],
    after: [until("04:00")],
  },
  "skipped by the job": {
    program: every,
    before: [only(["01:00", "02:00"], (run) => run.skip("Bank holiday")), until("03:00")],
    after: [trigger("01:00"), until("04:00")],
  },
  "retrying after a step": {
    program: every,
    before: [
      (run) => run.step("export", () => "a.csv").then(() => Promise.reject(new Error("declined"))),
      until("00:00"),
    ],
    after: [until("01:00")],
  },
  "turned off": {
    program: every,
    before: [until("00:00"), idle("01:10"), deploy({ schedule: false }), until("03:10")],
    after: [until("04:10"), deploy(every), until("05:00")],
  },
  queued: {
    program: { ...every, hasDeadQueue: true },
    before: [until("00:10")],
    after: [deploy({ hasDeadQueue: false }), until("01:00")],
  },
  "three pages of history": {
    program: { ...latest, schedule: "*/10 * * * *", maxAttempts: 1 },
    before: [where((clock) => /[05]:20/.test(clock)), until("35:00")],
    after: [until("35:10"), backfill("00:00", "35:00"), until("35:20")],
  },
};

import type { Program } from "../../../test/formats/player.ts";
import { commitThenDie, continueLater, die, only, type Scene, saveThen } from "./scene.ts";
import {
  deploy,
  fail,
  idle,
  pause,
  pauseAll,
  resume,
  resumeAll,
  schedule,
  sendAlerts,
  trigger,
  unschedule,
  until,
} from "./steps.ts";

const dynamic: Program = { entry: "scheduler", schedule: "dynamic", hasKeys: true, key: "acme/eu" };
const oneAttempt: Program = { ...dynamic, maxAttempts: 1 };
const DATA = { format: "pdf", to: ["ada@example.com"] };
const hourly = schedule("0 * * * *", DATA);
const timer = schedule({ at: "01:00" }, DATA);

export const keyScenes: Record<string, Scene> = {
  scheduled: {
    program: dynamic,
    before: [hourly, until("02:00")],
    after: [until("03:00"), trigger("01:00")],
  },
  "scheduled on a list, with a zone, an end and jitter": {
    program: { ...dynamic, missedTicks: "every", jitter: "15m" },
    before: [
      schedule([
        { cron: "0 2 * * *", timeZone: "Europe/Berlin" },
        { fixedRate: "2h", endAt: "2026-01-05T04:00:00Z" },
      ]),
      until("01:30"),
    ],
    after: [until("07:00")],
  },
  "scheduled after a delay": {
    program: dynamic,
    before: [schedule({ fixedDelay: "45m" }), until("01:00")],
    after: [until("02:00")],
  },
  "given another schedule, with ticks still due": {
    program: { ...dynamic, missedTicks: "every" },
    before: [hourly, idle("02:10"), schedule("30 * * * *")],
    after: [until("03:30")],
  },
  "with a history": {
    program: { ...dynamic, history: "30d" },
    before: [hourly, until("20:00")],
    after: [until("21:00"), trigger("01:00")],
  },
  "a timer": {
    program: dynamic,
    before: [timer, until("00:30")],
    after: [until("02:00")],
  },
  "a timer that was moved": {
    program: dynamic,
    before: [timer, until("00:30"), schedule({ in: "1h" }, DATA)],
    after: [until("02:00")],
  },
  "a timer that has finished": {
    program: dynamic,
    before: [timer, until("01:30")],
    after: [timer, until("02:00"), schedule({ at: "02:10" }), until("02:30")],
  },
  running: {
    program: dynamic,
    before: [timer, saveThen(die), until("01:00")],
    after: [until("02:00")],
  },
  "committed and not released": {
    program: dynamic,
    before: [hourly, commitThenDie, until("01:00")],
    after: [until("02:00")],
  },
  retrying: {
    program: { ...dynamic, backoff: "15m" },
    before: [timer, fail, until("01:20")],
    after: [until("02:00")],
  },
  continuing: {
    program: dynamic,
    before: [timer, continueLater, until("01:10")],
    after: [until("02:00")],
  },
  lost: {
    program: { ...oneAttempt, cannotAlert: true },
    before: [timer, fail, until("01:30"), deploy({ cannotAlert: false })],
    after: [until("02:00"), trigger("01:00"), until("02:10")],
  },
  "lost, and told": {
    program: { ...oneAttempt, missedTicks: "every" },
    before: [hourly, only(["01:00"]), until("02:00"), sendAlerts],
    after: [until("03:00"), trigger("01:00"), until("03:10")],
  },
  "with missed ticks that its job has not heard of": {
    program: dynamic,
    before: [hourly, idle("03:10"), schedule({ at: "04:00" })],
    after: [until("04:00")],
  },
  paused: {
    program: dynamic,
    before: [hourly, until("01:00"), pause, until("02:30")],
    after: [until("03:10"), resume, until("04:00")],
  },
  "of a job that is paused": {
    program: dynamic,
    before: [hourly, until("01:00"), pauseAll, until("02:30")],
    after: [until("03:10"), resumeAll, until("04:00")],
  },
  "of a job that was paused, and not woken since": {
    program: dynamic,
    before: [hourly, until("01:00"), pauseAll, until("03:30"), resumeAll],
    after: [until("04:00")],
  },
  "of a job that is off": {
    program: dynamic,
    before: [hourly, until("01:00"), deploy({ schedule: false }), until("02:30")],
    after: [until("03:10"), deploy(dynamic), until("04:00")],
  },
  queued: {
    program: { ...dynamic, hasDeadQueue: true },
    before: [timer, until("01:00")],
    after: [deploy({ hasDeadQueue: false }), until("01:30")],
  },
  "queued again, since no consumer came": {
    program: { ...dynamic, hasDeadQueue: true },
    before: [timer, until("01:10")],
    after: [deploy({ hasDeadQueue: false }), until("01:30")],
  },
  unscheduled: {
    program: dynamic,
    before: [timer, until("00:30"), unschedule],
    after: [until("01:30"), trigger("01:00"), timer, until("01:40")],
  },
  "unscheduled in a run": {
    program: dynamic,
    before: [hourly, die, until("01:00"), unschedule],
    after: [until("02:10"), hourly, until("03:00")],
  },
};

// The steps of test/formats/player.ts, as calls that read well in a list.

import type { KeySchedule } from "tickguard/scheduler";
import type { Program, Step } from "../../../test/formats/player.ts";

export const idle = (clock: string): Step => ["idle", clock];
export const until = (clock: string): Step => ["until", clock];
export const deliver = (tick?: string): Step => (tick ? ["deliver", tick] : ["deliver"]);
export const deploy = (change: Partial<Program>): Step => ["deploy", change];
export const retry = (tick: string, force?: true): Step => ["retry", { tick, ...(force && { force }) }];
export const trigger = (tick?: string, force?: true): Step => [
  "trigger",
  { ...(tick && { tick }), ...(force && { force }) },
];
export const backfill = (from: string, to: string): Step => ["backfill", { from, to }];
export const resolve = (from: string, to?: string): Step => ["resolve", to ? { from, to } : { tick: from }];
export const schedule = (when: KeySchedule, data?: unknown): Step =>
  data ? ["schedule", when, data] : ["schedule", when];
export const unschedule: Step = ["unschedule"];
export const pauseAll: Step = ["pauseAll"];
export const resumeAll: Step = ["resumeAll"];
export const pause: Step = ["pause"];
export const resume: Step = ["resume"];
export const release: Step = ["release"];
export const fail: Step = ["fail"];
export const succeed: Step = ["succeed"];
export const sendAlerts: ["sendAlerts"] = ["sendAlerts"];

// An operator's changes to a job: each reads its options, applies a rule to the row, and says what follows.

import { type Parsed, type Parser, parseBoolean } from "../options/parse-options.ts";
import { startOfMinute } from "../scheduler/planner/reschedule.ts";
import type { Admin, Changed } from "./api.ts";
import type { Applying } from "./apply.ts";
import { applyChange } from "./apply.ts";
import { backfill } from "./changes/backfill.ts";
import { pause, resume } from "./changes/pause.ts";
import { release } from "./changes/release.ts";
import type { Counts } from "./changes/request.ts";
import { resolve } from "./changes/resolve.ts";
import { extraRun, trigger } from "./changes/trigger.ts";
import { findRow } from "./job-row.ts";
import * as messages from "./messages.ts";
import type { Located, Settings } from "./options.ts";
import { locate, parseFence } from "./options.ts";
import { removeJob } from "./remove.ts";
import { showing } from "./show.ts";
import { parseSpan, parseTime, SPAN_OPTIONS } from "./span.ts";

type Actions = Pick<Admin, "pause" | "resume" | "release" | "retry" | "trigger" | "backfill" | "resolve" | "remove">;

const TICK_OPTIONS = { tick: parseTime, force: parseBoolean };
const BACKFILL_OPTIONS = {
  from: parseTime,
  to: parseTime,
  includeUnknown: parseBoolean,
  force: parseBoolean,
};

interface Target {
  job: Located;
  isDryRun: boolean;
}

export function actionsOn(settings: Settings): Actions {
  /** Reads the name and the options of a change, which may all have `key` and `dryRun`. */
  function read<P extends Record<string, Parser<unknown>>, Required extends keyof P & string = never>(
    name: string,
    options: unknown,
    parsers: P,
    required: Required[] = [],
  ): [Target, Parsed<P, Required>] {
    const { job, dryRun, ...own } = locate(settings, name, options, { ...parsers, dryRun: parseBoolean }, required);
    return [{ job, isDryRun: dryRun === true }, own as Parsed<P, Required>];
  }

  async function change<Report>(
    applying: Applying<Report> & Target,
    say: (transition: messages.Transition, report: Report) => string,
  ): Promise<Changed> {
    const { isDryRun } = applying;
    const job = await findRow(settings, applying.job);
    const applied = await applyChange(settings, { ...applying, job });
    const show = await showing(settings, job, applied.after);
    const [before, after] = [show(applied.before, applied.time), show(applied.after, applied.time)];
    return { ...(isDryRun ? before : after), message: say({ before, after, isDryRun }, applied.report as Report) };
  }

  // A guard's tick may be meant by a time later in its minute.
  const askForTick = (verb: "retry" | "trigger", target: Target, tick: number, force: boolean | undefined) =>
    change(
      { ...target, verb, rule: trigger(tick, { force }, verb === "retry"), from: startOfMinute(tick) },
      (made, triggered) =>
        made.after.missedTicks ? messages.triggeredText(made, triggered) : messages.reopenedText(made, triggered),
    );

  return {
    async pause(name, options) {
      const [target] = read(name, options, {});
      return change({ ...target, verb: "pause", rule: pause, alsoFor: ["new", "dynamic"] }, messages.pausedText);
    },
    async resume(name, options) {
      const [target] = read(name, options, {});
      return change({ ...target, verb: "resume", rule: resume, alsoFor: ["dynamic"] }, messages.resumedText);
    },
    async release(name, options) {
      const parsers = { fence: parseFence, clearHold: parseBoolean };
      const [target, { fence, clearHold = false }] = read(name, options, parsers, ["fence"]);
      const rule = release(fence, clearHold);
      return change({ ...target, verb: "release", rule, alsoFor: ["unscheduled"] }, messages.releasedText);
    },
    async retry(name, options) {
      const [target, { tick, force }] = read(name, options, TICK_OPTIONS, ["tick"]);
      return askForTick("retry", target, tick, force);
    },
    async trigger(name, options) {
      const [target, { tick, force }] = read(name, options, TICK_OPTIONS);
      if (tick !== undefined) return askForTick("trigger", target, tick, force);
      return change({ ...target, verb: "trigger", rule: extraRun }, messages.extraRunText);
    },
    async backfill(name, options) {
      const [target, { includeUnknown, force, ...ends }] = read(name, options, BACKFILL_OPTIONS, ["from", "to"]);
      const range = parseSpan(ends);
      const rule = backfill(range, { force, includeUnknown }, target.isDryRun);
      let counts: Counts = { run: 0, done: 0, unknown: 0 };
      const changed = await change({ ...target, verb: "backfill", rule, from: range.from }, (made, counted) => {
        counts = counted;
        return messages.backfilledText(made, counts);
      });
      return { ...changed, counts };
    },
    async resolve(name, options) {
      const [target, ticks] = read(name, options, SPAN_OPTIONS);
      const range = parseSpan(ticks);
      const from = startOfMinute(range.from);
      return change({ ...target, verb: "resolve", rule: resolve(range), from }, messages.resolvedText);
    },
    async remove(name, options) {
      const [{ job, isDryRun }] = read(name, options, {});
      return { message: messages.removedText(await removeJob(settings, job, isDryRun)) };
    },
  };
}

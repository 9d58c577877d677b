// The commands that only a dynamic job takes.

import { inOwnZone, nextTickOf } from "../../admin/own-zone.ts";
import type { JobStatus } from "../../admin/status.ts";
import type { KeySchedule } from "../../keys/request.ts";
import { ConfigError } from "../../options/errors.ts";
import type { Call, Command } from "../command.ts";
import type { Flags } from "../flags.ts";
import { commandText, errorText, table, tickText } from "../text.ts";
import { changing, placed } from "./change.ts";
import { findJob } from "./find-job.ts";
import { jobDetails, scheduleText } from "./job-details.ts";

const KEYS_A_PAGE = 50;

function keyTable(keys: JobStatus[]): string[] {
  const rows = keys.map((job) => [
    job.key ?? "",
    job.health,
    job.state,
    tickText(nextTickOf(job)),
    inOwnZone(job, nextTickOf(job)) ?? "-",
    job.lastError ? errorText(job.lastError) : "-",
  ]);
  return table([["KEY", "HEALTH", "STATE", "NEXT DUE", "IN ITS ZONE", "LAST ERROR"], ...rows]);
}

export const keys: Command = {
  summary: "List the keys of a dynamic job that are due next, or that need attention.",
  name: "needed",
  flags: ["attention", "limit", "cursor"],
  details: [
    "It reads one page and no other key. Paused keys come last, and those that have finished are left out.",
    "To find one key, use status with --key.",
  ],
  examples: ["tickguard keys report", "tickguard keys report --attention --limit 1000 --json"],
  async run({ name, flags: { attention, limit, cursor }, target }) {
    const page = await target.admin.keys(name, { attention, limit: limit ?? KEYS_A_PAGE, cursor });
    const none = attention ? "No key is failing or has lost a tick." : "No key has a tick to come.";
    const lines = page.keys.length > 0 ? keyTable(page.keys) : [cursor ? "There are no more." : none];
    const again = [attention && "--attention", limit && `--limit ${limit}`, `--cursor ${page.cursor}`].filter(Boolean);
    const more = page.cursor ? ["", `For more: ${commandText("keys", { name }, again.join(" "))}`] : [];
    return { json: page, lines: [...lines, ...more] };
  },
};

function keyOf({ flags: { key } }: Call, word: string): string {
  if (key === undefined) throw new ConfigError(`${word} needs --key.`);
  return key;
}

function scheduleIn(flags: Flags): KeySchedule {
  const { schedule: cron, every, at, in: delay, "time-zone": timeZone, "start-at": startAt, "end-at": endAt } = flags;
  if ([cron, every, at, delay].filter((given) => given !== undefined).length !== 1) {
    throw new ConfigError("schedule needs exactly one of --schedule, --every, --at and --in.");
  }
  if (cron !== undefined) return { cron, timeZone, startAt, endAt };
  if (timeZone) throw new ConfigError("--time-zone goes only with --schedule. A time carries its own offset.");
  if (every !== undefined) return { fixedRate: every, startAt, endAt };
  if ((startAt ?? endAt) !== undefined) throw new ConfigError("--start-at and --end-at do not go with a timer.");
  return at === undefined ? { in: delay ?? 0 } : { at };
}

export const schedule: Command = {
  summary: "Give a key of a dynamic job a schedule or a timer, in place of any that it has.",
  name: "needed",
  flags: ["key", "schedule", "time-zone", "every", "at", "in", "start-at", "end-at", "data"],
  details: ["Give one of --schedule, --every, --at and --in. Without --data, the key keeps the data that it has."],
  examples: [
    `tickguard schedule report --key acme --schedule '0 9 * * MON' --time-zone Asia/Tokyo --data '{"format":"pdf"}'`,
    "tickguard schedule remind --key order-42 --in 3d",
  ],
  async run(call) {
    const { name, flags, target } = call;
    const [key, when] = [keyOf(call, "schedule"), scheduleIn(flags)];
    const before = await target.admin.status(name, { key });
    const data = "data" in flags ? flags.data : before?.dynamicKey?.data;
    const scheduled = await changing(target.admin.schedule(name, { key, schedule: when, data }));
    // The change is made, so a failure to show it is no failure of the command.
    const after = await target.admin.status(name, { key }).catch(() => undefined);
    const was = before && scheduleText(before);
    const lines = [`Scheduled ${placed(call)}.${was ? ` Its schedule was: ${was}.` : ""}`, scheduled.message];
    return { json: { name, key, ...scheduled }, lines: after ? [...lines, "", ...jobDetails(after)] : lines };
  },
};

export const unschedule: Command = {
  summary: "Cancel a key of a dynamic job, and erase its data.",
  name: "needed",
  flags: ["key"],
  details: ["No run or retry of it starts afterwards. A run that is under way goes on."],
  examples: ["tickguard unschedule remind --key order-42"],
  async run(call) {
    const { name, target } = call;
    const key = keyOf(call, "unschedule");
    // A mistyped key must not pass for one that was cancelled.
    await findJob(call);
    const unscheduled = await changing(target.admin.unschedule(name, { key }));
    return { json: { name, key, ...unscheduled }, lines: [`Unscheduled ${placed(call)}.`, unscheduled.message] };
  },
};

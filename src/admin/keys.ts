// The calls that only a dynamic job takes: `schedule`, `unschedule` and `keys`.

import type { JobState, Planning } from "../engine/state.ts";
import { MAX_COUNTED_KEYS } from "../health/keys.ts";
import { scheduleKey, unscheduleKey } from "../keys/calls.ts";
import { LAST_MOMENT } from "../keys/format.ts";
import { parseScheduleOptions } from "../keys/request.ts";
import { askIndex, askKeyRow, groupOfJob, keyInRow } from "../keys/rows.ts";
import { invalid } from "../options/errors.ts";
import { parseKey, parseName } from "../options/names.ts";
import { type Parser, parseBoolean, parseCount, parseOptions } from "../options/parse-options.ts";
import { hostOf } from "../store/host.ts";
import type { IndexEntry, IndexPage } from "../store/key-store.ts";
import type { Admin, KeysPage } from "./api.ts";
import { isKnown } from "./changes/change.ts";
import { unwrapCursor, wrapCursor } from "./cursor.ts";
import { dynamicJobOf, readOwnState } from "./job-row.ts";
import { scheduledText, unscheduledText } from "./messages.ts";
import { asOptions, type Settings } from "./options.ts";
import { RefusedError } from "./refused.ts";
import { describeJob, readFound } from "./show.ts";
import type { JobStatus } from "./status.ts";

const DEFAULT_LIMIT = 100;

export const parseLimit: Parser<number> = (value, option) => {
  const limit = parseCount(value, option);
  if (limit <= MAX_COUNTED_KEYS) return limit;
  throw invalid(option, value, "a whole number from 1 to 1000");
};

const KEYS_OPTIONS = { attention: parseBoolean, limit: parseLimit, cursor: (value: unknown) => String(value) };

async function readDynamic(settings: Settings, verb: string, name: string): Promise<JobState & { planning: Planning }> {
  const state = await readOwnState(settings, name);
  const { planning } = state;
  if (planning?.isDynamic) return { ...state, planning };
  const cannot = `Cannot ${verb} of "${name}"`;
  if (isKnown(state)) throw new RefusedError("not-dynamic", `${cannot}: it is not a job with schedule: "dynamic".`);
  throw new RefusedError(
    "unknown",
    `${cannot}: there is no such dynamic job. Check the name and the namespace. A new job is known after its scheduler's first wake-up.`,
  );
}

/** `data` is left out, so that looking for one key does not show that of a hundred. */
const withoutData = ({ dynamicKey, ...status }: JobStatus): JobStatus => ({
  ...status,
  dynamicKey: dynamicKey && { ...dynamicKey, data: undefined },
});

async function listKeys(settings: Settings, name: string, options: unknown): Promise<KeysPage> {
  const { attention, limit = DEFAULT_LIMIT, cursor: given } = parseOptions(KEYS_OPTIONS, asOptions(options));
  const job = dynamicJobOf(settings, name);
  const group = groupOfJob(job);
  const list = `${group}${attention ? "attention" : "due"}`;
  let cursor = await unwrapCursor(given, list);
  const parent = await readDynamic(settings, "list the keys", name);

  let page: IndexPage;
  do {
    const query = { cursor, limit };
    page = await askIndex(job, (keys, signal) =>
      attention
        ? keys.listAttention(group, { ...query, signal })
        : keys.listDue(group, LAST_MOMENT, { ...query, signal }),
    );
    cursor = page.cursor;
  } while (page.entries.length === 0 && cursor !== undefined);

  function show({ key: rowKey, row }: IndexEntry): Promise<JobStatus | undefined> {
    const found = { name, key: keyInRow(rowKey), rowKey, parent };
    return row ? describeJob(settings, { ...found, state: row.state }, page.time) : readFound(settings, found);
  }
  const shown = await Promise.all(page.entries.map(show));
  return { keys: shown.flatMap((key) => (key ? withoutData(key) : [])), cursor: await wrapCursor(cursor, list) };
}

export function keyCallsOn(settings: Settings): Pick<Admin, "schedule" | "unschedule" | "keys"> {
  return {
    keys: async (name, options) => listKeys(settings, parseName(name, "name"), options),
    async schedule(typedName, options) {
      const name = parseName(typedName, "name");
      const { planning, pausedAt } = await readDynamic(settings, "schedule a key", name);
      const request = parseScheduleOptions(asOptions(options), hostOf(settings.store).wallNow(), planning);
      // Only the code knows a key's jitter. The wake-up that finds the key adds it.
      const ofKey = { ...planning, isDynamic: undefined };
      const job = dynamicJobOf(settings, name);
      const isPaused = await askKeyRow(job, request.key, (state) => state.pausedAt !== undefined);
      const { next } = await scheduleKey(job, request, ofKey);
      return {
        next,
        message: scheduledText(next, { isPaused, isJobPaused: pausedAt !== undefined, isOff: planning?.isOff }),
      };
    },
    async unschedule(typedName, options) {
      const name = parseName(typedName, "name");
      const { key, dryRun } = parseOptions({ key: parseKey, dryRun: parseBoolean }, asOptions(options), ["key"]);
      await readDynamic(settings, "unschedule a key", name);
      const unscheduled = await unscheduleKey(dynamicJobOf(settings, name), key, dryRun);
      return { ...unscheduled, message: unscheduledText(unscheduled) };
    },
  };
}

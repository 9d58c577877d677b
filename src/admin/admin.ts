import type { ChangeRule, Sent } from "../jobs/changes/change.ts";
import { pause, resume } from "../jobs/changes/pause.ts";
import { release } from "../jobs/changes/release.ts";
import { resolve } from "../jobs/changes/resolve.ts";
import { retry } from "../jobs/changes/retry.ts";
import { anyJobFormat } from "../jobs/formats/any.ts";
import { checkSettings } from "../jobs/options.ts";
import { rowKey } from "../lease/keys.ts";
import { DEFAULT_NAMESPACE, STORE_OPTIONS, type StoreOptions } from "../lease/options.ts";
import { DEFAULT_RETAIN_MS, openRow } from "../lease/row.ts";
import { type Duration, MINUTE, parseDuration } from "../options/duration.ts";
import { invalid } from "../options/errors.ts";
import { parseKey, parseName } from "../options/names.ts";
import { type Parsed, type Parser, parseBoolean, parseOptions, toNumber } from "../options/parse-options.ts";
import { parseTick, type Tick } from "../options/tick.ts";
import { timetableFor, timetablesOf } from "./cadence.ts";
import { readFailedIds } from "./fan-out.ts";
import { type Listing, limitOf, readAll, readRow } from "./listing.ts";
import { LOCK_LISTING, type LockStatus, lockStatus, releaseLock } from "./locks.ts";
import { RefusedError } from "./refused.ts";
import { parseSpan, SPAN_OPTIONS } from "./span.ts";
import { describeJob, type JobStatus, statusOf } from "./status.ts";
import { subjectOf } from "./words.ts";

export interface AdminOptions extends StoreOptions {
  /** How long after a tick is due its run may start before the job is unhealthy. @default "3m" */
  grace?: Duration | undefined;
}

export interface Tenant {
  /** Picks one tenant's job. Without it, only the job that has no key is meant. */
  key?: string | number | undefined;
}

export interface ReleaseOptions extends Tenant {
  /** From the status that you looked at, so that a newer run is never released by mistake. */
  fence: number;
  /** Also ends the holds, with or without a lease, and moves back a watermark that lies in the future. @default false */
  clearHold?: boolean | undefined;
}

export interface RetryOptions extends Tenant {
  tick: Tick;
}

/** One tick, or a range with both of its ends. */
export type ResolveOptions = Tenant & ({ tick: Tick } | { from: Tick; to: Tick });

/** A change gives the status after it, or rejects with a `RefusedError`. Each is safe to repeat. */
export interface Admin {
  status(name: string, options?: Tenant): Promise<JobStatus | undefined>;
  /** Every job once, in no set order. With `name`, that job and its tenants. It may lag behind a new job. */
  list(options?: { name?: string | undefined }): AsyncIterable<JobStatus>;
  /** Makes later runs skip, and lets the current one finish. It works before a job's first run. */
  pause(name: string, options?: Tenant): Promise<JobStatus>;
  resume(name: string, options?: Tenant): Promise<JobStatus>;
  /** Frees the lease and records its run as abandoned. It does not stop that run's code. */
  release(name: string, options: ReleaseOptions): Promise<JobStatus>;
  /** Gives one more attempt to a tick that is known not to have done its work. It starts nothing. */
  retry(name: string, options: RetryOptions): Promise<JobStatus>;
  /** Marks ticks that did not succeed as dealt with by hand. They never run, and no longer count against health. */
  resolve(name: string, options: ResolveOptions): Promise<JobStatus>;
  /** Every id that has failed in the fan-out of a tick that the status lists, in no set order. */
  failedIds(name: string, options: Tenant & { tick: Tick }): AsyncIterable<string>;
  /** A lock that was never taken is free. */
  lockStatus(name: string | number): Promise<LockStatus>;
  /** Every lock that is held or waited for, once, in no set order. */
  listLocks(): AsyncIterable<LockStatus>;
  /** Takes a lock from the one holder that has this fence. It does not stop that holder's code. */
  releaseLock(name: string | number, options: { fence: number }): Promise<LockStatus>;
}

export const ADMIN_OPTIONS = { ...STORE_OPTIONS, grace: parseDuration };

export type Settings = Parsed<typeof ADMIN_OPTIONS, "store">;

// EventBridge alone may deliver a minute late.
const DEFAULT_GRACE_MS = 3 * MINUTE;

export const parseFence: Parser<number> = (value, option) => {
  const fence = toNumber(value);
  if (Number.isSafeInteger(fence) && fence > 0) return fence;
  throw invalid(option, value, "the fence that the status shows, such as 1767225600000000");
};

const TENANT = { key: parseKey };

/** Dropping a key that was passed bare would change another job. */
function asOptions(options: unknown): unknown {
  if (options === undefined || Object(options) === options) return options;
  throw invalid("The options", options, 'an object such as { key: "tenant-42" }');
}

export const jobListing = ({ grace = DEFAULT_GRACE_MS }: Settings, name?: string): Listing<JobStatus> => ({
  kind: "job",
  name,
  describe: (row, time) => describeJob(row, time, grace),
});

export function adminOn(settings: Settings): Admin {
  const { namespace = DEFAULT_NAMESPACE, grace = DEFAULT_GRACE_MS, retainFor = DEFAULT_RETAIN_MS } = settings;

  function locate(typedName: string, key: string | undefined) {
    const name = parseName(typedName, "name");
    checkSettings({ name, key });
    return { name, key, rowKey: rowKey(namespace, "job", name, key) };
  }

  async function change(verb: string, name: string, key: string | undefined, rule: ChangeRule): Promise<JobStatus> {
    const job = locate(name, key);
    const row = openRow(settings, job.rowKey, anyJobFormat);
    let sent: Sent | undefined;
    const { objection, after, time } = await row.update((state, time) => {
      const decision = rule(state, time, sent);
      if (decision.next) sent = { from: state, to: decision.next };
      return { ...decision, result: { objection: decision.result, after: decision.next ?? state, time } };
    }, limitOf(settings));
    if (objection) throw new RefusedError(objection.reason, `Cannot ${verb} ${subjectOf(job)}: ${objection.why}.`);
    return statusOf({ ...job, state: anyJobFormat.encode(after) }, time, grace);
  }

  return {
    async status(name, options) {
      const job = locate(name, parseOptions(TENANT, asOptions(options)).key);
      const { row, time } = await readRow(settings, job.rowKey);
      return describeJob({ ...job, state: row?.state }, time, grace);
    },
    list: (options) =>
      readAll(settings, jobListing(settings, parseOptions({ name: parseName }, asOptions(options)).name)),
    pause: async (name, options) => change("pause", name, parseOptions(TENANT, asOptions(options)).key, pause),
    resume: async (name, options) =>
      change("resume", name, parseOptions(TENANT, asOptions(options)).key, resume(timetablesOf)),
    async release(name, options) {
      const parsers = { ...TENANT, fence: parseFence, clearHold: parseBoolean };
      const { key, fence, clearHold = false } = parseOptions(parsers, asOptions(options), ["fence"]);
      return change("release", name, key, release(fence, clearHold));
    },
    async retry(name, options) {
      const { key, tick } = parseOptions({ ...TENANT, tick: parseTick }, asOptions(options), ["tick"]);
      return change("retry", name, key, retry(tick, retainFor));
    },
    async resolve(name, options) {
      const { key, ...ticks } = parseOptions({ ...TENANT, ...SPAN_OPTIONS }, asOptions(options));
      return change("resolve", name, key, resolve(parseSpan(ticks), timetableFor));
    },
    failedIds(name, options) {
      const { key, tick } = parseOptions({ ...TENANT, tick: parseTick }, asOptions(options), ["tick"]);
      return readFailedIds(settings, locate(name, key), tick);
    },
    lockStatus: (name) => lockStatus(settings, name),
    listLocks: () => readAll(settings, LOCK_LISTING),
    releaseLock: async (name, options) =>
      releaseLock(settings, name, parseOptions({ fence: parseFence }, asOptions(options), ["fence"]).fence),
  };
}

/**
 * Shows and changes the jobs and locks of one namespace, on any store.
 *
 * @example
 * import { memoryStore } from "tickguard";
 * import { createAdmin } from "tickguard/admin";
 *
 * const admin = createAdmin({ store: memoryStore() });
 * await admin.pause("billing");
 * for await (const { name, health, explanation } of admin.list()) console.log(name, health, explanation);
 */
export function createAdmin(options: AdminOptions): Admin {
  return adminOn(parseOptions(ADMIN_OPTIONS, options, ["store"]));
}

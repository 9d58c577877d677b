// Runs the due keys of one dynamic job, some at a time.

import { isOutage } from "../../engine/asking.ts";
import type { Seen } from "../../engine/claim.ts";
import { logRuns } from "../../engine/log.ts";
import { reportError } from "../../engine/on-error.ts";
import type { JobState } from "../../engine/state.ts";
import { resentSince, wakeAtOf } from "../../keys/format.ts";
import { keyInRow, keyStoreOf, limitFor, openOwnRow } from "../../keys/rows.ts";
import { isAlarming } from "../../keys/summary.ts";
import { MINUTE, SECOND } from "../../options/duration.ts";
import { hostOf } from "../../store/host.ts";
import type { IndexEntry } from "../../store/key-store.ts";
import type { Reply } from "../../store/remembered.ts";
import { shareRow } from "../../store/shared-row.ts";
import type { ClockReading } from "../../store/store-clock.ts";
import { FRESH_MS, MAX_WAKE_UP_MS } from "../drive.ts";
import { dynamicJobAt, type PlannedJob, planningFor } from "../job.ts";
import { dueBy } from "../planner/plan.ts";
import { createRoom } from "../room.ts";
import type { Site } from "../site.ts";
import { lastStartOf, runDueTicks, type Waking, type WakingKey } from "../wake.ts";
import { betweenWaves, endsWave } from "../waves.ts";
import { dueKeys } from "./due-keys.ts";
import { forwardTallies } from "./forward.ts";
import { planKey } from "./plan.ts";

/** What a process that lives on wants to hear. */
export interface Lookout {
  stopping: AbortSignal;
  /** How far past the present to look for keys that are coming. */
  aheadMs: number;
  /** A key needs a look this long from now. */
  expect(waitMs: number): void;
  /** A key has started, and ends with this. */
  track(ended: Promise<void>): void;
}

export interface Crew {
  /** Starts each key that is due as soon as it has a place, and does not wait for their ends. Never rejects. */
  startDue(waking: Waking, ofJob: Seen): Promise<void>;
  /** For a queue's consumer, which is told the key. Gives its row as the last turn left it, and never rejects. */
  runOne(waking: Waking, key: string): Promise<Seen | undefined>;
  /** Resolves once the keys that are running now have ended. */
  ended(): Promise<unknown>;
  isBusy(): boolean;
  /** What has happened since the last call that may call for an alert. */
  takeNews(): News;
}

export interface News {
  /** A key was left waiting, or counted a tick that people must hear of. */
  isWorthALook?: true;
  hasAlarmingKey?: true;
  /** Since when a key has waited in the queue, of those whose message was sent again. */
  queuedSince?: number;
}

const DEFAULT_CONCURRENCY = 10;
const MIN_PAGE = 100;
export const MAX_PAGE = 1000;
// A pause of the whole job takes hold within this time.
const PAUSE_CHECK_MS = 5 * SECOND;
const LOOKS_PER_CLOCK_STEP = 4;
// A process that lives on would else report such a key at each poll.
const RETRY_UNUSABLE_MS = MINUTE;

export function createCrew(job: PlannedJob, site: Site, lookout?: Lookout, atOnce?: number): Crew {
  const { config } = job;
  const { lockAtMostFor = MAX_WAKE_UP_MS } = config;
  const concurrency = atOnce ?? config.concurrency ?? DEFAULT_CONCURRENCY;
  const dynamic = dynamicJobAt(job, site);
  const host = hostOf(site.store);
  const jobRow = openOwnRow(dynamic);
  const updateJob = shareRow(jobRow);
  const readJob = (): Promise<JobState> => jobRow.update((fresh) => ({ result: fresh }), limitFor(dynamic), true);
  const lane = createRoom((open) => open < concurrency, lookout?.stopping);
  const running = new Map<string, Promise<void>>();
  const unusable = new Set<string>();
  let retryUnusableAt = -Infinity;
  let news: News = {};

  async function fail({ woken }: Waking, error: unknown): Promise<void> {
    woken.fault = error;
    logRuns(config, { isWakeUp: true }).fail(error, site.env);
    await reportError(config, host, error);
  }

  async function forward(key: string): Promise<void> {
    // That takes as many calls as a run. With no place, the count waits in the key's row for the next wake-up.
    if (!(await site.room.wait("key"))) return;
    await forwardTallies(dynamic, key, updateJob).finally(site.room.free);
    news.isWorthALook = true;
  }

  function takeNote({ state, time }: Seen): void {
    if (isAlarming(state, time)) news.hasAlarmingKey = true;
    const queuedSince = resentSince(state);
    if (queuedSince !== undefined) news.queuedSince = Math.min(queuedSince, news.queuedSince ?? Infinity);
  }

  /** It has its place in the room. Never rejects. */
  async function wakeKey(waking: Waking, ofJob: JobState, key: string, listed?: Reply): Promise<Seen | undefined> {
    const planned = { key, planning: planningFor(job, key), ofJob };
    const ofKey: WakingKey = {
      key,
      row: { store: keyStoreOf(dynamic), listed },
      plan: (stored, wakeUp, time) => planKey(stored, wakeUp, planned, time),
    };
    try {
      const seen = await runDueTicks(waking, ofKey);
      if (!seen) return undefined;
      takeNote(seen);
      if (seen.state.tallies) await forward(key);
      // An index that lags goes on showing the count, so only the poll may come back for one.
      lookout?.expect((wakeAtOf({ ...seen.state, tallies: undefined }) ?? Infinity) - seen.time.earliest);
      return seen;
    } catch (error) {
      await fail(waking, error);
      return undefined;
    }
  }

  async function runKey(waking: Waking, ofJob: JobState, entry: IndexEntry, clock: ClockReading): Promise<void> {
    const isFresh = entry.row && host.now() - clock.at <= FRESH_MS;
    const seen = await wakeKey(waking, ofJob, keyInRow(entry.key), isFresh ? { row: entry.row, clock } : undefined);
    // A row that cannot be used stays at the head of the index, where it is soon overdue.
    if (!seen && !isOutage(waking.woken.fault)) {
      unusable.add(entry.key);
      news.isWorthALook = true;
    }
    running.delete(entry.key);
    lane.free();
  }

  /** Takes a place among the job's keys, and one among all of the scheduler's runs. */
  function takePlaces(): boolean {
    if (!lane.take()) return false;
    if (site.room.take()) return true;
    lane.free();
    return false;
  }

  async function waitForPlaces(): Promise<boolean> {
    if (!(await lane.wait("key"))) return false;
    if (await site.room.wait("key")) return true;
    lane.free();
    return false;
  }

  /** Gives whether it got to the end. */
  async function startAll(waking: Waking, ofJob: Seen): Promise<boolean> {
    const { occasion, woken } = waking;
    const lastStartAt = lookout ? Infinity : lastStartOf({ remainingMs: lockAtMostFor, ...occasion });
    const limit = Math.min(MAX_PAGE, Math.max(MIN_PAGE, concurrency));
    const until = dueBy(occasion, ofJob.time) + (waking.sender?.aheadMs ?? 0);
    const query = { until, aheadMs: lookout?.aheadMs ?? 0, limit };
    let { state } = ofJob;
    let started = 0;
    let readAt = host.now();
    if (readAt >= retryUnusableAt) {
      unusable.clear();
      retryUnusableAt = readAt + RETRY_UNUSABLE_MS;
    }

    for await (const { entries, clock, comingAt } of dueKeys(dynamic, query)) {
      // A clock that is a second wide stands still for that long, so the last wait would be made over and over.
      const { earliest, latest } = clock.time;
      lookout?.expect(Math.max(comingAt - earliest, (latest - earliest) / LOOKS_PER_CLOCK_STEP));
      for (const entry of entries) {
        if (running.has(entry.key) || unusable.has(entry.key)) continue;
        if (!takePlaces() && !(await waitForPlaces())) return false;
        let mayStart = false;
        try {
          if (host.now() - readAt > PAUSE_CHECK_MS) {
            state = await readJob();
            readAt = host.now();
          }
          const isOver = host.now() > lastStartAt || lookout?.stopping.aborted || isOutage(woken.fault);
          mayStart = !isOver && state.pausedAt === undefined;
        } finally {
          if (!mayStart) for (const room of [site.room, lane]) room.free();
        }
        if (!mayStart) return false;
        const ended = runKey(waking, state, entry, clock);
        running.set(entry.key, ended);
        lookout?.track(ended);
        if (endsWave(++started)) await betweenWaves(host);
      }
    }
    return true;
  }

  return {
    async startDue(waking, ofJob) {
      try {
        if (ofJob.state.pausedAt === undefined && !(await startAll(waking, ofJob))) news.isWorthALook = true;
      } catch (error) {
        await fail(waking, error);
      }
    },
    async runOne(waking, key) {
      try {
        const ofJob = await readJob();
        return (await site.room.wait("key")) ? await wakeKey(waking, ofJob, key) : undefined;
      } catch (error) {
        await fail(waking, error);
        return undefined;
      }
    },
    ended: () => Promise.all(running.values()),
    isBusy: () => running.size > 0,
    takeNews() {
      const taken = news;
      news = {};
      return taken;
    },
  };
}

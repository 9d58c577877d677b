// Drives one job on fake time, through the public API of any version. The recorder plays a release with it,
// and the tests play today's code on the rows that the release left.

import type { Row, Run, Store } from "tickguard";
import type { NodeOptions } from "tickguard/node";
import type { KeySchedule, SchedulerJob } from "tickguard/scheduler";
import type { TestStore } from "tickguard/testing";
import { at, clockOf, HOUR, withClocks } from "./clock.ts";

export type Version = typeof import("tickguard") &
  typeof import("tickguard/admin") &
  typeof import("tickguard/catch-up") &
  typeof import("tickguard/fan-out") &
  typeof import("tickguard/locks") &
  typeof import("tickguard/node") &
  typeof import("tickguard/scheduler") &
  typeof import("tickguard/testing") &
  typeof import("tickguard/workers");

export const ENTRIES = ["", "/admin", "/catch-up", "/fan-out", "/locks", "/node", "/scheduler", "/testing", "/workers"];

export const NAME = "billing";

/** A job's program, as JSON. Any further field is one of its options. */
export interface Program {
  entry: "guard" | "scheduler" | "runOnSchedule";
  key?: string;
  catchUp?: { limit?: number; maxAge?: string };
  /** Makes the job a fan-out over `TENANTS`. */
  fanOut?: { perLeg?: number };
  /** Gives a scheduler an `onAlert` that throws. */
  cannotAlert?: boolean;
  /** Makes `key` a key of a dynamic job, and not a tenant. */
  hasKeys?: boolean;
  /** Gives a scheduler a queue that delivers nothing. */
  hasDeadQueue?: boolean;
  [option: string]: unknown;
}

export type Step =
  /** Moves the clock while nothing calls the job. */
  | ["idle", string]
  /** Moves the clock while the platform calls the job as usual. */
  | ["until", string]
  /** One call of a guard, with or without a tick. */
  | ["deliver", string?]
  /** From here on, each run does so. */
  | ["fail" | "succeed"]
  | ["deploy", Partial<Program>]
  | ["pause" | "resume" | "release"]
  /** For the key of a dynamic job. The `at` of a timer is a clock. */
  | ["schedule", KeySchedule, unknown?]
  | ["unschedule"]
  /** For all keys of a dynamic job. */
  | ["pauseAll" | "resumeAll"]
  | ["retry" | "trigger" | "backfill" | "resolve", { tick?: string; from?: string; to?: string; force?: boolean }];

/** A run, a delivery that was skipped, or an operator's change that was refused. */
export interface Happening {
  tick?: string;
  attempt?: number;
  /** The minute in which it started. */
  at?: string;
  checkpoint?: unknown;
  data?: unknown;
  lastSucceededTick?: string;
  idempotencyKey?: string;
  id?: string;
  /** The numbers of the tenants that a fan-out worked on, and the key that it gave the first. */
  tenants?: string;
  firstKey?: string;
  skipped?: string;
  refused?: string;
}

/** What a run does. `die` ends its process at once. A fan-out calls it with the number of each tenant. */
export type Work = (run: Run, die: () => Promise<never>, tenant?: number) => unknown;

export type Rows = Record<string, unknown>;

/** The rows of keys, with what the store had indexed them by. */
export type KeyRows = Record<string, { state: unknown; wakeAt?: number | undefined; attention?: boolean | undefined }>;

// Long ids, so that few are needed to spill into pages.
const TENANTS = Array.from({ length: 60 }, (_, index) => String(index + 10).padEnd(100, "x"));

export const numbersOf = (ids: string[]): string => ids.map((id) => id.slice(0, 2)).join(" ");

const WAKE_EVERY_MS = 10 * 60_000;

const never = (): Promise<never> => new Promise(() => {});

export const succeed: Work = () => {};
export const fail: Work = () => Promise.reject(new Error("declined"));

export async function storeWith(
  version: Version,
  now: string,
  rows: Rows = {},
  keyRows: KeyRows = {},
): Promise<TestStore> {
  const store = version.testStore({ now: at(now) });
  for (const [key, state] of Object.entries(rows)) {
    await store.swap(key, undefined, { rev: "recorded", state: JSON.stringify(state) });
  }
  for (const [key, { state, ...index }] of Object.entries(keyRows)) {
    await store.keys?.swap(key, undefined, { rev: "recorded", state: JSON.stringify(state), ...index });
  }
  return store;
}

/** A process's link to the store, on which a transaction commits at once. */
function startProcess(store: TestStore) {
  let isDead = false;
  let noteDeath = (): void => {};
  const death = new Promise<void>((resolve) => {
    noteDeath = resolve;
  });
  const linkTo = (rows: Pick<Store, "read" | "swap">): Pick<Store, "read" | "swap" | "swapIn"> => ({
    read: (...call) => (isDead ? never() : rows.read(...call)),
    swap: (...call) => (isDead ? never() : rows.swap(...call)),
    swapIn: (_transaction, key, from: Row, next) => (isDead ? never() : rows.swap(key, from.rev, next)),
  });
  const { keys } = store;
  const link: Store = { ...store, ...linkTo(store), keys: keys && { ...keys, ...linkTo(keys) } };
  function die(): Promise<never> {
    isDead = true;
    noteDeath();
    return never();
  }
  return { link, die, death };
}

export type Player = ReturnType<typeof createPlayer>;

export function createPlayer(version: Version, store: TestStore, firstProgram: Program) {
  const admin = version.createAdmin({ store });
  const tenant = { key: firstProgram.key };
  const now = (): number => store.now().getTime();
  const moveTo = (time: number): Promise<void> => store.advance(Math.max(0, time - now()));

  const player = {
    program: firstProgram,
    work: succeed,
    happened: [] as Happening[],
    /** The ticks whose work was really done, whatever the row says. */
    succeeded: new Set<string>(),
    store,
    admin,
    tenant,
    play,
  };

  function noteRun({ tick, attempt, checkpoint, data, lastSucceededTick, idempotencyKey, id }: Run): Happening {
    // A tickless run's key is random, and so are the names of the pages in a fan-out's checkpoint.
    const run = withClocks<Happening>({
      tick,
      attempt,
      at: clockOf(now() - (now() % 60_000)),
      checkpoint: player.program.fanOut ? undefined : checkpoint,
      data,
      lastSucceededTick,
      ...(tick && { idempotencyKey, id }),
    });
    player.happened.push(run);
    return run;
  }

  function fanOut(run: Run, noted: Happening, die: () => Promise<never>): Promise<unknown> {
    const worked: string[] = [];
    return version.fanOut(run, {
      ...player.program.fanOut,
      next: (after = "", count) => TENANTS.filter((id) => id > after).slice(0, count),
      work(id, { idempotencyKey }) {
        worked.push(id);
        noted.tenants = numbersOf(worked);
        noted.firstKey ??= idempotencyKey;
        return player.work(run, die, Number.parseInt(id, 10));
      },
    });
  }

  /** The options and the job of a new process. */
  function launch() {
    const { entry: _entry, cannotAlert: _cannotAlert, hasDeadQueue: _hasDeadQueue, ...program } = player.program;
    const { catchUp, fanOut: isFanOut, hasKeys, ...given } = program;
    if (hasKeys) delete given.key;
    const { link, die, death } = startProcess(store);
    async function job(run: Run): Promise<unknown> {
      const noted = noteRun(run);
      const noteSuccess = (): unknown => run.tick && player.succeeded.add(clockOf(run.tick));
      await store.sleep("250ms");
      const commit: Run["commit"] = (transaction) => run.commit(transaction).then(() => void noteSuccess());
      const result = await (isFanOut ? fanOut(run, noted, die) : player.work({ ...run, commit }, die));
      if (!["continued", "skipped"].includes(Object(result).status)) noteSuccess();
      return result;
    }
    const options: object = { ...given, ...(catchUp && { missedTicks: version.catchUp(catchUp) }) };
    return { where: { store: link, holder: "worker" }, options, job, death };
  }

  async function deliver(tick: number | undefined): Promise<void> {
    const { where, options, job, death } = launch();
    const call = version.createGuard(where).run({ ...options, name: NAME, tick }, job);
    const outcome = await store.advanceUntil(Promise.race([call, death])).catch((error) => {
      if (!/declined|ids failed|maxLegs/.test(error.message)) throw error;
    });
    if (outcome?.status !== "skipped") return;
    player.happened.push({ ...(tick && { tick: clockOf(tick) }), skipped: outcome.reason });
  }

  async function deliverHourly(end: number): Promise<void> {
    for (let tick = Math.ceil(now() / HOUR) * HOUR; tick <= end; tick += HOUR) {
      await moveTo(tick);
      await deliver(tick);
    }
  }

  function launchScheduler() {
    const { cannotAlert, hasDeadQueue } = player.program;
    const { where, options, job, death } = launch();
    const jobs = { [NAME]: { ...options, run: job } as SchedulerJob };
    const onAlert = cannotAlert ? () => Promise.reject(new Error("no webhook")) : undefined;
    const queue = hasDeadQueue && { queue: version.workersQueue({ async sendBatch() {} }) };
    return {
      scheduler: version.createScheduler({ ...where, ...queue, log: false, onAlert, onError() {}, jobs }),
      death,
    };
  }

  function schedule(given: KeySchedule, data: unknown): Promise<unknown> {
    const timer = typeof given === "object" && !Array.isArray(given) && "at" in given && { at: at(String(given.at)) };
    return launchScheduler().scheduler.schedule(NAME, { key: String(tenant.key), schedule: timer || given, data });
  }

  /** Wakes a scheduler now, and then at each tenth minute. */
  async function wake(end: number): Promise<void> {
    do {
      const { scheduler, death } = launchScheduler();
      await store.advanceUntil(Promise.race([scheduler.runDue(), death]));
      const next = (Math.floor(now() / WAKE_EVERY_MS) + 1) * WAKE_EVERY_MS;
      if (next > end) return;
      await moveTo(next);
    } while (now() <= end);
  }

  async function serve(end: number): Promise<void> {
    const { where, options, job, death } = launch();
    const quiet = { log: false, onError() {} };
    const { stop } = version.runOnSchedule({ ...(options as NodeOptions), ...where, ...quiet, name: NAME }, job);
    const stopping = store.sleep(end + 5000 - now()).then(() => stop());
    await store.advanceUntil(Promise.race([stopping, death]));
  }

  async function change(step: Step): Promise<unknown> {
    const [action, given] = step;
    if (action === "pause" || action === "resume") return admin[action](NAME, tenant);
    if (action === "pauseAll") return admin.pause(NAME);
    if (action === "resumeAll") return admin.resume(NAME);
    if (action === "schedule") return schedule(given, step[2]);
    if (action === "unschedule") return admin.unschedule(NAME, { key: String(tenant.key) });
    if (action === "release") {
      return admin.release(NAME, { ...tenant, fence: Number((await admin.status(NAME, tenant))?.fence) });
    }
    const fields = Object.entries(given ?? {}).map(([name, value]) => [
      name,
      name === "force" ? value : at(String(value)),
    ]);
    return admin[action as "trigger"](NAME, { ...tenant, ...Object.fromEntries(fields) });
  }

  async function take(step: Step): Promise<unknown> {
    switch (step[0]) {
      case "idle":
        return moveTo(at(step[1]));
      case "until":
        await { guard: deliverHourly, scheduler: wake, runOnSchedule: serve }[player.program.entry](at(step[1]));
        return moveTo(at(step[1]));
      case "deliver":
        return deliver(step[1] === undefined ? undefined : at(step[1]));
      case "fail":
      case "succeed":
        return Object.assign(player, { work: { fail, succeed }[step[0]] });
      case "deploy":
        return Object.assign(player, { program: { ...player.program, ...step[1] } });
      default:
        return store.advanceUntil(change(step)).catch((error) => {
          if (error.name !== "RefusedError") throw error;
          player.happened.push({ refused: `${step[0]}: ${error.reason}` });
        });
    }
  }

  /** A function in place of a step says what the runs do from there on. */
  async function play(...steps: (Step | Work)[]): Promise<void> {
    for (const step of steps) {
      if (typeof step === "function") player.work = step;
      else await take(step);
    }
  }

  return player;
}

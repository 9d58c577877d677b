import type { Run } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { startScheduler } from "tickguard/node";
import { createScheduler, type SchedulerJob, type SchedulerOptions, type WakeUpReport } from "tickguard/scheduler";
import { type FakeProcess, fakeStore } from "../../harness/fake-store.ts";
import { fakeTime, NOON } from "../../harness/fake-time.ts";

const MINUTE = 60_000;

type Options = Partial<SchedulerOptions<FakeProcess>>;

/** A time on the day on which fake time starts, such as "13:05". */
export const today = (clock: string): number => Date.parse(`2026-01-05T${clock}Z`);

export const clockOf = (time: Date | number | undefined): string => new Date(time ?? 0).toISOString().slice(11, 16);

/**
 * A deployed scheduler on fake time. Each wake-up is a new process, which its jobs get after the run.
 * The job is named "job", unless `options` has `jobs`.
 */
export function scheduled(
  job: Partial<SchedulerJob<FakeProcess>>,
  { start = NOON, widthMs = 0, ...options }: Options & { start?: number; widthMs?: number } = {},
) {
  const time = fakeTime(start);
  const { rows, process } = fakeStore(time, { widthMs });
  const started: { at: number; run: Run }[] = [];
  const reports: WakeUpReport[] = [];
  const faults: unknown[] = [];
  const admin = createAdmin({ store: process().store });

  function build(changes: Options = {}) {
    const { jobs = { job: job as SchedulerJob<FakeProcess> }, ...rest } = { ...options, ...changes };
    const noted = Object.entries(jobs).map(([name, { run: work, ...own }]) => {
      const run = (given: Run, self: FakeProcess) => {
        started.push({ at: time.now(), run: given });
        return work?.(given, self);
      };
      return [name, { ...own, run }];
    });
    return createScheduler<FakeProcess>({
      store: (self) => self.store,
      log: false,
      ...rest,
      jobs: Object.fromEntries(noted),
    });
  }
  const scheduler = build();

  /** Starts a wake-up, and does not wait for it. */
  function launch(version = scheduler, self = process()) {
    version.runDue(self).then(
      (report) => reports.push(report),
      (error) => faults.push(error),
    );
    return self;
  }

  return {
    ...{ time, rows, process, admin, scheduler, started, reports, faults, build, launch },
    /** One wake-up, to its end. */
    wake: (version = scheduler, self = process()) => time.finish(version.runDue(self)),
    /** Wakes it now and then each minute, up to and including that time. */
    async wakeUntil(end: string | number, wakeUp: () => unknown = launch) {
      const last = typeof end === "string" ? today(end) : end;
      for (; time.now() <= last; await time.advance(MINUTE - (time.now() % MINUTE))) wakeUp();
    },
    /** Lets time pass with no wake-up. */
    skipTo: (end: string | number) => time.advance((typeof end === "string" ? today(end) : end) - time.now()),
    replica(version = scheduler, self = process()) {
      return Object.assign(self, startScheduler(version, self));
    },
    ticks: () => started.map(({ run }) => clockOf(run.tick)),
    /** Each run as "tick@start". */
    starts: () => started.map(({ at, run }) => `${clockOf(run.tick)}@${clockOf(at)}`),
    gaveUp: () => reports.flatMap(({ gaveUp }) => gaveUp.map(({ name, tick }) => `${name} ${clockOf(tick)}`)),
    status: (name = "job") => admin.status(name),
    health: async (name = "job") => (await admin.status(name))?.health,
    state: async (name = "job") => (await rows.read(`default/job/${name}`)).row?.state ?? "",
  };
}

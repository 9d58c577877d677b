import type { Guard, Run } from "../../src/index.ts";
import type { Till } from "./shops.ts";

/** Where a job can be struck: after its insert, after `run.commit` or `run.save`, and after its transaction. */
export type Stage = "inserted" | "recorded" | "committed";

export interface Work {
  guard: Guard;
  till: Till;
  /** How many invoices there are to write. */
  count: number;
  /** The first that may not have been written yet. */
  from: number;
  /** Tells the trial, which may strike before it answers. */
  reach(stage: Stage, number: number): Promise<void>;
}

const FIRST_TICK = Date.parse("2026-01-01T00:00:00Z");
const PERIOD_MS = 60_000;
const RETRY_MS = 40;

async function addInvoice({ till, reach }: Work, number: number, record: (tx: unknown) => unknown): Promise<void> {
  await till.addInvoice(number, async (tx) => {
    await reach("inserted", number);
    await record(tx);
    await reach("recorded", number);
  });
  await reach("committed", number);
}

/** Delivers a tick again and again, as a platform that retries would, until the store has it as done. */
async function seeThrough({ guard }: Work, number: number, job: (run: Run) => Promise<void>): Promise<void> {
  for (;;) {
    const options = { name: "billing", tick: FIRST_TICK + number * PERIOD_MS, maxAttempts: 1000 };
    const outcome = await guard.run(options, job).catch(() => undefined);
    if (outcome?.status === "ran" && outcome.lease === "released") return;
    // No worker starts a tick before the last has succeeded, so one that is superseded has too.
    if (outcome?.status === "skipped" && ["duplicate", "superseded"].includes(outcome.reason)) return;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function invoiceEachTick(work: Work, record: (run: Run, tx: unknown) => unknown): Promise<void> {
  for (let number = work.from; number < work.count; number++) {
    await seeThrough(work, number, (run) => addInvoice(work, number, (tx) => record(run, tx)));
  }
}

const invoiceEachPage = (work: Work): Promise<void> =>
  seeThrough(work, 0, async (run) => {
    for (let page = Number(run.checkpoint ?? 0); page < work.count; page++) {
      await addInvoice(work, page, (tx) => run.save(page + 1, tx));
    }
  });

/** Each should leave one invoice of every number. */
export const JOBS = {
  "with commit": (work: Work) => invoiceEachTick(work, (run, tx) => run.commit(tx)),
  "without commit": (work: Work) => invoiceEachTick(work, () => {}),
  "pages with save": invoiceEachPage,
};

export type JobName = keyof typeof JOBS;

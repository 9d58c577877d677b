// A shop's jobs, and what goes wrong with them in the three days before `end`. After that, every service works.

import type { Run } from "tickguard";
import { fanOut } from "tickguard/fan-out";
import type { SchedulerJob } from "tickguard/scheduler";
import type { FakeTime } from "../../harness/fake-time.ts";
import { hash } from "../../src/options/hash.ts";

const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

const TENANTS = Array.from({ length: 200 }, (_, at) => `tenant-${String(at + 1).padStart(3, "0")}`);
const DECLINED = ["tenant-042", "tenant-117", "tenant-183"];
const CRM_ACCOUNTS = ["acme", "globex", "hooli", "initech", "stark", "umbrella"];

type Jobs = Record<string, SchedulerJob>;

export function shopJobs(time: FakeTime, end: number) {
  /** Whether a time lies between so many hours before the end. */
  const isWithin = (at: Date | number | undefined, fromHours: number, toHours: number): boolean =>
    time.now() < end && Number(at) > end - fromHours * HOUR && Number(at) <= end - toHours * HOUR;

  /** Takes about so long, and then throws if `faultOf` gives a message. */
  const work =
    (seconds: number, faultOf?: (run: Run) => string | false) =>
    async (run: Run): Promise<void> => {
      await time.sleep(seconds * (600 + Number(hash(run.idempotencyKey) % 800n)));
      const fault = faultOf?.(run);
      if (fault) throw new Error(fault);
    };

  const chargeTenants = (run: Run) =>
    fanOut(run, {
      next: (after: string | undefined, count) => TENANTS.filter((id) => id > (after ?? "")).slice(0, count),
      async work(id) {
        await time.sleep(300);
        if (DECLINED.includes(id) && isWithin(run.tick, 25, 1)) throw new Error("The card was declined.");
      },
    });

  function payoutFault({ tick, attempt }: Run): string | false {
    if (isWithin(tick, 4, 3)) return "The bank refused the file.";
    return attempt === 1 && isWithin(tick, 28, 25) && "The bank timed out.";
  }

  const jobs: Jobs = {
    invoices: {
      schedule: { cron: "0 2 * * *", timeZone: "Europe/Berlin" },
      missedTicks: "every",
      maxAttempts: 3,
      run: chargeTenants,
    },
    payouts: {
      schedule: "15 * * * *",
      missedTicks: "every",
      maxAttempts: 4,
      run: work(14, payoutFault),
    },
    "sync-stock": {
      schedule: "*/5 * * * *",
      run: work(4, ({ tick }) => isWithin(tick, 30, 29) && "The warehouse answered 503."),
    },
    "send-digest": { schedule: "0 6,18 * * *", run: work(9) },
    "purge-carts": { schedule: "*/30 * * * *", run: work(2) },
  };
  // A deploy drops this one just after it has begun to fail.
  const retired: Jobs = {
    "legacy-export": {
      schedule: "0 * * * *",
      run: work(6, ({ tick }) => isWithin(tick, 50, 0) && "The FTP server is gone."),
    },
  };
  const crmSyncs = CRM_ACCOUNTS.map((key) => ({
    options: { name: "sync-crm", key, schedule: "0 * * * *" },
    run: work(3),
  }));
  return { jobs, retired, crmSyncs };
}

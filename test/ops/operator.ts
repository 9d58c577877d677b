import { createAdmin } from "tickguard/admin";
import { NOON } from "../../harness/fake-time.ts";
import { MINUTE, world } from "../support/world.ts";

/** The tick this many minutes after noon. */
export const tickAt = (minutes: number) => NOON + minutes * MINUTE;

/** A world with an operator in it, who has a process of their own. */
export function operated({ widthMs = 0, ...options } = {}) {
  const w = world({ widthMs });
  const link = w.process();
  const admin = createAdmin({ store: link.store, ...options });
  return {
    ...w,
    link,
    admin,
    status: () => admin.status("job"),
    /** Runs the tick at its time, and gives "ran", "threw" or the reason for the skip. */
    async deliver(minutes: number, jobOptions = {}, work = undefined) {
      await w.at(minutes * MINUTE);
      return w.attempt({ tick: tickAt(minutes), ...jobOptions }, work);
    },
    async listed(filter = undefined) {
      const all = [];
      for await (const status of admin.list(filter)) all.push(status);
      return all;
    },
  };
}

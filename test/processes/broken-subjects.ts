import { upstash } from "../../harness/processes/backends.ts";
import { deliverThrough, type Subject, tickguardOn } from "../../harness/processes/subject.ts";

/** Writes over whatever it finds, so that every contender that read a free row wins. */
export const blindWrites: Subject = {
  library: "a guard that swaps without comparing",
  backend: upstash,
  async connect(address, job) {
    const { store, close } = await upstash.connect(address);
    const swap: typeof store.swap = async (key, rev, next) => {
      const reply = await store.swap(key, rev, next);
      return reply.row?.rev === next.rev ? reply : swap(key, reply.row?.rev, next);
    };
    // A job for each tick, because a blind write that is resent can leave a lease that nobody releases.
    const jobAt = (tick: number) => deliverThrough({ ...store, swap }, { ...job, name: `job-${tick}` });
    return { deliver: (tick, work) => jobAt(tick)(tick, work), close };
  },
};

/** Takes each delivery for a new tick, which leaves a plain lock. */
export const forgetsTicks: Subject = {
  library: "a guard that forgets ticks",
  backend: upstash,
  async connect(address, job) {
    const { deliver, close } = await tickguardOn(upstash).connect(address, job);
    return { deliver: (_tick, work) => deliver(Date.now(), work), close };
  },
};

export const subjects: Subject[] = [blindWrites, forgetsTicks];

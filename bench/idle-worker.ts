import { dailyJobs, type Rows, wakeIdle } from "./idle-jobs.ts";

// At module scope, as in a user's Worker, where it counts as start-up and not as an invocation.
const JOBS = 20;
const scheduler = dailyJobs(JOBS);

export default {
  /** Gives the time of a wake-up. It waits for nothing, and locally the clock moves without I/O. */
  async fetch(request: Request): Promise<Response> {
    const { rows, times } = await request.json<{ rows: Rows; times: number }>();
    const startedAt = performance.now();
    for (let count = 0; count < times; count++) await wakeIdle(scheduler, rows, JOBS);
    return Response.json((performance.now() - startedAt) / times);
  },
};

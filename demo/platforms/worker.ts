import { durableObjectStore } from "tickguard/durable-object";
import { guardScheduled, schedulerHandler } from "tickguard/workers";
import { type Instance, isScheduled, JOBS, type JobName, stockJob } from "../job.ts";
import { schedulerOf } from "../scheduled-jobs.ts";

export { LeaseObject } from "tickguard/durable-object";

interface Env {
  TICKGUARD: DurableObjectNamespace;
  WAREHOUSE_URL: string;
  JOB: JobName;
  INSTANCE: Instance;
}

export default {
  scheduled(controller, env, ctx) {
    const store = durableObjectStore(env.TICKGUARD);
    if (isScheduled(env.JOB)) {
      const where = { store, instance: env.INSTANCE, warehouseUrl: env.WAREHOUSE_URL };
      return schedulerHandler(schedulerOf(env.JOB, controller.scheduledTime, where))(controller, env, ctx);
    }
    const { deduct, onEvent } = stockJob(env.WAREHOUSE_URL, env.INSTANCE);
    const options = JOBS[env.JOB];
    if (!options) return deduct(controller.scheduledTime);
    return guardScheduled(
      { name: env.JOB, store, holder: `instance ${env.INSTANCE}`, onEvent, log: false, ...options },
      (_controller, _env, _ctx, run) => deduct(controller.scheduledTime, run),
    )(controller, env, ctx);
  },
} satisfies ExportedHandler<Env>;

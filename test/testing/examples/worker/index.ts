import type { Store } from "tickguard";
import { durableObjectStore } from "tickguard/durable-object";
import { guardScheduled } from "tickguard/workers";

export { LeaseObject } from "tickguard/durable-object";

type Env = { TICKGUARD: DurableObjectNamespace; REPORTS: KVNamespace };

export const createScheduled = (store: (env: Env) => Store) =>
  guardScheduled<Env>({ name: "report", store }, (_controller, env, _ctx, run) =>
    env.REPORTS.put(`${run.tick?.toISOString()}/${crypto.randomUUID()}`, "sent"),
  );

export default { scheduled: createScheduled((env) => durableObjectStore(env.TICKGUARD)) };

import { createAdmin, type JobStatus } from "../../../src/admin/index.ts";
import type { Network } from "../world/network.ts";
import type { World } from "../world/world.ts";

/** What an operator would be shown of each job. Call it only once the clock has been drained. */
export async function lookAtJobs(world: World, network: Network, grace?: number): Promise<JobStatus[]> {
  const statuses: JobStatus[] = [];
  const read = async (): Promise<void> => {
    for await (const status of createAdmin({ store: network.direct(), grace }).list()) {
      world.trace?.("observer", `sees ${status.key ?? status.name} as ${status.health}: ${status.explanation}`);
      statuses.push(status);
    }
  };
  await Promise.all([read(), world.clock.drain()]);
  return statuses;
}

export const isLost = (status: JobStatus | undefined, tick: number): boolean =>
  status?.lost?.some(({ from, to }) => from.getTime() <= tick && tick <= to.getTime()) ?? false;

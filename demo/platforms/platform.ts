import type { Instance, JobName } from "../job.ts";

/** Three instances of the job on one store. */
export interface Platform {
  title: string;
  /** Resolves when the handler has returned, and rejects if it failed or was killed. */
  deliver(job: JobName, instance: Instance, tick: number): Promise<void>;
  /** Sends SIGKILL to the process that runs the instance, and starts a new one. */
  crash(instance: Instance): Promise<void>;
  stop(): Promise<void>;
}

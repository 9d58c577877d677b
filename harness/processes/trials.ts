import { isAvailable } from "./backend.ts";
import { startProcessRig } from "./process-rig.ts";
import { type Subject, titleOf } from "./subject.ts";
import { type Plan, type Result, runTrial } from "./trial.ts";
import { startWorkerdRig, WORKERD_STORES } from "./workerd-rig.ts";

export interface Trial {
  title: string;
  isAvailable(): Promise<boolean>;
  run(plan: Plan): Promise<Result>;
}

/** A trial for each of the `subjects` that a module exports. Each contender's process imports it too. */
export async function trialsIn(list: URL): Promise<Trial[]> {
  const { subjects }: { subjects: Subject[] } = await import(list.href);
  return subjects.map((subject) => ({
    title: titleOf(subject),
    isAvailable: () => isAvailable(subject.backend),
    run: async (plan) => runTrial(await startProcessRig(subject, list, plan), plan),
  }));
}

export const ourTrials: Trial[] = [
  ...(await trialsIn(new URL("subjects.ts", import.meta.url))),
  ...WORKERD_STORES.map(
    (store): Trial => ({
      title: `tickguard on ${store}`,
      isAvailable: async () => true,
      run: async (plan) => runTrial(await startWorkerdRig(store, plan), plan),
    }),
  ),
];

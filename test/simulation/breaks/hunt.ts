import { simulate } from "../simulate.ts";
import { nthSeed, WORKLOADS, workloadOf } from "../workloads.ts";
import type { Break } from "./break.ts";

const MAX_HISTORIES = 20_000;

export interface Hunt {
  /** The seed whose history fails the break's checker, and passes it without the break. */
  seed: number | undefined;
  played: number;
}

/** The known seed first. Then the others of its workload, or of any that has the checker if that one has not. */
function* seedsFor({ caughtBy, workload }: Break, known: number | undefined): Iterable<number> {
  let workloads = WORKLOADS.filter(({ name, checkers }) => checkers.includes(caughtBy) && name === (workload ?? name));
  if (workloads.length === 0) throw new Error(`No workload has the checker "${caughtBy}".`);
  if (known !== undefined && workloads.includes(workloadOf(known))) {
    yield known;
    workloads = [workloadOf(known)];
  }
  for (let count = 0; ; count++) for (const { name } of workloads) yield nthSeed(1, count, name);
}

/** Plays histories with the break in place until its checker catches it. */
export async function hunt(broken: Break, known: number | undefined): Promise<Hunt> {
  const fails = async (seed: number): Promise<boolean> =>
    (await simulate(seed)).violations.some(({ checker }) => checker === broken.caughtBy);

  let played = 0;
  for (const seed of seedsFor(broken, known)) {
    if (played === MAX_HISTORIES) break;
    played++;
    const mend = broken.apply();
    const failsBroken = await fails(seed).finally(mend);
    if (failsBroken && !(await fails(seed))) return { seed, played };
  }
  return { seed: undefined, played };
}

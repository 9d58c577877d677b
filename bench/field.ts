import type { Backend } from "../harness/processes/backend.ts";
import type { Subject } from "../harness/processes/subject.ts";
import { subjects as ours } from "../harness/processes/subjects.ts";
import { advisoryLock, subjects as peers } from "./peers.ts";

/** Ours first, then the peers. */
export const subjectsOn = (backend: Backend): Subject[] =>
  [...ours, ...peers, advisoryLock].filter((subject) => subject.backend === backend);

/** Long enough that no lease runs out or is renewed while it is measured. */
export const jobFor = ({ library }: Subject) => ({ name: library, leaseMs: 600_000 });

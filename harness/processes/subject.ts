import { createGuard, type Store } from "../../src/index.ts";
import type { Address, Backend } from "./backend.ts";

/** "confirmed": the job ran, and the library told its caller of nothing amiss. */
export type Report = "confirmed" | "unconfirmed" | "skipped";

export interface Contender {
  /** Delivers one tick. It may throw. */
  deliver(tick: number, job: () => Promise<void>): Promise<Report>;
  close(): unknown;
}

export interface JobSettings {
  name: string;
  leaseMs: number;
}

/** One library on one store. */
export interface Subject {
  library: string;
  backend: Backend;
  /** Makes what the library needs on a new server, such as its table. */
  prepare?(address: Address): Promise<void>;
  connect(address: Address, job: JobSettings): Promise<Contender>;
}

export const titleOf = ({ library, backend }: Subject): string => `${library} on ${backend.name}`;

export function deliverThrough(store: Store, { name, leaseMs }: JobSettings): Contender["deliver"] {
  const guard = createGuard({ store, lockAtMostFor: leaseMs });
  return async (tick, job) => {
    const outcome = await guard.run({ name, tick }, job);
    if (outcome.status !== "ran") return "skipped";
    return outcome.lease === "released" ? "confirmed" : "unconfirmed";
  };
}

export const tickguardOn = (backend: Backend): Subject => ({
  library: "tickguard",
  backend,
  async connect(address, job) {
    const { store, close } = await backend.connect(address);
    return { deliver: deliverThrough(store, job), close };
  },
});

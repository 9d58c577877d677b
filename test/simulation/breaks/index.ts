import type { Break } from "./break.ts";
import { LEASE_BREAKS } from "./lease.ts";
import { LOCK_BREAKS } from "./locks.ts";
import { MAJORITY_BREAKS } from "./majority.ts";

export const BREAKS: Break[] = [...LEASE_BREAKS, ...LOCK_BREAKS, ...MAJORITY_BREAKS];

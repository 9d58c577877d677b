import type { Break } from "./break.ts";
import { LOCK_BREAKS } from "./locks.ts";
import { MAJORITY_BREAKS } from "./majority.ts";

export const BREAKS: Break[] = [...LOCK_BREAKS, ...MAJORITY_BREAKS];

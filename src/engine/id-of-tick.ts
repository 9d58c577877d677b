import { hash } from "../options/hash.ts";
import { toIso } from "../options/tick.ts";

// With the time and the hash, this keeps an id within 64 characters.
const MAX_NAME_LENGTH = 32;

/**
 * The name and the time are for people, and the hash tells ticks apart. Users name things after
 * it, so it must never change.
 */
export function idOfTick(name: string, tick: number | undefined, idempotencyKey: string): string {
  const label = name.slice(0, MAX_NAME_LENGTH).replace(/^-|[^\w-]/g, "_");
  const time = tick === undefined ? "call" : toIso(tick).replace(/[-:]|\.\d+/g, "");
  return `${label}-${time}-${hash(idempotencyKey).toString(36)}`;
}

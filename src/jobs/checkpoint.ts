import { ConfigError } from "../options/errors.ts";
import { byteLength } from "../options/names.ts";

const MAX_CHECKPOINT_BYTES = 16_384;

/** Gives the value as the next leg will see it, so that a later change to it is not saved. */
export function parseCheckpoint(value: unknown): unknown {
  try {
    const text = JSON.stringify(value);
    if (byteLength(text) <= MAX_CHECKPOINT_BYTES) return JSON.parse(text);
  } catch {
    // A cycle, a bigint or undefined.
  }
  // The value is the job's data, so it is not shown.
  throw new ConfigError("A checkpoint must be JSON of at most 16 KB, such as { page: 2 }.");
}

import { HOUR, MINUTE, parseDuration } from "../options/duration.ts";
import type { JobConfig } from "./options.ts";

const DEFAULT_BACKOFF_MS = MINUTE;
const MAX_BACKOFF_MS = HOUR;

/** A first wait that is over an hour is kept as it is. */
function doubling(firstMs: number, failures: number): number {
  if (firstMs === 0) return 0;
  return Math.min(firstMs * 2 ** (failures - 1), Math.max(firstMs, MAX_BACKOFF_MS));
}

/** The rules call it inside a swap, so a function that fails is reported, and the default stands in. */
export function backoffOf(
  { name, backoff = DEFAULT_BACKOFF_MS }: JobConfig,
  report: (error: unknown) => void,
): (failures: number) => number {
  if (typeof backoff === "number") return (failures) => doubling(backoff, failures);
  return (failures) => {
    try {
      return parseDuration(backoff(failures), `What backoff gives for "${name}"`);
    } catch (error) {
      report(error);
      return doubling(DEFAULT_BACKOFF_MS, failures);
    }
  };
}

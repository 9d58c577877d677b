import type { Span } from "../jobs/ranges.ts";
import { ConfigError } from "../options/errors.ts";
import type { Parsed } from "../options/parse-options.ts";
import { parseTick, toIso } from "../options/tick.ts";

export const SPAN_OPTIONS = { tick: parseTick, from: parseTick, to: parseTick };

export function parseSpan({ tick, from, to }: Parsed<typeof SPAN_OPTIONS>): Span {
  if (tick !== undefined && from === undefined && to === undefined) return { from: tick, to: tick };
  if (tick !== undefined || from === undefined || to === undefined) {
    throw new ConfigError("Give either tick, or both from and to.");
  }
  if (from <= to) return { from, to };
  throw new ConfigError(`The range is backwards: from is after to. Did you mean from ${toIso(to)} to ${toIso(from)}?`);
}

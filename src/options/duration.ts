import { invalid } from "./errors.ts";
import { toNumber } from "./parse-options.ts";

/** Milliseconds, or text such as `"30s"`, `"5 minutes"`, `"1h30m"` or `"PT30S"`. */
export type Duration = number | string;

export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;

const MAX_DURATION_MS = 36_500 * DAY;

const UNITS = [
  { names: /^(ms|msecs?|millis(econds?)?)$/, ms: 1 },
  { names: /^s(ec(ond)?s?)?$/, ms: SECOND },
  { names: /^m(in(ute)?s?)?$/, ms: MINUTE },
  { names: /^h((ou)?rs?)?$/, ms: HOUR },
  { names: /^d(ays?)?$/, ms: DAY },
  { names: /^w((ee)?ks?)?$/, ms: 7 * DAY },
];

// Years and months have no fixed length, so ISO 8601's "M" is taken only after the "T".
const ISO = /^p\s*((?:[\d.\s]+[wd])*)\s*(?:t((?:[\d.\s]+[hms])+))?$/;
const PART = /\s*(\d*\.?\d+)\s*([a-z]+)(?:,? and |,)?/gy;

/** Adds up parts such as "1h" and "30 minutes". Gives `NaN` unless they make up the whole text. */
function fromText(text: string): number {
  const parts = text.replace(/^\+/, "").replace(ISO, "$1$2");
  if (parts === "" || parts.replace(PART, "") !== "") return NaN;

  let totalMs = 0;
  for (const [, amount, unitName = ""] of parts.matchAll(PART)) {
    const unit = UNITS.find(({ names }) => names.test(unitName));
    if (!unit) return NaN;
    totalMs += Number(amount) * unit.ms;
  }
  return totalMs;
}

export function parseDuration(value: unknown, option: string): number {
  const ms = toNumber(value, fromText);
  if (ms >= 0 && ms <= MAX_DURATION_MS) return Math.round(ms);
  throw invalid(
    option,
    value,
    'a duration such as "30s", "1h30m", "PT5M" or 30000 (milliseconds), up to 36500d, with no months or years',
  );
}

export function parsePositiveDuration(value: unknown, option: string): number {
  const ms = parseDuration(value, option);
  if (ms > 0) return ms;
  throw invalid(option, value, 'longer than 0, such as "30s"');
}

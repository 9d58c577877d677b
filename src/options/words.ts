import { DAY, HOUR, MINUTE, SECOND } from "./duration.ts";
import { toIso } from "./tick.ts";

const UNITS: [string, number][] = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
];

/** In its two largest units, such as "3h 5m". */
export function spanText(ms: number): string {
  const at = UNITS.findIndex(([, size]) => ms >= size);
  if (at < 0) return `${Math.max(0, Math.round(ms))}ms`;
  let rest = ms;
  return UNITS.slice(at, at + 2)
    .flatMap(([unit, size]) => {
      const count = Math.floor(rest / size);
      rest -= count * size;
      return count ? [count + unit] : [];
    })
    .join(" ");
}

/** To the second, in UTC. */
export const timeText = (ms: number): string => toIso(ms).replace(/\.\d+Z$/, "Z");

/** With its milliseconds if it has any, so that it can be typed back. */
export const tickText = (tick: number): string => toIso(tick).replace(".000Z", "Z");

export const subjectOf = ({ name, key }: { name: string; key?: string | undefined }): string =>
  key ? `"${name}" for "${key}"` : `"${name}"`;

export const numberText = (count: number): string => count.toLocaleString("en");

/** Such as "1 job" and "2,000 jobs". */
export const amountText = (count: number, noun: string): string =>
  `${numberText(count)} ${noun}${count === 1 ? "" : "s"}`;

/** For a change that got no answer. */
export const IN_DOUBT = "The change may have been made, so look at the status before you repeat it.";

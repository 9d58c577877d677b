import { distance } from "fastest-levenshtein";
import type { ErrorText } from "../engine/state.ts";
import { plain } from "../options/plain-text.ts";
import { tickText as exactText, spanText } from "../options/words.ts";

export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widths = (cells[0] ?? []).map((_, at) => cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export const tickText = (tick: Date | number | undefined): string => (tick ? exactText(Number(tick)) : "-");

export interface TickRange {
  from: Date;
  to: Date;
}

export const isOneTick = ({ from, to }: TickRange): boolean => from.getTime() === to.getTime();

export const rangeText = (range: TickRange): string =>
  isOneTick(range) ? tickText(range.from) : `${tickText(range.from)} to ${tickText(range.to)}`;

export const rangeFlags = (range: TickRange): string =>
  isOneTick(range) ? `--tick ${tickText(range.from)}` : `--from ${tickText(range.from)} --to ${tickText(range.to)}`;

export const errorText = ({ name, message }: ErrorText): string => (message ? `${name}: ${message}` : name);

export function fromNow(time: Date, now: Date): string {
  const ms = time.getTime() - now.getTime();
  if (Math.abs(ms) < 1000) return "just now";
  return ms < 0 ? `${spanText(-ms)} ago` : `in ${spanText(ms)}`;
}

export const clockText = (time: Date): string => time.toISOString().replace(/T(.*)\..*/, " $1 UTC");

export const whenText = (time: Date, now: Date): string => `${clockText(time)} (${fromNow(time, now)})`;

const shellWord = (word: string): string => (/^[\w.:/@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A command to paste into a POSIX shell, in which a name stays one word. */
export function commandText(
  word: string,
  { name, key }: { name: string; key?: string | undefined },
  flags = "",
): string {
  const keyFlag = key && `--key${key.startsWith("-") ? "=" : " "}${shellWord(key)}`;
  const rest = name.startsWith("-") ? [keyFlag, flags, "--", shellWord(name)] : [shellWord(name), keyFlag, flags];
  return ["tickguard", word, ...rest].filter(Boolean).join(" ");
}

/** A sentence that starts with a space, or nothing if no choice is near. */
export function didYouMean(typed: string, choices: Iterable<string>): string {
  let best = { text: "", gap: Math.max(2, typed.length / 3) + 0.5 };
  for (const choice of choices) {
    const gap = distance(typed.toLowerCase(), choice.toLowerCase());
    if (gap < best.gap) best = { text: ` Did you mean "${choice}"?`, gap };
  }
  return best.text;
}

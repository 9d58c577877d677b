import fc from "fast-check";
import { ConfigError } from "tickguard";
import { expect, test } from "vitest";
import { parseDuration } from "../../src/options/duration.ts";
import { check } from "./check.ts";

const MAX_MS = 36_500 * 86_400_000;
const UNITS = [
  [604_800_000, "w", "wk", "wks", "week", "weeks"],
  [86_400_000, "d", "day", "days"],
  [3_600_000, "h", "hr", "hrs", "hour", "hours"],
  [60_000, "m", "min", "mins", "minute", "minutes"],
  [1000, "s", "sec", "secs", "second", "seconds"],
  [1, "ms", "msec", "millis", "millisecond", "milliseconds"],
] as const;

const parse = (value) => parseDuration(value, "lockAtMostFor");
const spaces = fc.constantFrom("", " ", "  ", "\t");
const part = fc
  .tuple(fc.constantFrom(...UNITS), fc.nat(999), spaces, fc.nat(4))
  .map(([[unitMs, ...names], amount, gap, spelling]) => ({
    text: `${amount}${gap}${names[spelling % names.length]}`,
    ms: amount * unitMs,
  }));

test("milliseconds mean the same as a number, as digits and with their unit", () =>
  check(
    fc.property(fc.integer({ min: 0, max: MAX_MS }), (ms) => {
      expect([parse(ms), parse(`${ms}`), parse(`${ms}ms`)]).toEqual([ms, ms, ms]);
    }),
  ));

test("parts add up, whatever their order, spelling, letter case and spacing", () => {
  const written = fc
    .tuple(fc.array(part, { minLength: 1, maxLength: 4 }), fc.constantFrom("", " ", ", ", " and "), spaces)
    .chain(([parts, joint, around]) =>
      fc.record({
        text: fc.mixedCase(fc.constant(around + parts.map(({ text }) => text).join(joint) + around)),
        ms: fc.constant(parts.reduce((sum, { ms }) => sum + ms, 0)),
      }),
    );
  check(fc.property(written, ({ text, ms }) => parse(text) === ms));
});

test("ISO 8601 means the same as the short form", () =>
  check(
    fc.property(fc.nat(999), fc.nat(99), fc.nat(99), fc.nat(99_999), (days, hours, minutes, ms) => {
      expect(parse(`P${days}DT${hours}H${minutes}M${ms / 1000}S`)).toBe(parse(`${days}d${hours}h${minutes}m${ms}ms`));
    }),
  ));

test("a sign, a unit of no fixed length or a last number with no unit is refused, never dropped", () =>
  check(
    fc.property(part, fc.nat(99), ({ text }, amount) => {
      for (const doubtful of [`-${text}`, `${amount}y ${text}`, `${amount} months ${text}`, `${text} ${amount}`]) {
        expect(() => parse(doubtful), doubtful).toThrow(ConfigError);
      }
    }),
  ));

test("any value gives whole milliseconds in range, or a ConfigError that names the option", () => {
  const nearMiss = fc.string({ unit: fc.constantFrom(..."0019. ,-ptdhmsw"), maxLength: 8 });
  check(
    fc.property(fc.oneof(fc.anything({ withBigInt: true, withNullPrototype: true }), nearMiss), (value) => {
      try {
        const ms = parse(value);
        return Number.isInteger(ms) && ms >= 0 && ms <= MAX_MS;
      } catch (error) {
        return error instanceof ConfigError && error.message.startsWith("lockAtMostFor must be");
      }
    }),
  );
});

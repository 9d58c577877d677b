import { ConfigError, invalid } from "./errors.ts";

/** Gives the clean value, or throws a `ConfigError` that names the option. */
export type Parser<T> = (value: unknown, option: string) => T;

type Parsers = Record<string, Parser<unknown>>;

export type Parsed<P extends Parsers, Required extends keyof P = never> = {
  [K in keyof P]?: ReturnType<P[K]>;
} & { [K in Required]: ReturnType<P[K]> };

const MAX_TEXT_LENGTH = 100;

/** Reads a number, digits as from an environment variable, or other text in lower case. Else `NaN`. */
export function toNumber(value: unknown, fromText?: (text: string) => number): number {
  if (typeof value === "number") return value;
  if (typeof value !== "string") return NaN;
  const text = value.trim().toLowerCase();
  if (/^\+?\d+$/.test(text)) return Number(text);
  if (!fromText || text.length > MAX_TEXT_LENGTH) return NaN;
  return fromText(text);
}

/** An option that is `undefined` counts as left out. `path` prefixes the names in errors. */
export function parseOptions<P extends Parsers, Required extends keyof P & string = never>(
  parsers: P,
  input: unknown,
  required: Required[] = [],
  path = "",
): Parsed<P, Required> {
  const parsed: Record<string, unknown> = {};
  const given = typeof input === "object" && input !== null ? input : {};
  for (const [option, value] of Object.entries(given)) {
    if (!Object.hasOwn(parsers, option)) {
      throw new ConfigError(`Unknown option "${path}${option}". Use one of ${Object.keys(parsers).join(", ")}.`);
    }
    if (value !== undefined) parsed[option] = parsers[option]?.(value, path + option);
  }
  // Given nothing, a parser throws the error that shows a right value.
  for (const option of required) parsed[option] ??= parsers[option]?.(undefined, path + option);
  return parsed as Parsed<P, Required>;
}

export const oneOf =
  <const T extends string>(...choices: T[]): Parser<T> =>
  (value, option) => {
    const choice = choices.find((each) => each === String(value).trim().toLowerCase());
    if (choice) return choice;
    throw invalid(option, value, `"${choices.join('" or "')}"`);
  };

export const parseBoolean: Parser<boolean> = (value, option) => oneOf("true", "false")(value, option) === "true";

export const parseCount: Parser<number> = (value, option) => {
  const count = toNumber(value);
  if (Number.isSafeInteger(count) && count > 0) return count;
  throw invalid(option, value, "a whole number above 0, such as 3");
};

export function parseFunction<T>(value: unknown, option: string, expected = "a function"): T {
  if (typeof value === "function") return value as T;
  throw invalid(option, value, expected);
}

/** For an option that may also be worked out anew for each invocation. */
export const orFunction =
  <T>(parse: Parser<T>): Parser<(...context: unknown[]) => T> =>
  (value, option) => {
    if (typeof value === "function") return (...context) => parse(value(...context), option);
    const fixed = parse(value, option);
    return () => fixed;
  };

/** For an option that `false` turns off. That is kept, since it overrides a default. */
export const orFalse =
  <T>(parse: Parser<T>): Parser<T | false> =>
  (value, option) =>
    value === false ? false : parse(value, option);

import type { Env, FlagName, Flags } from "./flags.ts";
import type { Target } from "./target.ts";

/** Node exits with 1 when it crashes, so that code must not mean "unhealthy". */
export const EXIT = { done: 0, failed: 1, misused: 2, unhealthy: 3 } as const;

export interface Call {
  /** Empty where none was given. */
  name: string;
  flags: Flags;
  /** What follows `--`, for a command that takes a program. */
  program: string[];
  env: Env;
  target: Target;
  /** Prints ahead of the report, so that a long list need not be kept. */
  print(part: Part): Promise<void>;
  /** Writes a line to standard error at once. */
  warn(text: string): void;
  /** For text that came from a client or a server, which may quote a secret. */
  hide(text: string): string;
}

/** Some of a list: `items` under `field` for `--json`, and otherwise `lines`. The report must then have a field too. */
export interface Part {
  field: string;
  items: unknown[];
  lines: string[];
}

export interface Report {
  json: object;
  lines: string[];
  exit?: number;
}

export interface Command {
  summary: string;
  /** Whether it takes the name of a job or a lock. */
  name?: "needed" | "optional";
  /** Whether a program and its arguments follow `--`. */
  takesProgram?: true;
  /** Beside those that every command takes. */
  flags: FlagName[];
  details: string[];
  examples: string[];
  run(call: Call): Promise<Report>;
  /** For a command to which a store that cannot be connected to is a result. */
  onOutage?(error: unknown, hide: Call["hide"]): Report;
}

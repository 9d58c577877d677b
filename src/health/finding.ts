import { spanText, timeText } from "../options/words.ts";

/** `unknown` means that the row, its schedule or some of its keys could not be read, so nobody can vouch for the job. */
export type Health = "ok" | "failing" | "overdue" | "stuck" | "unknown";

/** The worst first. Where several apply, the first is given. */
export const HEALTHS: readonly Health[] = ["stuck", "overdue", "failing", "unknown", "ok"];

export type Finding = [health: Health, explanation: string] | undefined;

/** What a job's schedule says of its health, and the tick that it waits for. */
export interface Judgement {
  finding: Finding;
  nextDue?: number | undefined;
}

export const dueText = (due: number, now: number): string => `due at ${timeText(due)}, ${spanText(now - due)} ago`;

import type { Outcome } from "../../engine/outcome.ts";
import { isResponse } from "../../engine/returned.ts";

export const json = (status: number, body: object, headers: Record<string, string> = {}): Response =>
  Response.json(body, { status, headers: { "cache-control": "no-store", ...headers } });

export const unauthorized = (): Response => json(401, { status: "unauthorized" }, { "www-authenticate": "Bearer" });

/** Carries a job's own 5xx through the guard, which records a failure only for what is thrown. */
export class FailedResponse extends Error {
  override readonly name = "FailedResponse";
  readonly response: Response;

  constructor(response: Response) {
    super(`The job answered with status ${response.status}.`);
    this.response = response;
  }
}

/** A job's own answer, which the guard must not judge: here only a 5xx is a failure. */
class Answered {
  readonly response: Response;

  constructor(response: Response) {
    this.response = response;
  }
}

export function throwIfFailed(value: unknown): unknown {
  if (!isResponse(value)) return value;
  if (value.status === 0) throw new Error("The job returned Response.error().");
  if (value.status >= 500) throw new FailedResponse(value);
  return new Answered(value);
}

export function toResponse(outcome: Outcome<unknown>): Response {
  if (outcome.status !== "ran") return json(200, outcome);
  if (outcome.value instanceof Answered) return outcome.value.response;
  try {
    return json(200, { ...outcome, value: JSON.parse(JSON.stringify(outcome.value)) });
  } catch {
    // The tick has succeeded, whether or not JSON can hold its value.
    return json(200, { ...outcome, value: undefined });
  }
}

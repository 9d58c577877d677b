import type { Admin } from "../api.ts";
import { requestProblem } from "./problems.ts";

const METHODS = {
  pause: "pause",
  resume: "resume",
  release: "release",
  retry: "retry",
  resolve: "resolve",
  "release-lock": "releaseLock",
} as const;

export const CHANGES = Object.keys(METHODS) as (keyof typeof METHODS)[];

/** Takes the fields of a JSON body or of a form. The admin checks each of them. */
export function applyChange(
  admin: Admin,
  action: unknown,
  { name, ...options }: Record<string, unknown>,
): Promise<{ name: string; key?: string | undefined }> {
  const change = CHANGES.find((each) => each === action);
  if (!change) throw requestProblem(400, `The action must be one of ${CHANGES.join(", ")}.`);
  return admin[METHODS[change]](name as string, options as never);
}

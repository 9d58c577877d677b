import { type ChildProcess, fork } from "node:child_process";
import { quietEnv } from "../quiet-env.ts";

// A frozen process would not notice that its parent has gone.
const children = new Set<ChildProcess>();
process.once("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});

/** Runs a script with its setup as JSON in its first argument. It does not outlive this process. */
export function startChild(script: string, setup: unknown): ChildProcess {
  const child = fork(script, [JSON.stringify(setup)], { execArgv: [], env: { ...process.env, ...quietEnv } });
  children.add(child);
  return child.once("exit", () => children.delete(child));
}

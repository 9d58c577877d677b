import { invocationsAreIsolated } from "../store/host.ts";

/** A Worker has no host or process to name. */
function findName(): string {
  const { process } = globalThis as {
    process?: { pid: number; getBuiltinModule?(id: string): { hostname(): string } };
  };
  try {
    const host = invocationsAreIsolated() ? undefined : process?.getBuiltinModule?.("node:os").hostname();
    // A lock's holder has at most 64 bytes.
    return host ? `${host.slice(0, 40)} pid ${process?.pid}` : "";
  } catch {
    // Deno may not be allowed to tell.
    return "";
  }
}

let name: string | undefined;

/** Where an operator can look for whoever holds a lease. The end of the token tells the calls of one process apart. */
export function thisProcess(token: string): string | undefined {
  name ??= findName();
  return name ? `${name} #${token.slice(-6)}` : undefined;
}

import { RefusedError } from "../admin/refused.ts";
import { ConfigError, StoreError } from "../options/errors.ts";
import { plain } from "../options/plain-text.ts";
import { type Call, EXIT, type Report } from "./command.ts";
import { beforeDashes, type CommandLine, parseCommandLine } from "./command-line.ts";
import { CommandError, messageOf } from "./errors.ts";
import type { Env } from "./flags.ts";
import { hideSecrets } from "./secrets.ts";
import { openTarget, type Target } from "./target.ts";
import { toJson } from "./text.ts";

export interface Terminal {
  env: Env;
  out(text: string): void;
  err(text: string): void;
}

async function run(line: CommandLine, tools: Pick<Call, "env" | "hide" | "warn">): Promise<Report> {
  const { command } = line;
  const { env, hide } = tools;
  let target: Target | undefined;
  try {
    target = await openTarget(line, env);
    return await command.run({ ...line, ...tools, target });
  } catch (error) {
    if (error instanceof StoreError && command.onOutage) return command.onOutage(error, hide);
    throw error;
  } finally {
    target?.close();
  }
}

/** Runs one command line, and gives its exit code. It never rejects. */
export async function main(argv: string[], { env, out, err }: Terminal): Promise<number> {
  const hide = hideSecrets(argv, env);
  const warn = (text: string): void => err(`tickguard: ${plain(hide(text))}`);
  try {
    const line = parseCommandLine(argv);
    if (typeof line === "string") {
      out(line);
      return EXIT.done;
    }
    const { json, lines, exit = EXIT.done } = await run(line, { env, hide, warn });
    // Escaped here, so that no command can forget to.
    if (line.flags.json) out(toJson(json));
    else if (lines.length > 0) out(lines.map(plain).join("\n"));
    return exit;
  } catch (error) {
    const message = hide(messageOf(error));
    const code = /^TICKGUARD_/.test(Object(error).code) ? Object(error).code : CommandError.code;
    const reason = error instanceof RefusedError ? error.reason : undefined;
    // The command line itself may be what failed, so its flags are not at hand.
    if (beforeDashes(argv).some((arg) => /^\s*--json\s*$/i.test(arg)))
      out(toJson({ error: { code, reason, message } }));
    err(`tickguard: ${plain(message)}`);
    return error instanceof ConfigError ? EXIT.misused : EXIT.failed;
  }
}

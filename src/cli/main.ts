import { RefusedError } from "../admin/refused.ts";
import { ConfigError, StoreError } from "../options/errors.ts";
import { plain } from "../options/plain-text.ts";
import { type Call, EXIT, type Report } from "./command.ts";
import { beforeDashes, type CommandLine, parseCommandLine } from "./command-line.ts";
import { CommandError, messageOf } from "./errors.ts";
import type { Env } from "./flags.ts";
import { jsonPrinter, textPrinter, type Write } from "./printer.ts";
import { hideSecrets } from "./secrets.ts";
import { openTarget, type Target } from "./target.ts";

export interface Terminal {
  env: Env;
  out: Write;
  err(text: string): void;
}

async function run(line: CommandLine, tools: Pick<Call, "env" | "hide" | "print" | "warn">): Promise<Report> {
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
  // The command line itself may be what fails, so its flags cannot tell.
  const isJson = beforeDashes(argv).some((arg) => /^\s*--json\s*$/i.test(arg));
  const printer = isJson ? jsonPrinter(out) : textPrinter(out);
  try {
    const line = parseCommandLine(argv);
    if (typeof line === "string") {
      await out(line);
      return EXIT.done;
    }
    const report = await run(line, { env, hide, warn, print: printer.part });
    await printer.end(report);
    return report.exit ?? EXIT.done;
  } catch (error) {
    const message = hide(messageOf(error));
    const code = /^TICKGUARD_/.test(Object(error).code) ? Object(error).code : CommandError.code;
    const reason = error instanceof RefusedError ? error.reason : undefined;
    await printer.end({ json: { error: { code, reason, message } }, lines: [] });
    err(`tickguard: ${plain(message)}`);
    return error instanceof ConfigError ? EXIT.misused : EXIT.failed;
  }
}

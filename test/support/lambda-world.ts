import type { GuardOptions, Job } from "tickguard";
import { guardLambda, type LambdaContext } from "tickguard/lambda";
import { lambdaContext, ruleEvent } from "../../harness/lambda-fixtures.ts";
import { logLines } from "./log-lines.ts";
import { type CallOptions, MINUTE, type Work, world } from "./world.ts";

type Wrap = (
  options: GuardOptions & { name: string },
  job: Job<unknown>,
) => (event: unknown, context: LambdaContext) => Promise<unknown>;

interface InvokeOptions extends CallOptions {
  event?: unknown;
  timeoutMs?: number;
  request?: string;
}

const wrapLambda: Wrap = (options, job) => guardLambda(options, (_event, _context, run) => job(run));

/** A world whose calls are Lambda invocations. `wrap` makes the handler from the options and the job. */
export function lambdaWorld(wrap = wrapLambda) {
  const base = world();
  const invoke = (
    { event = ruleEvent(), timeoutMs = 15 * MINUTE, request, ...options }: InvokeOptions = {},
    work: Work = () => "done",
  ) =>
    base.launch(options, work, (all, job) => wrap(all, job)(event, lambdaContext(base.time.now, timeoutMs, request)));
  return { ...base, invoke, lines: logLines() };
}

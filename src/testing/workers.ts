import { parseOptions } from "../options/parse-options.ts";
import { parseCron } from "../options/schedule.ts";
import { parseTick, type Tick } from "../options/tick.ts";

// No type here names one of Cloudflare's globals, which a Lambda's project does not have.

/**
 * Makes the first argument of a Worker's `scheduled` handler.
 *
 * @example
 * import { guardScheduled } from "tickguard/workers";
 * import { executionContext, scheduledController, testStore } from "tickguard/testing";
 *
 * const store = testStore();
 * const scheduled = guardScheduled({ name: "sync-stock", store }, () => {});
 * await scheduled(scheduledController({ cron: "0 * * * *", scheduledTime: store.now() }), {}, executionContext());
 */
export function scheduledController(options: { cron: string; scheduledTime: Tick }): {
  cron: string;
  scheduledTime: number;
  noRetry(): void;
} {
  const parsers = { cron: parseCron, scheduledTime: parseTick };
  return { ...parseOptions(parsers, options, ["cron", "scheduledTime"]), noRetry() {} };
}

/**
 * Makes the third argument, with `waitUntil`, `passThroughOnException` and `props`. It takes the type
 * that the handler asks for. There is nothing to wait for: a guarded handler waits for `waitUntil` itself.
 */
export const executionContext = <Context = { waitUntil(promise: Promise<unknown>): void }>(): Context =>
  ({ waitUntil() {}, passThroughOnException() {}, props: {} }) as Context;

import { StoreError } from "../../../src/index.ts";
import type { JobHistory, SeenCall } from "../jobs/history.ts";

/** How long each operation on the store took. One that was never answered lasted until its process died. */
function* waitsOf({ calledAt, decidedAt, run, finished, process }: SeenCall): Iterable<[string, number]> {
  const { diedAt = Infinity } = process;
  yield ["acquire", (decidedAt ?? diedAt) - calledAt];
  if (run?.endedAt) yield ["release", (finished?.at ?? diedAt) - run.endedAt];
  // Saves take turns, so each one's time starts when the one before it is over.
  let savedAt = 0;
  for (const { kind, askedAt, answeredAt = diedAt } of run?.steps ?? []) {
    if (kind === "assertHeld") yield [kind, answeredAt - askedAt];
    if (kind !== "save") continue;
    yield [kind, answeredAt - Math.max(askedAt, savedAt)];
    savedAt = answeredAt;
  }
}

/** Promise 6. */
export function* outageIsNoSkip({ calls, plan }: JobHistory): Iterable<string> {
  const { storeTimeout, onStoreError } = plan.options;
  for (const call of calls) {
    const { name, traffic, skip, run, settled, process } = call;
    const isUnguarded = run?.fence === 0;
    const hasFailed = !run && settled?.result instanceof StoreError;
    if (isUnguarded && onStoreError !== "run") yield `${name} ran with no lease.`;
    if (settled && !traffic.replies.length && !isUnguarded && !hasFailed)
      yield `${name} got no reply, and no StoreError.`;
    if (settled && !run && !skip && !hasFailed) yield `${name} neither ran, skipped nor gave a StoreError.`;
    if (skip?.message.includes(` ${name} holds`)) yield `${name} skipped because of its own lease.`;
    if (process.freeze) continue;
    const lostOneAtMost = traffic.faults.length <= 1 && traffic.faults.every((fault) => /^(lost|error)/.test(fault));
    if (lostOneAtMost && (hasFailed || isUnguarded)) yield `${name} gave up on a store that would have answered.`;
    for (const [operation, ms] of waitsOf(call)) {
      if (ms > storeTimeout) yield `The ${operation} of ${name} took ${ms} ms.`;
    }
  }
}

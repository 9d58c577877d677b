import { HOUR, MINUTE, SECOND } from "../../../../src/options/duration.ts";
import { NonRetryableError } from "../../../../src/scheduler/index.ts";
import { isRecorded, pairs, runsByTick, type SeenRun, tickName, wasReplaced } from "../../jobs/history.ts";
import { leaseMs } from "../../jobs/plan.ts";
import { dueAt, type SchedulerHistory, wasRemoved, wasRequested, wrote } from "../../scheduler/history.ts";
import { maxAgeOf } from "../../scheduler/plan.ts";

/** A tick that nobody asked for came due, is not early, and is not too old or from the time of a run. */
export function* onlyDue(history: SchedulerHistory): Iterable<string> {
  const { plan, runs } = history;
  const { missedTicks, jitter } = plan.policy;
  const inLine = runs.filter(({ tick = 0, grantedAt }) => !wasRequested(history, tick, 0, grantedAt));
  for (const { tick = 0, call, attempt, trail, grantedAt } of inLine) {
    const ran = `${call.name} ran ${tickName(tick)}`;
    if (!dueAt(history, grantedAt, tick).possible.includes(tick)) yield `${ran}, which never came due.`;
    // Only a platform's scheduled time makes a tick due before the store's clock does.
    if (grantedAt < tick - (plan.trigger === "guard" ? 0 : MINUTE)) yield `${ran} early.`;
    const isFirst = attempt === 1 && !trail;
    if (isFirst && call.calledAt > tick + jitter + maxAgeOf(plan) + SECOND) yield `${ran}, which was too old.`;
  }
  for (const [earlier, { tick = 0, call, attempt, grantedAt }] of pairs(inLine)) {
    if (wasRemoved(history, earlier.grantedAt, grantedAt)) continue;
    // The failed ids of a fan-out are retried beside later ticks.
    if (tick < (earlier.tick ?? 0) && !(plan.work === "fan-out" && attempt > 1))
      yield `${call.name} ran ${tickName(tick)} after ${tickName(earlier.tick)} had started.`;
    const cameDuring = earlier.startedAt + 2 * SECOND < tick && tick + jitter + 2 * SECOND < (earlier.endedAt ?? 0);
    // A clock that stood still makes a run seem shorter.
    const isTimed = isRecorded(earlier) && !wasReplaced(history, earlier) && !earlier.call.process.freeze?.stopsClock;
    // Trying failed ids again does not do the work of the ticks that come meanwhile.
    const dropsTicks = missedTicks === "skip" && !(plan.work === "fan-out" && earlier.attempt > 1);
    // A run that has committed is recorded though it outlasts its lease. Whoever comes next takes it to have ended with that.
    const leaseEnd = Math.max(earlier.call.calledAt + leaseMs(plan), earlier.commits[0] ?? Infinity);
    const tookOver = [call, ...history.wakers].some(
      (other) => other.process !== earlier.call.process && wrote(other, leaseEnd, earlier.endedAt),
    );
    if (dropsTicks && cameDuring && isTimed && !tookOver && attempt === 1)
      yield `${call.name} ran ${tickName(tick)}, which came during ${earlier.call.name}.`;
  }
}

const hasFailed = (run: SeenRun): boolean => run.ending === "threw" && isRecorded(run) && run.commits.length === 0;

/** A retry waits for its backoff, and none follows `maxAttempts` failures in a row or a `NonRetryableError`. */
export function* retriesAreBounded(history: SchedulerHistory): Iterable<string> {
  const { plan } = history;
  for (const [tick, runs] of runsByTick(history)) {
    let failures = 0;
    for (const [at, run] of runs.entries()) {
      const before = runs[at - 1];
      if (!before) continue;
      const { call, grantedAt } = run;
      const isAfresh =
        wasRequested(history, tick, before.grantedAt, grantedAt) || wasRemoved(history, before.grantedAt, grantedAt);
      failures = isAfresh || before.ending === "continued" ? 0 : failures + 1;
      if (failures >= plan.options.maxAttempts) yield `${call.name} ran ${tickName(tick)} after ${failures} failures.`;
      if (isAfresh || !hasFailed(before)) continue;
      if (before.result instanceof NonRetryableError)
        yield `${call.name} ran ${tickName(tick)}, which had failed for good.`;
      // A run that its replica's stop cut short waits for none, and a clock that stood still makes a run seem shorter.
      const mayNotWait = plan.handler === "replica" || before.call.process.freeze?.stopsClock;
      const earlyMs = (before.endedAt ?? 0) + Math.min(HOUR, plan.policy.backoff * 2 ** (failures - 1)) - grantedAt;
      if (earlyMs > 0 && !mayNotWait)
        yield `${call.name} ran ${tickName(tick)} ${earlyMs} ms before its backoff ended.`;
    }
  }
}
